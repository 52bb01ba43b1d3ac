/* Resolves a field's paths into the references of a profile. */
#pragma once

#include "symgen/compile/arguments.h"

/* The `when` cases that failed to compile, and the group that needs each. Start with it zeroed. */
struct lost_cases {
	struct lost_case {
		const char *group;
		struct error why;
	} * items;
	size_t count;
};

/* The names that a list's paths start from, in place of a function's parameters. */
struct list_names {
	struct list_name {
		struct lvalue object; /* its `parameter` is the name */
		bool is_pointer;      /* the name alone gives the object's address */
	} items[LIST_MAX_STEPS + 1];
	size_t count;
};

struct field_scope {
	const struct resolver *resolver;
	struct probe_arguments *arguments;
	const struct list_names *names; /* NULL in a probe */
	const struct lvalue *item;	/* of the innermost container, if any */
	bool is_required;		/* neither this field nor an enclosing one is optional */
	unsigned depth, loop_depth;
	unsigned *failed_line; /* gets the spec's line of the innermost field that fails */
	struct lost_cases *lost_cases;
	/* For --show: if not NULL, gets a container's element, whose fields are then skipped. */
	struct lvalue *element;
};

/* Each PATH starts at OBJECT, or if that is NULL at a parameter or the item. */
bool field_scope_resolve(const struct field_scope *scope, const struct lvalue *object,
			 const struct path *path, struct lvalue *lvalue, struct error *err);
/* The same, followed by lvalue_unwrap. An array decays to its address, as in C. */
bool field_scope_resolve_scalar(const struct field_scope *scope, const struct lvalue *object,
				const struct path *path, struct lvalue *lvalue, struct error *err);

bool field_scope_refer(const struct field_scope *scope, const struct lvalue *lvalue,
		       struct ref *ref, struct error *err);
bool field_scope_refer_to_address(const struct field_scope *scope, struct lvalue lvalue,
				  struct ref *ref, struct error *err);

/* These two do nothing for an empty PATH. */
bool field_scope_integer(const struct field_scope *scope, const struct lvalue *object,
			 const struct path *path, struct ref *ref, struct error *err);
/* *TARGET gets the pointer's lvalue, but with the type that it points to. */
bool field_scope_pointer(const struct field_scope *scope, const struct lvalue *object,
			 const struct path *path, struct ref *ref, struct lvalue *target,
			 struct error *err);

/* Gives the offset of the pointer at PATH within NODE, which lvalue_of_item made. */
bool field_scope_link(const struct field_scope *scope, const struct lvalue *node,
		      const struct path *path, int32_t *offset, struct error *err);
/*
 * Looks into a node of OBJECT, a linked list whose first pointer leads to a LINK. *NODE gets what
 * the paths of the links start from, and *ELEMENT the element; both are relative to `item`.
 */
bool field_scope_enter_list(const struct field_scope *scope, const struct container_spec *list,
			    const struct lvalue *object, const struct lvalue *link,
			    struct lvalue *node, struct lvalue *element, struct error *err);
