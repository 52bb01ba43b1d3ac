/* One run of cephtrace-symgen: which binaries it is about, and what it does with them. */
#pragma once

#include "symgen/compile/spec.h"
#include "symgen/dwarf/module.h"
#include "symgen/input/inputs.h"

/* A zeroed struct has nothing. */
struct batch {
	struct spec_set specs;
	struct inputs inputs;
	const struct pool_file **chosen; /* one for each build-id */
	size_t chosen_count;
};

void batch_release(struct batch *batch);

/*
 * Chooses the binaries with these BUILD_IDS. If there are none, it chooses those that were named,
 * and of the others those that have something to probe or that are Ceph's client libraries.
 */
void batch_choose(struct batch *batch, const struct string_list *build_ids);

/* Both report each failure themselves and count it in `inputs`, so that the rest is still done. */
void batch_generate(struct batch *batch, const char *folder);
void batch_check(struct batch *batch);
