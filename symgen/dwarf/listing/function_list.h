/* The functions that a binary has code of, inlined or not, as a spec names them. */
#pragma once

#include "symgen/dwarf/module.h"

struct listed_function {
	const char *name;	/* qualified */
	const char *parameters; /* "(int, char const*) const" */
	const char *file;	/* without its folder */
	uint64_t line;
	bool has_own_entry; /* it has an out-of-line copy */
	bool is_inlined;    /* in at least one place */
	bool is_overloaded; /* so a spec must give the parameters too */
};

/* Working out a qualified name is slow, so `may_match` sees each function first. */
struct function_filter {
	/* OWN is the unqualified name. MANGLED may be empty. */
	bool (*may_match)(const void *context, const char *own, const char *mangled);
	bool (*matches)(const void *context, const char *name);
	const void *context;
};

/* A zeroed struct is an empty list. */
struct function_list {
	struct arena arena;
	struct listed_function **items; /* by name */
	size_t count;
};

/* MODULE's DWARF must be loaded. Lambdas and the members of local classes are left out. */
void function_list_fill(struct function_list *list, struct module *module,
			const struct function_filter *filter);
void function_list_release(struct function_list *list);
