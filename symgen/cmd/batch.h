/* What all commands work on: the specs, the input files, and the binaries chosen from those. */
#pragma once

#include "symgen/compile/spec/spec.h"
#include "symgen/dwarf/module.h"
#include "symgen/input/inputs.h"

/* Start with a zeroed struct, and point `modules.known` to `inputs.known`. */
struct binary_batch {
	struct spec_set specs;
	struct inputs inputs;
	struct module_set modules;
	const struct known_file **chosen; /* one for each build-id */
	size_t chosen_count;
	size_t required_count; /* later ones get a profile only from a multi-binary spec */
};

void batch_release(struct binary_batch *batch);

/*
 * Chooses the binaries with these BUILD_IDS. Without any, it chooses the binaries that the user
 * named, those with something to probe, and Ceph's client libraries. All other binaries come after
 * those if there is a multi-binary spec, or with WANTS_ALL.
 */
void batch_choose(struct binary_batch *batch, const struct string_list *build_ids, bool wants_all);

/* For --list and --show. Prints a line, with "?" for each control character or invalid byte. */
void batch_print(const char *line);

/* Reports that the functions of the chosen binary INDEX cannot be searched, because of ERR. */
void batch_note_unsearched(const struct binary_batch *batch, size_t index, struct error *err);
