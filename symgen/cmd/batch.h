/* One run of cephtrace-symgen: which binaries it is about, and what it does with them. */
#pragma once

#include "symgen/compile/spec/spec.h"
#include "symgen/dwarf/module.h"
#include "symgen/input/inputs.h"

/* A zeroed struct has nothing. */
struct binary_batch {
	struct spec_set specs;
	struct inputs inputs;
	struct module_set modules;
	const struct known_file **chosen; /* one for each build-id */
	size_t chosen_count;
	size_t required_count; /* the others get a profile only if a roaming spec has probes for
				  them */
};

void batch_release(struct binary_batch *batch);

/*
 * Chooses the binaries with these BUILD_IDS. If there are none, it chooses those that were named,
 * and of the others those that have something to probe or that are Ceph's client libraries.
 * All the rest follow, if a spec may roam or if it is to be done FOR_LOOKING.
 */
void batch_choose(struct binary_batch *batch, const struct string_list *build_ids,
		  bool wants_all_binaries);

/* For --list and --show. Prints a line, with "?" for each control character or invalid byte. */
void batch_print(const char *line);
void batch_print_heading(const char *path);
/* Says that ERR keeps the functions of the chosen binary INDEX from being searched. */
void batch_note_unsearched(const struct binary_batch *batch, size_t index, struct error *err);
