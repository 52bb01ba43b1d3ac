/*
 * Walks a list of a profile in a process that keeps running. It takes no lock and needs no probe.
 *
 * An element is given only if its fields read the same three times, and if between the readings
 * every step still led to it. So a change during the walk can hide an element, or give one that
 * moves twice, but gives none that was not in the list.
 */
#pragma once

#include "schema/elf/elf_file.h"
#include "tracer/capture/poll/remote_read.h"

#define WALK_MAX_NODES 100000 /* of one container; of a larger one, nothing is given */

/* From the best to the worst. */
enum walk_result {
	WALK_WHOLE,
	WALK_TORN,   /* the list changed or the process ended, so elements may be missing */
	WALK_CUT,    /* by the deadline, by WALK_MAX_NODES or by `visit` */
	WALK_DENIED, /* it needs CAP_SYS_PTRACE and the process's PID namespace */
};

struct list_walk {
	uint32_t pid;
	const struct profile *profile;
	const struct polled_list *list;
	/* The root's address; or, if the list has a pointer, what list_root_variable gave. */
	uint64_t root;
	uint64_t deadline_ns; /* on the monotonic clock */
	/* Gets the fields as a hit has them, until the reader's next use. False ends the walk. */
	bool (*visit)(void *context, const struct value *fields);
	void *context;
};

enum walk_result list_walk(struct remote_reader *reader, const struct list_walk *walk);

/*
 * The address in the process of the global pointer to LIST's root. ELF is the profile's file.
 * Returns 0 if the process does not map that build, or with errno EPERM if it may not be read.
 */
uint64_t list_root_variable(uint32_t pid, const struct elf_file *elf,
			    const struct polled_list *list);
