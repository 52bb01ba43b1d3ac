#include "symgen/dwarf/listing/similar.h"

#include <stdio.h>

#include "schema/elf/usdt_notes.h"
#include "symgen/dwarf/listing/function_list.h"
#include "symgen/dwarf/types/signature.h"
#include "symgen/dwarf/types/type.h"

/* Differences in scope add at most this much to the edit distance between two names. */
#define OTHER_SCOPE_DISTANCE 3

/* A qualified name, split at its last "::". */
struct split_name {
	char *scopes; /* with a "::" after each */
	char *own;    /* without template arguments */
};

static void wanted_release(struct split_name *wanted)
{
	free(wanted->scopes);
	free(wanted->own);
}

static size_t stem_length(const char *own)
{
	return strncmp(own, "operator", strlen("operator")) ? strcspn(own, "<") : strlen(own);
}

static struct split_name split(const char *text)
{
	RELEASED_BY(name_release) struct qualified_name name = { 0 };
	const char *parameters = signature_start(text), *own = "";
	struct buffer scopes = { 0 };
	struct error ignored;

	if (name_parse(&name, text, parameters ? (size_t)(parameters - text) : strlen(text),
		       &ignored)) {
		for (size_t i = 0; i + 1 < name.count; i++)
			buffer_printf(&scopes, "%s::", name.parts[i]);
		own = name.parts[name.count - 1];
	}
	buffer_string(&scopes);
	return (struct split_name){ scopes.bytes,
				    memory_printf("%.*s", (int)stem_length(own), own) };
}

static size_t own_distance(const struct split_name *wanted, const char *own)
{
	char stem[128];

	snprintf(stem, sizeof(stem), "%s", own);
	stem[stem_length(stem)] = '\0';
	return nearest_distance(wanted->own, stem);
}

static size_t distance(const struct split_name *wanted, const char *name)
{
	RELEASED_BY(wanted_release) struct split_name other = split(name);
	size_t own = own_distance(wanted, other.own);

	if (own == SIZE_MAX)
		return own;
	return own + min_u64(nearest_distance(wanted->scopes, other.scopes), OTHER_SCOPE_DISTANCE);
}

static bool may_be_like(const void *wanted, const char *own, const char *mangled)
{
	(void)mangled;
	return own_distance(wanted, own) != SIZE_MAX;
}

static bool is_like(const void *wanted, const char *name)
{
	return distance(wanted, name) != SIZE_MAX;
}

void similar_functions(struct module *module, struct nearest *nearest)
{
	RELEASED_BY(wanted_release) struct split_name wanted = split(nearest->wrong);
	RELEASED_BY(function_list_release) struct function_list list = { 0 };

	function_list_fill(&list, module,
			   &(struct function_filter){ may_be_like, is_like, &wanted });
	for (size_t i = 0; i < list.count; i++) {
		const struct listed_function *function = list.items[i];
		bool is_named = !strncmp(nearest->wrong, function->name, strlen(function->name)) &&
				signature_start(nearest->wrong);
		SCOPED_FREE char *spelling =
			memory_printf("%s%s", function->name, is_named ? function->parameters : "");

		nearest_offer_at(nearest, spelling, distance(&wanted, function->name));
	}
}

struct similar_search {
	struct split_name wanted;
	bool wants_constants;
	struct nearest *nearest;
	struct buffer name; /* the qualified name of the scope being searched */
};

static bool is_of_wanted_kind(const struct similar_search *search, Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	if (search->wants_constants)
		return (tag == DW_TAG_enumerator || tag == DW_TAG_member ||
			tag == DW_TAG_variable) &&
		       dwarf_hasattr(die, DW_AT_const_value);
	return (type_is_record(die) || tag == DW_TAG_enumeration_type || tag == DW_TAG_typedef ||
		tag == DW_TAG_base_type) &&
	       !type_is_only_declared(die);
}

/* Templates are most of a unit, and nobody could spell a name within one. */
static bool is_worth_entering(Dwarf_Die *die, const char *own)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_namespace || tag == DW_TAG_enumeration_type ||
	       (type_is_record(die) && own && !strchr(own, '<'));
}

static void search_scope(struct similar_search *search, Dwarf_Die *scope, int depth)
{
	size_t length = search->name.length;

	DIE_FOR_EACH_CHILD(child, scope) {
		bool is_wanted = is_of_wanted_kind(search, child);
		int tag = dwarf_tag(child);
		const char *own;

		if (!is_wanted && tag != DW_TAG_namespace && tag != DW_TAG_enumeration_type &&
		    !type_is_record(child))
			continue;
		own = die_name(child);
		if (is_wanted && own && own_distance(&search->wanted, own) != SIZE_MAX) {
			buffer_append_string(&search->name, own);
			nearest_offer_at(search->nearest, buffer_string(&search->name),
					 distance(&search->wanted, buffer_string(&search->name)));
			search->name.length = length;
		}
		if (depth == NAME_MAX_PARTS || !is_worth_entering(child, own))
			continue;
		if (own && !name_is_transparent(child) &&
		    (tag != DW_TAG_enumeration_type || die_flag(child, DW_AT_enum_class)))
			buffer_printf(&search->name, "%s::", own);
		search_scope(search, child, depth + 1);
		search->name.length = length;
	}
}

void similar_suggest_missing(const struct type_finder *types, struct error *err)
{
	struct missing_name missing = type_finder_missing(types);
	RELEASED_BY(nearest_release) struct nearest nearest = { .wrong = missing.name };
	RELEASED_BY(die_list_release) struct die_list units = { 0 };
	struct similar_search search = { .wants_constants = missing.is_constant,
					 .nearest = &nearest };

	if (!missing.name)
		return;
	search.wanted = split(missing.name);
	module_list_units(missing.module, &units);
	for (size_t i = 0; i < units.count; i++)
		search_scope(&search, &units.items[i], 0);
	nearest_suggest(&nearest, err);
	wanted_release(&search.wanted);
	buffer_release(&search.name);
}

void similar_usdt_probes(const struct module *module, struct nearest *nearest)
{
	RELEASED_BY(usdt_notes_release) struct usdt_notes notes = { 0 };
	const char *colon = strrchr(nearest->wrong, ':');

	usdt_notes_load(&notes, module->binary->file);
	for (size_t i = 0; i < notes.count; i++) {
		const struct usdt_note *note = &notes.items[i];
		SCOPED_FREE char *name = memory_printf("%s:%s", note->provider, note->name);
		size_t own = nearest_distance(colon ? colon + 1 : nearest->wrong, note->name);
		bool has_provider = !strncmp(name, nearest->wrong, strlen(note->provider) + 1);

		if (own != SIZE_MAX)
			nearest_offer_at(nearest, name, own + !has_provider);
	}
}
