/* One run of cephtrace-symgen: which binaries it is about, and what it does with them. */
#pragma once

#include "symgen/compile/spec/spec.h"
#include "symgen/dwarf/module.h"
#include "symgen/input/inputs.h"

/* A zeroed struct has nothing. */
struct batch {
	struct spec_set specs;
	struct inputs inputs;
	const struct pool_file **chosen; /* one for each build-id */
	size_t chosen_count;
	size_t firm_count; /* the others get a profile only if a roaming spec has probes for them */
};

void batch_release(struct batch *batch);

/*
 * Chooses the binaries with these BUILD_IDS. If there are none, it chooses those that were named,
 * and of the others those that have something to probe or that are Ceph's client libraries.
 * All the rest follow, if a spec may roam or if it is to be done FOR_LOOKING.
 */
void batch_choose(struct batch *batch, const struct string_list *build_ids, bool for_looking);

/* These report each failure themselves and count it in `inputs`, so that the rest is still done. */
void batch_generate(struct batch *batch, const char *folder);
void batch_check(struct batch *batch);
/* Prints the functions and USDT probes whose names match PATTERN. */
void batch_list(struct batch *batch, const char *pattern);

struct show_request {
	const char *function; /* or a USDT probe */
	const char *path;     /* to start at; NULL for all the parameters */
	uint64_t depth;
};

/* Prints the paths that a spec could read there. */
void batch_show(struct batch *batch, const struct show_request *request);

/* For those two. A line of output, safe for a terminal whatever names a binary holds. */
void batch_print(const char *line);
void batch_print_heading(const char *path);
/* Says that ERR keeps the functions of the chosen binary INDEX from being searched. */
void batch_note_unsearched(const struct batch *batch, size_t index, struct error *err);
