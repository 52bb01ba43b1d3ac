#include "symgen/compile/constants.h"

#include <string.h>

#include "symgen/compile/alternatives.h"

static bool find_size(const struct resolver *resolver, const char *type_name, int64_t *number,
		      struct error *err)
{
	struct lvalue object = { 0 };
	uint64_t size_bytes;

	if (!type_finder_type(resolver->types, type_name, &object.type, err) ||
	    !lvalue_size(resolver, &object, &size_bytes, err))
		return false;
	*number = (int64_t)size_bytes;
	return true;
}

/* TEXT is a class, a dot and a path within it. */
static bool find_offset(const struct resolver *resolver, const char *text, int64_t *number,
			struct error *err)
{
	RELEASED_BY(arena_release) struct arena arena = { 0 };
	const char *members = strchr(text, '.');
	struct lvalue lvalue = { 0 };
	struct path path;

	if (!members)
		return error_set(err, "'%s' names no member: write it as Class.member", text);
	if (!path_parse(&arena, members + 1, &path, err) ||
	    !type_finder_type(resolver->types, arena_copy(&arena, text, (size_t)(members - text)),
			      &lvalue.type, err) ||
	    !lvalue_follow(resolver, &lvalue, &path, 0, err))
		return false;
	if (lvalue.loads || lvalue.field_bits)
		return error_set(err, "%s has no offset: it is a bit field, or behind a pointer",
				 text);
	*number = lvalue.offsets[0];
	return true;
}

static bool find_address(const struct module *module, const char *name, int64_t *number,
			 struct error *err)
{
	*number = (int64_t)symbol_variable_vaddr(module->debug_file, name);
	return *number ||
	       error_set(err, "there is not exactly one variable with the symbol %s", name);
}

static bool find(const struct module *module, const struct resolver *resolver,
		 enum constant_kind kind, const char *name, int64_t *number, struct error *err)
{
	switch (kind) {
	case CONSTANT_SIZE:
		return find_size(resolver, name, number, err);
	case CONSTANT_OFFSET:
		return find_offset(resolver, name, number, err);
	case CONSTANT_ADDRESS:
		return find_address(module, name, number, err);
	default:
		return type_finder_constant(resolver->types, name, number, err);
	}
}

bool constant_resolve(const struct module *module, const struct resolver *resolver,
		      const struct constant_spec *spec, int64_t *number, struct error *err)
{
	struct error failure;

	if (spec->kind == CONSTANT_LITERAL) {
		*number = spec->literal;
		return true;
	}
	for (size_t i = 0; i < spec->alternatives.count; i++) {
		if (find(module, resolver, spec->kind, spec->alternatives.items[i], number,
			 &failure))
			return true;
		alternatives_fail(err, i, &failure);
	}
	return false;
}
