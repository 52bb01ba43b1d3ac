/* From the paths of a field to the references of a profile. */
#pragma once

#include "symgen/compile/arguments.h"

/* Where a field stands. */
/* The cases of one probe that did not resolve, and that cost a group. A zeroed struct has none. */
struct lost_cases {
	struct lost_case {
		const char *group;
		struct error why;
	} * items;
	size_t count;
};

struct scope {
	const struct resolver *resolver;
	struct roots *roots;
	const struct place *item; /* of the innermost container, if any */
	bool is_required;	  /* neither it nor a field around it is optional */
	unsigned depth, loop_depth;
	unsigned *failed_line; /* gets the spec's line of the innermost field that fails */
	struct lost_cases *lost_cases;
	struct place
		*element; /* if not NULL, it gets a container's, and no fields are read of that */
};

/* Each PATH starts at OBJECT, or if that is NULL at a parameter or the item. */
bool scope_resolve(const struct scope *scope, const struct place *object, const struct path *path,
		   struct place *place, struct error *err);
/* Also unwraps what it finds. An array stands for its address, as in C. */
bool scope_resolve_scalar(const struct scope *scope, const struct place *object,
			  const struct path *path, struct place *place, struct error *err);

bool scope_refer(const struct scope *scope, const struct place *place, struct ref *ref,
		 struct error *err);
bool scope_refer_to_address(const struct scope *scope, struct place place, struct ref *ref,
			    struct error *err);

/* These two do nothing for a path that was not given. */
bool scope_integer(const struct scope *scope, const struct place *object, const struct path *path,
		   struct ref *ref, struct error *err);
/* Leaves in *TARGET the pointer's place, with the type that it points to. */
bool scope_pointer(const struct scope *scope, const struct place *object, const struct path *path,
		   struct ref *ref, struct place *target, struct error *err);
