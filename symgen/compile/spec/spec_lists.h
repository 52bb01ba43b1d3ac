/* The lists of a spec, and their loader. */
#pragma once

#include "symgen/compile/spec/spec_fields.h"

struct list_step_spec {
	const char *name;
	unsigned line;
	struct path path;
};

struct list_spec {
	const char *name;
	unsigned line;
	bool is_optional;
	const char *root, *root_type;
	const char *pointer; /* the symbol of a global variable that points to the root; or NULL */
	struct list_step_spec steps[LIST_MAX_STEPS];
	size_t step_count;
	struct field_spec_list fields;
};

bool list_spec_load(struct arena *arena, const struct yaml_node *node, struct list_spec *list,
		    struct error *err);
