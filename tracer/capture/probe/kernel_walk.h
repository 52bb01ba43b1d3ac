/*
 * Finds the requests that a kernel source had before it was traced.
 *
 * A kprobe on a timer of the client, which fires every 5 s, walks the client's requests
 * (bpf/kernel_walk.h). The kprobe is removed once every client of the host has been walked.
 */
#pragma once

#include "schema/base/hash_map.h"
#include "schema/hit/kernel_hit.h"
#include "tracer/capture/probe/kernel_symbols.h"
#include "tracer/capture/probe/runtime.h"

enum kernel_walk_state {
	KERNEL_WALK_OFF,
	KERNEL_WALK_LOADED,
	KERNEL_WALK_ATTACHED,
};

/* A zeroed struct is off, and has missed nothing. */
struct kernel_walk {
	enum kernel_walk_state state;
	enum kernel_object object;
	int program; /* open only in KERNEL_WALK_LOADED */
	struct kernel_symbol timer;
	uint64_t attached_ns;
	struct hash_map walked; /* the addresses of the clients whose walk is over */
	struct error unseen;	/* why requests may be unseen; its message is empty if none are */
	bool is_unseen_logged, is_unseen_noted;
};

/* Frees the walk and zeroes it. Its kprobe stays in the probe guard, whose owner is WALK. */
void kernel_walk_release(struct kernel_walk *walk);

/* Takes the walk's program from PROGRAMS, once `timer` is set. */
void kernel_walk_load(struct kernel_walk *walk, enum kernel_object object,
		      const struct bpf_object *programs);
/* Attaches the kprobe of a loaded walk, or removes one that is no longer needed. */
void kernel_walk_advance(struct kernel_walk *walk, struct probe_guard *guard, uint64_t now_ns);
void kernel_walk_note_end(struct kernel_walk *walk, const struct kernel_walk_end *end);
/* The recording ends, so the clients that were not walked by now never will be. */
void kernel_walk_finish(struct kernel_walk *walk);
