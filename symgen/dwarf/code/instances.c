#include "symgen/dwarf/code/instances.h"

#include "schema/base/memory.h"
#include "symgen/dwarf/code/inlined_entry.h"
#include "symgen/dwarf/expression.h"
#include "symgen/dwarf/types/type.h"

/* Far deeper than real inlining, but low enough that the recursion cannot overflow the stack. */
#define MAX_WALK_DEPTH 4000

struct instance_walk {
	const struct module *module;
	const struct qualified_name *name;
	struct instance_list *list;
	/* Caches which abstract origins match the name, since comparing their scopes is slow. */
	struct die_list wanted, unwanted;
	bool has_inlined; /* the unit may hold inlined instances */
};

void instance_list_release(struct instance_list *list)
{
	free(list->items);
	*list = (struct instance_list){ 0 };
}

/* A deleting destructor runs the ordinary one, which has the same name in the source. */
static bool is_deleting_destructor(const char *mangled)
{
	size_t length = strcspn(mangled, ".");

	return length > 4 && !strncmp(mangled + length - 4, "D0Ev", 4);
}

bool instance_symbol_is_entry(const struct symbol *symbol)
{
	const char *suffixes = strchrnul(symbol->name, '.');

	return !is_deleting_destructor(symbol->name) && !strstr(suffixes, ".cold") &&
	       !strstr(suffixes, ".part");
}

static bool is_wanted(struct instance_walk *walk, Dwarf_Die *die)
{
	Dwarf_Die origin;
	bool matches;

	if (!name_part_matches(walk->name->parts[walk->name->count - 1], die) ||
	    !name_may_mangle_to(walk->name, die_linkage_name(die)) ||
	    is_deleting_destructor(die_linkage_name(die)))
		return false;
	origin = die_origin(die);
	if (die_list_contains(&walk->wanted, &origin))
		return true;
	matches = !die_list_contains(&walk->unwanted, &origin) &&
		  name_scopes_match(walk->name, walk->name->count - 1, &origin);
	die_list_add(matches ? &walk->wanted : &walk->unwanted, &origin);
	return matches;
}

static void add_subprogram(struct instance_walk *walk, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = die_ranges(die, next, &base, &start, &end)) > 0;) {
		const struct symbol *symbol = symbol_table_at(&walk->module->symbols, start);

		if (!symbol || !instance_symbol_is_entry(symbol))
			continue;
		*APPEND(walk->list->items, walk->list->count) = (struct instance){
			.die = *die, .outer = *die, .vaddr = start, .symbol = symbol
		};
		return;
	}
}

/*
 * GCC can split a function's body off and then inline it back. That looks like a recursive call,
 * except that the call's line and column are those of the function's declaration.
 */
static bool stands_at_declaration(Dwarf_Die *inlined)
{
	return die_number(inlined, DW_AT_call_line, 0) == die_number(inlined, DW_AT_decl_line, 1) &&
	       die_number(inlined, DW_AT_call_column, 0) ==
		       die_number(inlined, DW_AT_decl_column, 0);
}

/* Only an optimizing clang describes the calls that a function makes. */
bool instance_is_optimized_by_clang(Dwarf_Die *subprogram)
{
	return !die_is_from_gcc(subprogram) &&
	       (dwarf_hasattr(subprogram, DW_AT_call_all_calls) ||
		dwarf_hasattr(subprogram, DW_AT_GNU_all_call_sites));
}

static bool is_always_constant(Dwarf_Die *variable)
{
	RELEASED_BY(location_list_release) struct location_list list = { 0 };

	if (!location_list_open(&list, variable))
		return dwarf_hasattr(variable, DW_AT_const_value);
	while (location_list_next(&list)) {
		if (!expression_is_constant(&list.expression))
			return false;
	}
	return true;
}

/* The counter of a loop that was unrolled has only constant values. */
static bool may_be_unrolled(Dwarf_Die *block)
{
	DIE_FOR_EACH_CHILD(child, block) {
		Dwarf_Die origin = die_origin(child), type;

		if (dwarf_tag(child) == DW_TAG_variable && is_always_constant(child) &&
		    !(die_follow(&origin, DW_AT_type, &type) &&
		      dwarf_tag(&type) == DW_TAG_const_type))
			return true;
	}
	return false;
}

/* One of the functions, inlined or not, that enclose a DIE. */
struct enclosing_function {
	Dwarf_Die *die;
	bool is_split_off;
	struct enclosing_function *next; /* outwards; or NULL */
};

/* For each function that INSTANCE is inlined in, records a hash of the call chain between them. */
static void note_holders(struct instance *instance, const struct enclosing_function *holders)
{
	const struct enclosing_function *holder = holders;
	Dwarf_Die *call = &instance->die;
	uint64_t hash = 0;

	for (size_t level = 0; holder && level < INSTANCE_MAX_HOLDERS; level++) {
		uint64_t position = die_number(call, DW_AT_call_line, 0) << 32 |
				    die_number(call, DW_AT_call_column, 0);

		hash = hash_key_mix((struct hash_key){
			hash, position, name_word_hash(die_name(holder->die) ?: "") });
		instance->holders[level] = (struct instance_holder){ hash, holder->is_split_off };
		call = holder->die;
		holder = holder->next;
	}
}

/* Whether INSTANCE is in a split-off piece of a function whose main piece has the same call. */
static bool is_fragment(const struct instance_list *list, const struct instance *instance)
{
	for (size_t level = 0; instance->is_unmarked && level < INSTANCE_MAX_HOLDERS; level++) {
		const struct instance_holder *own = &instance->holders[level];

		for (size_t i = 0; own->is_split_off && i < list->count; i++) {
			const struct instance_holder *other = &list->items[i].holders[level];

			if (other->calls_hash == own->calls_hash && !other->is_split_off)
				return true;
		}
	}
	return false;
}

void instances_remove_fragments(struct instance_list *list)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++)
		list->items[i].is_fragment = is_fragment(list, &list->items[i]);
	for (size_t i = 0; i < list->count; i++) {
		if (!list->items[i].is_fragment)
			list->items[kept++] = list->items[i];
	}
	list->count = kept;
}

struct die_context {
	Dwarf_Die *outer; /* the subprogram, if it has code */
	struct enclosing_function *holders;
	bool in_wanted; /* the nearest function, inlined or not, is the wanted one */
	bool in_function;
	bool in_unrolled; /* in a block that may be an unrolled loop */
	int depth;
};

static bool is_split_off_part(const struct instance_walk *walk, Dwarf_Die *subprogram)
{
	Dwarf_Addr base, start, end;
	const struct symbol *symbol;

	die_ranges(subprogram, 0, &base, &start, &end);
	symbol = symbol_table_at(&walk->module->symbols, start);
	return symbol && strstr(symbol->name, ".part");
}

/* Done here and not during the walk, since few functions contain a wanted instance. */
static void mark_split_off(const struct instance_walk *walk, struct enclosing_function *holders)
{
	for (struct enclosing_function *holder = holders; holder; holder = holder->next)
		holder->is_split_off = holder->next ? stands_at_declaration(holder->die)
						    : is_split_off_part(walk, holder->die);
}

/*
 * GCC nearly always marks the start of the call. Without the mark, the first instruction may be one
 * that was moved out of a loop, or with clang the padding before one.
 */
static void add_inlined(struct instance_walk *walk, Dwarf_Die *die, struct die_context around)
{
	Dwarf_Die *outer = around.outer;
	struct instance instance = { .die = *die,
				     .outer = *outer,
				     .view = die_number(die, DW_AT_GNU_entry_view, 0),
				     .is_split_body =
					     around.in_wanted && stands_at_declaration(die) };
	Dwarf_Addr base, start, end;
	ptrdiff_t next = die_ranges(die, 0, &base, &instance.vaddr, &end);

	if (dwarf_hasattr(die, DW_AT_entry_pc)) {
		instance.is_uncertain = dwarf_entrypc(die, &instance.vaddr) != 0;
	} else if (next > 0) {
		bool is_whole = !die_ranges(die, next, &base, &start, &end);
		const struct symbol *entry =
			symbol_table_at(&walk->module->symbols, instance.vaddr);

		instance.is_unmarked = true;
		if (instance_is_optimized_by_clang(outer) ||
		    !(is_whole || (entry && !strstr(entry->name, ".cold")))) {
			instance.is_inferred = true;
			instance.is_uncertain =
				around.in_unrolled ||
				!inlined_entry_find(walk->module, die, outer, &instance.vaddr);
		}
	} else {
		return;
	}
	mark_split_off(walk, around.holders);
	note_holders(&instance, around.holders);
	*APPEND(walk->list->items, walk->list->count) = instance;
}

bool instances_check_depth(Dwarf_Die *die, int depth)
{
	if (depth > MAX_WALK_DEPTH)
		die_note_damage(die, "the too deeply nested children of");
	return depth <= MAX_WALK_DEPTH;
}

bool instances_may_lie_in(Dwarf_Die *die, bool is_in_function)
{
	return is_in_function || !type_is_record(die);
}

static void walk_everything(struct instance_walk *walk, Dwarf_Die *parent,
			    struct die_context around)
{
	if (!instances_check_depth(parent, ++around.depth))
		return;
	DIE_FOR_EACH_CHILD(child, parent) {
		struct enclosing_function holder = { .die = child };
		struct die_context within = around;

		if (dwarf_tag(child) == DW_TAG_subprogram) {
			within.holders = &holder;
			within.in_function = true;
			within.in_unrolled = false;
			within.outer = module_has_code(walk->module, child) ? child : NULL;
			within.in_wanted = within.outer && is_wanted(walk, child);
			if (within.in_wanted)
				add_subprogram(walk, child);
		} else if (dwarf_tag(child) == DW_TAG_inlined_subroutine) {
			holder.next = around.holders;
			within.holders = &holder;
			within.in_wanted = around.outer && is_wanted(walk, child);
			if (within.in_wanted)
				add_inlined(walk, child, around);
		} else if (dwarf_tag(child) == DW_TAG_lexical_block && around.outer &&
			   !around.in_unrolled && instance_is_optimized_by_clang(around.outer)) {
			within.in_unrolled = may_be_unrolled(child);
		}
		if (instances_may_lie_in(child, around.in_function))
			walk_everything(walk, child, within);
	}
}

/* Stays out of classes and function bodies, which are nearly all of a unit. */
static void walk_definitions(struct instance_walk *walk, Dwarf_Die *parent, int depth)
{
	DIE_FOR_EACH_CHILD(child, parent) {
		int tag = dwarf_tag(child);

		walk->has_inlined |= tag == DW_TAG_imported_unit;
		if (tag == DW_TAG_namespace && depth < DIE_MAX_DEPTH)
			walk_definitions(walk, child, depth + 1);
		if (tag != DW_TAG_subprogram || dwarf_hasattr(child, DW_AT_declaration) ||
		    !is_wanted(walk, child))
			continue;
		walk->has_inlined |= dwarf_hasattr(child, DW_AT_inline);
		if (module_has_code(walk->module, child))
			add_subprogram(walk, child);
	}
}

void instances_find(const struct module *module, Dwarf_Die *unit, const struct qualified_name *name,
		    struct instance_list *list)
{
	/* Only a unit that GCC compiled alone is sure to define each function that it inlines. */
	struct instance_walk walk = { .module = module,
				      .name = name,
				      .list = list,
				      .has_inlined = !die_is_from_gcc_without_lto(unit) };
	size_t before = list->count;

	if (!walk.has_inlined)
		walk_definitions(&walk, unit, 0);
	if (walk.has_inlined) {
		list->count = before;
		walk_everything(&walk, unit, (struct die_context){ 0 });
	}
	die_list_release(&walk.wanted);
	die_list_release(&walk.unwanted);
}

bool instance_list_any_within(const struct instance_list *list, uint64_t vaddr, uint64_t size_bytes)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i].vaddr - vaddr < size_bytes)
			return true;
	}
	return false;
}
