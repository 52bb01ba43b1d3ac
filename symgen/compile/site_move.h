/*
 * Moves the sites that are not on a safe instruction to the nearest one that is, before or after.
 *
 * Every call must pass the new place once, and nothing else may, so control has to run straight
 * between the two. The arguments keep the locations that they have at the call's start, where
 * the debug data means what was passed. So no instruction between may change what the probe reads.
 */
#pragma once

#include "symgen/compile/arguments.h"
#include "symgen/compile/spec/spec.h"

/* The sites of a profile so far. Those of one probe, or of one span, must keep their order. */
struct site_moves {
	struct site_move {
		const char *probe;
		uint64_t from_offset, to_offset;
	} * items;
	size_t count;
};

/* PROBE, of SPEC, has the sites and fields that ARGUMENTS gave. MOVES gets its sites if it
 * succeeds. */
bool sites_make_safe(struct site_moves *moves, const struct spec *spec,
		     const struct probe_arguments *arguments, struct probe *probe,
		     struct error *err);
