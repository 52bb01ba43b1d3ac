/* Finds the straight-line code around a site: only its first instruction can be a jump target. */
#pragma once

#include "symgen/dwarf/code/instances.h"

/* How far a site is moved at most, in instructions. */
#define MAX_RUN_STEPS 16

struct straight_run {
	uint64_t vaddrs[2 * MAX_RUN_STEPS + 1];
	size_t count;
	size_t site; /* the index of the instance's own instruction */
};

/* Any instruction may still branch out of the run. Fails if the function cannot be decoded. */
bool straight_run_find(const struct module *module, struct instance *instance,
		       struct straight_run *run, struct error *err);
