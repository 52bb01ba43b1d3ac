/* Calling conventions: what is known at a function's first instruction without any debug data. */
#pragma once

#include "symgen/dwarf/code/instances.h"
#include "symgen/dwarf/expression.h"

/* A range of bytes within a parameter. */
struct parameter_slice {
	const char *parameter;
	uint64_t offset_bytes;
	unsigned size_bytes; /* at most 8; or 0 for the parameter's address */
};

/* The stack pointer as it was before the call. */
struct location_term convention_call_frame(const struct architecture *architecture);

/* Whether a caller can have put something at STORAGE: in an argument register, or on its stack. */
bool convention_allows(const struct architecture *architecture, const struct storage *storage);

/*
 * Where the calling convention puts SLICE at INSTANCE. False if the compiler was free to ignore the
 * convention, or if it is unclear how that parameter or an earlier one is passed.
 */
bool convention_locate(const struct architecture *architecture, struct instance *instance,
		       const struct parameter_slice *slice, struct storage *storage);
