/* The syntax of member paths, such as `&op.request.(MOSDOp).ops[0]`. */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/error.h"

enum path_step_kind {
	STEP_MEMBER,
	STEP_CAST,
	STEP_INDEX,
};

struct path_step {
	enum path_step_kind kind;
	const char *name; /* of the member or the type */
	uint32_t index;
};

/* The first step is a name. In a field's path, that is the parameter to start from. */
struct path {
	bool takes_address;
	struct path_step *steps;
	size_t count; /* 0 for a path that was not given */
};

bool path_parse(struct arena *arena, const char *text, struct path *path, struct error *err);
