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
	/* The file offset of a USDT semaphore, which the kernel increments while attached; or 0. */
	uint64_t semaphore_offset;
};

static inline enum attempt uprobe_attempt(enum uprobe_method method)
{
	return method == UPROBE_PERF_EVENT ? ATTEMPT_PERF_EVENT : ATTEMPT_BPF;
}

/* Tests what the kernel supports. */
enum uprobe_method uprobe_best_method(void);
/* The expected_attach_type with which to load a program that METHOD will attach. */
unsigned uprobe_attach_type(enum uprobe_method method);

/* Returns the link, or -1. With a PID other than 0, no other process gets the breakpoint. */
int uprobe_attach(enum uprobe_method method, int program_fd, int file_fd, struct uprobe_place place,
		  uint32_t pid, struct error *err);
/* Closes the links in parallel, since each close waits for an RCU grace period. */
void uprobe_close_links(const int *links, size_t count);
/* The same, but in the background. Frees LINKS. */
void uprobe_discard_links(int *links, size_t count);
