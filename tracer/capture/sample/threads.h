/* The threads of one process, by kind: their CPU time, their wait for a CPU, and their states. */
#pragma once

#include "tracer/capture/sample/kernel_files.h"
#include "tracer/capture/sample/sample.h"

#define MAX_POLLED_THREADS 5

struct thread_group {
	struct sampled_thread *items; /* in the order of their ids */
	size_t count;
	size_t turn;				     /* of the next thread to poll */
	uint64_t polls, running, disk_wait, stopped; /* in this period */
};

/* Set the first two members, and zero the rest. */
struct thread_set {
	uint32_t pid;
	bool is_osd;
	struct thread_group kinds[THREAD_KIND_COUNT];
	bool was_listed; /* the last listing found every thread */
	bool is_stale;	 /* a thread has ended, or may not have had its name yet */
	size_t turn;	 /* among the kinds that are polled less often */
};

/* The states of a few threads at one moment, as the letters of proc(5). */
struct thread_poll {
	size_t count;
	enum thread_kind kinds[MAX_POLLED_THREADS];
	char states[MAX_POLLED_THREADS + 1];
};

void thread_set_release(struct thread_set *set);

/* Reads the states of the threads whose turn it is. */
struct thread_poll thread_set_poll(struct thread_set *set, struct kernel_files *files);
/* Whether a signal or a debugger has stopped the whole process. */
bool thread_set_is_stopped(const struct thread_set *set, struct kernel_files *files,
			   const struct thread_poll *poll);
void thread_set_count_poll(struct thread_set *set, const struct thread_poll *poll, bool is_paused);

/*
 * Ends a period, and sets the sample's `threads`. The process has THREAD_COUNT threads. The times
 * of a kind that has more than MAX_READS threads are unknown.
 */
void thread_set_sample(struct thread_set *set, struct kernel_files *files, size_t thread_count,
		       size_t max_reads, struct sample *sample);
