/*
 * Attaches BPF programs to places in files. A link is a descriptor: the kernel removes its probe
 * when it is closed, and so also when the tracer is killed.
 */
#pragma once

#include "tracer/capture/host/attach_failure.h"

enum uprobe_method {
	UPROBE_PERF_EVENT, /* any kernel */
	UPROBE_MULTI_LINK, /* needs fewer capabilities, and many can be removed at once */
};

struct uprobe_place {
	uint64_t file_offset;
	/* Of a 16-bit counter that the kernel raises in each process that has the probe; or 0. */
	uint64_t semaphore_offset;
};

static inline enum attempt uprobe_attempt(enum uprobe_method method)
{
	return method == UPROBE_PERF_EVENT ? ATTEMPT_PERF_EVENT : ATTEMPT_BPF;
}

/* Tries the kernel. */
enum uprobe_method uprobe_best_method(void);
/* What a program must be loaded with to be attached by METHOD. */
unsigned uprobe_attach_type(enum uprobe_method method);

/* Returns the link, or -1. With a PID other than 0, no other process gets the breakpoint. */
int uprobe_attach(enum uprobe_method method, int program_fd, int file_fd, struct uprobe_place place,
		  uint32_t pid, struct error *err);
/* Closes them side by side, since the kernel makes each wait for a grace period. */
void uprobe_close_links(const int *links, size_t count);
/* The same without waiting for that. It frees LINKS. */
void uprobe_discard_links(int *links, size_t count);
