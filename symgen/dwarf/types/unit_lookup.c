#include "symgen/dwarf/types/unit_lookup.h"

#include "schema/base/memory.h"
#include "symgen/dwarf/types/type.h"

/* The children of a scope that a search could go into, in order. */
struct outline {
	struct outline_entry {
		Dwarf_Die die;
		uint64_t word; /* the hash of its name; 0 if it may matter whatever its name is */
	} * entries;
	size_t count;
};

struct unit_lookup_state {
	struct outlines *outlines; /* or NULL */
	const struct qualified_name *name;
	enum lookup_target wanted;
	struct hash_map *searched;
	Dwarf_Die found;
};

static bool is_wanted(const struct unit_lookup_state *search, Dwarf_Die *die)
{
	int tag = dwarf_tag(die);
	int64_t value;

	if (search->wanted == WANTED_CONSTANT)
		return die_constant(die, &value);
	if (tag == DW_TAG_typedef || tag == DW_TAG_base_type)
		return search->wanted == WANTED_TYPE;
	return (type_is_record(die) || tag == DW_TAG_enumeration_type) &&
	       !type_is_only_declared(die);
}

static bool search_scope(struct unit_lookup_state *search, Dwarf_Die *scope, size_t part,
			 int depth);

/* Whether the names in DIE are visible in its parent scope, as those of an unscoped enum are. */
static bool opens_into_scope(const struct unit_lookup_state *search, Dwarf_Die *die)
{
	if (dwarf_tag(die) == DW_TAG_enumeration_type)
		return search->wanted == WANTED_CONSTANT && !die_flag(die, DW_AT_enum_class);
	return name_is_transparent(die);
}

/* Continues the search inside DIE, which matches the component PART of the qualified name. */
static bool search_from(struct unit_lookup_state *search, Dwarf_Die *die, size_t part, int depth)
{
	Dwarf_Die inner = *die;

	die_follow(die, DW_AT_signature, &inner);
	if (part + 1 == search->name->count) {
		search->found = inner;
		return is_wanted(search, &inner);
	}
	inner = type_bare(&inner);
	return inner.addr && search_scope(search, &inner, part + 1, depth);
}

/* An out-of-line definition belongs to the scope of its declaration. */
static bool search_displaced(struct unit_lookup_state *search, Dwarf_Die *die, int depth)
{
	for (size_t part = 0; part < search->name->count; part++) {
		bool is_named = name_part_matches(search->name->parts[part], die);

		if ((is_named || opens_into_scope(search, die)) &&
		    name_scopes_match(search->name, part, die))
			return is_named ? search_from(search, die, part, depth)
					: search_scope(search, die, part, depth);
	}
	return false;
}

static bool search_unit_once(struct unit_lookup_state *search, Dwarf_Die *unit, size_t part,
			     int depth)
{
	struct hash_key key = { .a = (uintptr_t)unit->addr, .b = part };

	if (hash_map_get(search->searched, key))
		return false;
	hash_map_put(search->searched, key, unit->addr);
	return search_scope(search, unit, part, depth);
}

static bool search_child(struct unit_lookup_state *search, Dwarf_Die *child, size_t part, int depth)
{
	Dwarf_Die unit;

	if (dwarf_tag(child) == DW_TAG_subprogram)
		return false;
	if (dwarf_tag(child) == DW_TAG_imported_unit)
		return die_follow(child, DW_AT_import, &unit) &&
		       search_unit_once(search, &unit, part, depth);
	if (dwarf_hasattr(child, DW_AT_specification))
		return search_displaced(search, child, depth);
	if (opens_into_scope(search, child) && search_scope(search, child, part, depth))
		return true;
	return name_part_matches(search->name->parts[part], child) &&
	       search_from(search, child, part, depth);
}

void outlines_release(struct outlines *outlines)
{
	struct outline *outline;

	for (size_t position = 0; (outline = hash_map_next(&outlines->by_scope, &position));) {
		free(outline->entries);
		free(outline);
	}
	hash_map_release(&outlines->by_scope);
}

static const struct outline *outline_of(struct outlines *outlines, Dwarf_Die *scope)
{
	struct hash_key key = { .a = (uintptr_t)scope->addr };
	struct outline *outline = hash_map_get(&outlines->by_scope, key);

	if (outline)
		return outline;
	outline = NEW(struct outline);
	hash_map_put(&outlines->by_scope, key, outline);
	DIE_FOR_EACH_CHILD(child, scope) {
		int tag = dwarf_tag(child);
		const char *name = tag == DW_TAG_subprogram ? NULL : die_name(child);
		bool is_wild = tag == DW_TAG_imported_unit || tag == DW_TAG_enumeration_type ||
			       tag == DW_TAG_base_type || name_is_transparent(child);

		if (is_wild || name)
			*APPEND(outline->entries, outline->count) =
				(struct outline_entry){ *child,
							is_wild ? 0 : name_word_hash(name) };
	}
	return outline;
}

/* An out-of-line definition can match any component of the name. */
static bool search_outline(struct unit_lookup_state *search, const struct outline *outline,
			   size_t part, int depth)
{
	uint64_t words[NAME_MAX_PARTS] = { 0 };

	for (size_t i = 0; i < search->name->count; i++)
		words[i] = name_word_hash(search->name->parts[i]);
	for (struct outline_entry *entry = outline->entries;
	     entry < outline->entries + outline->count; entry++) {
		bool may_match = !entry->word;

		for (size_t i = 0; i < search->name->count; i++)
			may_match |= entry->word == words[i];
		if (may_match && search_child(search, &entry->die, part, depth + 1))
			return true;
	}
	return false;
}

static bool search_scope(struct unit_lookup_state *search, Dwarf_Die *scope, size_t part, int depth)
{
	if (depth > DIE_MAX_DEPTH)
		return false;
	if (search->outlines && !type_is_record(scope))
		return search_outline(search, outline_of(search->outlines, scope), part, depth);
	DIE_FOR_EACH_CHILD(child, scope) {
		if (search_child(search, child, part, depth + 1))
			return true;
	}
	return false;
}

bool unit_lookup(struct outlines *outlines, struct hash_map *searched, Dwarf_Die *unit,
		 const struct qualified_name *name, enum lookup_target wanted, Dwarf_Die *found)
{
	struct unit_lookup_state search = {
		.outlines = outlines, .name = name, .wanted = wanted, .searched = searched
	};
	bool is_found = search_unit_once(&search, unit, 0, 0);

	if (is_found)
		*found = search.found;
	return is_found;
}

static void describe(Dwarf_Die *die, struct buffer *out)
{
	Dwarf_Die bare = type_bare(die);
	int64_t value = 0;

	if (!bare.addr)
		return;
	die_constant(&bare, &value);
	buffer_printf(out, "%lld %d", (long long)value, dwarf_bytesize(&bare));
	DIE_FOR_EACH_CHILD(child, &bare) {
		if (dwarf_hasattr(child, DW_AT_data_member_location))
			buffer_printf(out, " %s@%llu", die_name(child) ?: "",
				      (unsigned long long)die_number(
					      child, DW_AT_data_member_location, 0));
	}
}

bool unit_lookup_results_agree(Dwarf_Die *a, Dwarf_Die *b)
{
	RELEASED_BY(buffer_release) struct buffer first = { 0 }, second = { 0 };

	describe(a, &first);
	describe(b, &second);
	return !strcmp(buffer_string(&first), buffer_string(&second));
}
