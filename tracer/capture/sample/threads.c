#include "tracer/capture/sample/threads.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>

#include "tracer/capture/host/procfs.h"

#define MAX_THREADS 4096
/* A debugger stops every thread. This many are looked at to tell it from strace. */
#define STOP_WITNESSES 16

/* The numbers in /proc/PID/task/TID/schedstat. */
enum {
	SCHED_CPU_NS,
	SCHED_WAIT_NS,
	SCHED_TIMESLICES,
	SCHED_COUNT,
};

struct sampled_thread {
	uint32_t id;
	/* A new thread has its creator's name for a moment, so the name is read twice. */
	uint8_t name_reads;
	bool has_counters;
	uint64_t counters[SCHED_COUNT];
};

static const struct {
	const char *prefix;
	enum thread_kind kind;
} thread_names[] = {
	{ "msgr-worker-", THREADS_MESSENGER },
	{ "tp_osd_tp", THREADS_OP },
	{ "bstore_kv_sync", THREADS_KV_SYNC },
	{ "bstore_", THREADS_STORE },
	{ "cfin", THREADS_STORE },
	{ "rocksdb:", THREADS_ROCKSDB },
};

void thread_set_release(struct thread_set *set)
{
	for (enum thread_kind kind = 0; kind < THREAD_KIND_COUNT; kind++)
		free(set->kinds[kind].items);
}

static enum thread_kind read_kind(uint32_t pid, uint32_t id)
{
	RELEASED_BY(buffer_release) struct buffer name = { 0 };
	char path[32];

	snprintf(path, sizeof(path), "task/%" PRIu32 "/comm", id);
	procfs_read(pid, path, &name);
	for (size_t i = 0; i < ARRAY_SIZE(thread_names); i++) {
		const char *prefix = thread_names[i].prefix;

		if (!strncmp(buffer_string(&name), prefix, strlen(prefix)))
			return thread_names[i].kind;
	}
	return THREADS_OTHER;
}

static int compare_ids(const void *a, const void *b)
{
	const struct sampled_thread *first = a, *second = b;

	return (first->id > second->id) - (first->id < second->id);
}

/* If THREAD is in SET, fills it in and gives its kind. */
static enum thread_kind recall(const struct thread_set *set, struct sampled_thread *thread)
{
	for (enum thread_kind kind = 0; kind < THREAD_KIND_COUNT; kind++) {
		const struct thread_group *group = &set->kinds[kind];
		const struct sampled_thread *known =
			group->count ? bsearch(thread, group->items, group->count, sizeof(*thread),
					       compare_ids)
				     : NULL;

		if (known) {
			*thread = *known;
			return kind;
		}
	}
	return THREADS_OTHER;
}

static void list_threads(struct thread_set *set)
{
	struct thread_group found[THREAD_KIND_COUNT] = { 0 };
	const struct dirent *entry = NULL;
	size_t count = 0;
	char path[32];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task", set->pid);
	folder = opendir(path);
	set->is_stale = false;
	while (folder && (entry = readdir(folder)) && count < MAX_THREADS) {
		/* A thread that the last listing lacks has begun since, with counters of 0. */
		struct sampled_thread thread = { .id = (uint32_t)strtoul(entry->d_name, NULL, 10),
						 .has_counters = set->was_listed };
		enum thread_kind kind;

		if (!thread.id)
			continue;
		kind = recall(set, &thread);
		if (thread.name_reads < 2) {
			kind = read_kind(set->pid, thread.id);
			set->is_stale |= !thread.name_reads++;
		}
		*APPEND(found[kind].items, found[kind].count) = thread;
		count++;
	}
	set->was_listed = count && !entry;
	if (folder)
		closedir(folder);
	for (enum thread_kind kind = 0; kind < THREAD_KIND_COUNT; kind++) {
		struct thread_group *group = &set->kinds[kind];

		free(group->items);
		group->items = found[kind].items;
		group->count = found[kind].count;
		if (group->count)
			qsort(group->items, group->count, sizeof(*group->items), compare_ids);
	}
}

/* 0 if the thread has ended. */
static char read_state(struct kernel_files *files, uint32_t pid, uint32_t id)
{
	const char *text =
		kernel_file_read(files, "/proc/%" PRIu32 "/task/%" PRIu32 "/stat", pid, id);
	const char *name_end = text ? strrchr(text, ')') : NULL;

	if (!name_end || !name_end[1] || name_end[2] == 'Z' || name_end[2] == 'X')
		return 0;
	return name_end[2];
}

static void poll_next(struct thread_set *set, struct kernel_files *files, enum thread_kind kind,
		      struct thread_poll *poll)
{
	struct thread_group *group = &set->kinds[kind];
	char state;

	if (!group->count)
		return;
	state = read_state(files, set->pid, group->items[group->turn++ % group->count].id);
	if (!state)
		return;
	poll->kinds[poll->count] = kind;
	poll->states[poll->count++] = state;
}

struct thread_poll thread_set_poll(struct thread_set *set, struct kernel_files *files)
{
	static const enum thread_kind always[] = { THREADS_KV_SYNC, THREADS_OP, THREADS_OP,
						   THREADS_MESSENGER };
	static const enum thread_kind in_turn[] = { THREADS_STORE, THREADS_ROCKSDB };
	struct thread_poll poll = { 0 };

	_Static_assert(ARRAY_SIZE(always) < MAX_POLLED_THREADS, "there is room for one more");
	for (size_t i = 0; i < ARRAY_SIZE(always); i++)
		poll_next(set, files, always[i], &poll);
	if (set->is_osd)
		poll_next(set, files, in_turn[set->turn++ % ARRAY_SIZE(in_turn)], &poll);
	if (!poll.count)
		poll_next(set, files, THREADS_OTHER, &poll);
	return poll;
}

bool thread_set_is_stopped(const struct thread_set *set, struct kernel_files *files,
			   const struct thread_poll *poll)
{
	size_t left = STOP_WITNESSES;

	/* A signal stops all threads, though one that waits for a disk stops only afterwards. */
	if (strchr(poll->states, 'T'))
		return true;
	if (!strchr(poll->states, 't') || strpbrk(poll->states, "RS"))
		return false;
	for (enum thread_kind kind = THREAD_KIND_COUNT; kind--;) {
		const struct thread_group *group = &set->kinds[kind];

		for (size_t i = 0; i < group->count && left; i++, left--) {
			char state = read_state(files, set->pid, group->items[i].id);

			if (state == 'R' || state == 'S')
				return false;
		}
	}
	return true;
}

void thread_set_count_poll(struct thread_set *set, const struct thread_poll *poll, bool is_paused)
{
	for (size_t i = 0; i < poll->count; i++) {
		struct thread_group *group = &set->kinds[poll->kinds[i]];

		group->polls++;
		if (is_paused || poll->states[i] == 't')
			group->stopped++;
		else if (poll->states[i] == 'R')
			group->running++;
		else if (poll->states[i] == 'D')
			group->disk_wait++;
	}
}

/* Adds the thread's increases to SUMS. False if it cannot be read. */
static bool add_times(struct kernel_files *files, const struct sample *sample,
		      struct sampled_thread *thread, struct value sums[SCHED_COUNT])
{
	struct value now[SCHED_COUNT];
	bool is_another = false, is_late;

	text_numbers(kernel_file_read(files, "/proc/%" PRIu32 "/task/%" PRIu32 "/schedstat",
				      sample->pid, thread->id),
		     now, SCHED_COUNT);
	if (!value_present(&now[SCHED_COUNT - 1])) {
		thread->has_counters = false;
		return false;
	}
	for (size_t i = 0; i < SCHED_COUNT; i++)
		is_another |= now[i].u < thread->counters[i];
	/* A new thread has taken the id of one that ended. */
	if (is_another)
		*thread = (struct sampled_thread){ .id = thread->id, .has_counters = true };
	/* A listing can miss a thread while another one ends. Its past is not of this period. */
	is_late = !thread->counters[SCHED_TIMESLICES] &&
		  (now[SCHED_CPU_NS].u + now[SCHED_WAIT_NS].u) / 1000 > sample->period_us;
	for (size_t i = 0; i < SCHED_COUNT; i++) {
		if (!thread->has_counters)
			sums[i] = UNKNOWN_VALUE;
		else if (!is_late)
			sums[i] = value_sum(sums[i], value_uint(now[i].u - thread->counters[i]));
		thread->counters[i] = now[i].u;
	}
	thread->has_counters = true;
	return true;
}

static void sample_times(struct thread_set *set, struct kernel_files *files,
			 const struct sample *sample, struct thread_group *group, size_t max_reads,
			 struct value *record)
{
	struct value sums[SCHED_COUNT] = { value_uint(0), value_uint(0), value_uint(0) };
	bool has_run = false;

	for (size_t i = 0; i < group->count; i++) {
		struct sampled_thread *thread = &group->items[i];

		if (group->count > max_reads) {
			thread->has_counters = false;
			continue;
		}
		if (!add_times(files, sample, thread, sums) || !thread->name_reads)
			set->is_stale = true;
		has_run |= thread->has_counters && thread->counters[SCHED_TIMESLICES];
	}
	/* A kernel that does not keep these counters shows zeroes. */
	if (!has_run || !set->was_listed)
		return;
	record[THREADS_CPU] = value_scaled(sums[SCHED_CPU_NS], 1, 1000);
	record[THREADS_RUN_QUEUE] = value_scaled(sums[SCHED_WAIT_NS], 1, 1000);
	record[THREADS_TIMESLICES] = sums[SCHED_TIMESLICES];
}

void thread_set_sample(struct thread_set *set, struct kernel_files *files, size_t thread_count,
		       size_t max_reads, struct sample *sample)
{
	struct value *records = arena_alloc(&sample->arena, THREAD_KIND_COUNT,
					    THREADS_MEMBER_COUNT * sizeof(*records));
	size_t count = 0, listed = 0;

	for (enum thread_kind kind = 0; kind < THREAD_KIND_COUNT; kind++)
		listed += set->kinds[kind].count;
	if (set->is_stale || listed != min_u64(thread_count, MAX_THREADS))
		list_threads(set);
	for (enum thread_kind kind = 0; kind < THREAD_KIND_COUNT; kind++) {
		struct thread_group *group = &set->kinds[kind];
		struct value *record = &records[count * THREADS_MEMBER_COUNT];

		if (group->count) {
			record[THREADS_KIND] = value_string(thread_kind_names[kind]);
			record[THREADS_NUMBER] =
				set->was_listed ? value_uint(group->count) : UNKNOWN_VALUE;
			record[THREADS_POLLS] = value_uint(group->polls);
			record[THREADS_RUNNING] = value_uint(group->running);
			record[THREADS_DISK_WAIT] = value_uint(group->disk_wait);
			record[THREADS_STOPPED] = value_uint(group->stopped);
			sample_times(set, files, sample, group, set->was_listed ? max_reads : 0,
				     record);
			count++;
		}
		group->polls = group->running = group->disk_wait = group->stopped = 0;
	}
	sample->threads = count ? value_list(records, count) : UNKNOWN_VALUE;
}
