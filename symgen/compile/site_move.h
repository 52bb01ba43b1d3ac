/*
 * Moves each site that is not on a safe instruction to the nearest safe one, before or after it.
 *
 * Every call must pass the new site exactly once, and nothing else may, so there can be no branch
 * or jump target between the two. The arguments keep their locations from the start of the call,
 * where the debug data describes what was passed. So no instruction between may change those.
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

/* PROBE was compiled from SPEC with ARGUMENTS. On success, its sites are added to MOVES. */
bool sites_make_safe(struct site_moves *moves, const struct spec *spec,
		     const struct probe_arguments *arguments, struct probe *probe,
		     struct error *err);
