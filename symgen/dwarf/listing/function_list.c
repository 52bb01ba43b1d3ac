#include "symgen/dwarf/listing/function_list.h"

#include "schema/cli/log.h"
#include "symgen/dwarf/types/type.h"

struct lister {
	struct function_list *list;
	const struct module *module;
	const struct function_filter *filter;
	struct hash_map by_symbol;   /* keyed by the mangled name's address, which units share */
	struct hash_map by_spelling; /* each function once */
	struct listed_function unwanted;
	struct buffer text;

	/* These are reset for each unit. */
	struct scope_index scopes;
	struct hash_map by_origin;
	bool must_walk_bodies; /* a wanted function may be inlined, and is not yet known to be */
};

/* Functions are told apart as function_find does it: by their line and their parameters. */
static struct listed_function *describe(struct lister *lister, Dwarf_Die *origin)
{
	struct hash_key key = { .c = die_number(origin, DW_AT_decl_line, 0) };
	struct arena *arena = &lister->list->arena;
	struct buffer *text = &lister->text;
	struct listed_function *function;
	size_t name_length;

	text->length = 0;
	if (!name_for_spec(&lister->scopes, origin, text) ||
	    !lister->filter->matches(lister->filter->context, buffer_string(text)))
		return &lister->unwanted;
	name_length = text->length;
	type_write_parameters(&lister->scopes, origin, TYPE_WITHOUT_TYPEDEFS, text);
	key.a = hash_bytes(0, text->bytes, text->length);
	function = hash_map_get(&lister->by_spelling, key);
	if (function)
		return function;
	function = arena_alloc(arena, 1, sizeof(*function));
	function->name = arena_copy(arena, text->bytes, name_length);
	text->length = 0;
	type_write_parameters(&lister->scopes, origin, TYPE_AS_DECLARED, text);
	function->parameters = arena_strdup(arena, buffer_string(text));
	function->file = arena_strdup(arena, basename(die_file(origin) ?: "?"));
	function->line = key.c;
	hash_map_put(&lister->by_spelling, key, function);
	return function;
}

static struct listed_function *function_of(struct lister *lister, Dwarf_Die *die)
{
	Dwarf_Die origin = die_origin(die);
	struct hash_key key = { .a = (uintptr_t)origin.addr };
	struct listed_function *function = hash_map_get(&lister->by_origin, key);
	const char *own, *mangled;
	struct hash_key symbol;

	if (function)
		return function;
	own = die_name(&origin);
	mangled = die_linkage_name(&origin);
	symbol = (struct hash_key){ .a = (uintptr_t)mangled };
	if (!own || !lister->filter->may_match(lister->filter->context, own, mangled)) {
		function = &lister->unwanted;
	} else if (!*mangled || !(function = hash_map_get(&lister->by_symbol, symbol))) {
		function = describe(lister, &origin);
		hash_map_put(&lister->by_symbol, symbol, function);
	}
	hash_map_put(&lister->by_origin, key, function);
	return function;
}

/* Stays out of classes and function bodies, which are nearly all of a unit. */
static void walk_definitions(struct lister *lister, Dwarf_Die *parent, int depth,
			     struct die_list *bodies)
{
	DIE_FOR_EACH_CHILD(child, parent) {
		int tag = dwarf_tag(child);

		lister->must_walk_bodies |= tag == DW_TAG_imported_unit;
		if (tag == DW_TAG_namespace && depth < DIE_MAX_DEPTH)
			walk_definitions(lister, child, depth + 1, bodies);
		if (tag != DW_TAG_subprogram || dwarf_hasattr(child, DW_AT_declaration))
			continue;
		if (dwarf_hasattr(child, DW_AT_inline) && !function_of(lister, child)->is_inlined)
			lister->must_walk_bodies = true;
		if (!module_has_code(lister->module, child))
			continue;
		function_of(lister, child)->has_own_entry = true;
		*APPEND(bodies->items, bodies->count) = *child;
	}
}

/* A local class, as that of a lambda, holds the code of its own functions. */
static void walk_body(struct lister *lister, Dwarf_Die *parent, int depth)
{
	DIE_FOR_EACH_CHILD(child, parent) {
		int tag = dwarf_tag(child);

		if (tag == DW_TAG_inlined_subroutine) {
			struct listed_function *function = function_of(lister, child);

			function->is_inlined =
				function->is_inlined || module_has_code(lister->module, child);
		}
		if (depth < DIE_MAX_DEPTH &&
		    (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
		     tag == DW_TAG_subprogram || type_is_record(child)))
			walk_body(lister, child, depth + 1);
	}
}

static void list_unit(struct lister *lister, Dwarf_Die *unit)
{
	RELEASED_BY(die_list_release) struct die_list bodies = { 0 };

	log_progress("%s: listing the functions of %s", lister->module->binary->name,
		     die_name(unit) ?: "a unit");
	/* Only a unit that GCC compiled alone is sure to define each function that it inlines. */
	lister->must_walk_bodies = !die_is_from_gcc_without_lto(unit);
	walk_definitions(lister, unit, 0, &bodies);
	for (size_t i = 0; i < bodies.count && lister->must_walk_bodies; i++)
		walk_body(lister, &bodies.items[i], 0);
	scope_index_release(&lister->scopes);
	hash_map_release(&lister->by_origin);
}

static int compare_functions(const void *left, const void *right)
{
	const struct listed_function *a = *(struct listed_function *const *)left;
	const struct listed_function *b = *(struct listed_function *const *)right;

	return strcmp(a->name, b->name)		     ?:
	       strcmp(a->parameters, b->parameters) ?:
	       strcmp(a->file, b->file)		     ?:
						       COMPARE(a->line, b->line);
}

static void keep_those_with_code(struct function_list *list, const struct hash_map *all)
{
	list->items = (struct listed_function **)hash_map_sorted(all, compare_functions);
	for (size_t i = 0; i < all->count; i++) {
		struct listed_function *function = list->items[i];

		if (!function->has_own_entry && !function->is_inlined)
			continue;
		if (list->count && !strcmp(list->items[list->count - 1]->name, function->name))
			list->items[list->count - 1]->is_overloaded = function->is_overloaded =
				true;
		list->items[list->count++] = function;
	}
}

void function_list_fill(struct function_list *list, struct module *module,
			const struct function_filter *filter)
{
	RELEASED_BY(die_list_release) struct die_list units = { 0 };
	struct lister lister = {
		.list = list, .module = module, .filter = filter, .unwanted.is_inlined = true
	};

	module_list_units(module, &units);
	for (size_t i = 0; i < units.count; i++)
		list_unit(&lister, &units.items[i]);
	keep_those_with_code(list, &lister.by_spelling);
	hash_map_release(&lister.by_symbol);
	hash_map_release(&lister.by_spelling);
	buffer_release(&lister.text);
}

void function_list_release(struct function_list *list)
{
	arena_release(&list->arena);
	free((void *)list->items);
}
