#include "symgen/dwarf/types/type_finder.h"

#include <errno.h>

#include "schema/base/memory.h"
#include "schema/cli/log.h"
#include "symgen/dwarf/types/type.h"
#include "symgen/dwarf/types/unit_lookup.h"

/* If this many units with a class's member functions do not define it, the rest are not tried. */
#define MAX_HINTED_UNITS 8

/* The cached result of searching every unit. After LTO, most types need that search repeatedly. */
struct full_search {
	const struct module *module;
	const char *name;
	enum lookup_target wanted;
	Dwarf_Die found;
	bool is_ambiguous;
};

struct type_finder {
	struct module_set *set;
	struct module *module;
	struct die_list units; /* where a search starts */
	struct outlines outlines;
	struct full_search *full_searches;
	size_t full_search_count;
	struct arena text;
	struct missing_name missing;
};

struct type_query {
	struct type_finder *finder;
	const char *text;
	struct qualified_name name;
	enum lookup_target wanted;
	Dwarf_Die found;
	bool is_ambiguous;
	struct buffer unsearched; /* the libraries that could not be searched, and why */
};

struct type_finder *type_finder_create(struct module_set *set, struct module *module)
{
	struct type_finder *finder = NEW(struct type_finder);

	finder->set = set;
	finder->module = module;
	return finder;
}

void type_finder_destroy(struct type_finder *finder)
{
	die_list_release(&finder->units);
	outlines_release(&finder->outlines);
	free(finder->full_searches);
	arena_release(&finder->text);
	free(finder);
}

void type_finder_prefer(struct type_finder *finder, Dwarf_Die *die)
{
	struct die_list *units = &finder->units;
	Dwarf_Die unit = die_unit(die);
	size_t index = 0;

	die_list_add(units, &unit);
	while (units->items[index].addr != unit.addr)
		index++;
	memmove(units->items + 1, units->items, index * sizeof(unit));
	units->items[0] = unit;
}

static bool search_units(struct type_query *query, const struct die_list *units)
{
	RELEASED_BY(hash_map_release) struct hash_map searched = { 0 };

	for (size_t i = 0; i < units->count; i++) {
		Dwarf_Die unit = units->items[i];

		if (unit_lookup(&query->finder->outlines, &searched, &unit, &query->name,
				query->wanted, &query->found)) {
			die_list_add(&query->finder->units, &unit);
			return true;
		}
	}
	return false;
}

/* GCC defines a class with virtual functions only in the unit that has its virtual table. */
static bool is_destructor(const struct symbol *symbol)
{
	return strstr(symbol->name, "D0Ev") || strstr(symbol->name, "D2Ev");
}

static bool search_by_symbols(struct type_query *query, struct module *module)
{
	RELEASED_BY(die_list_release) struct die_list units = { 0 };
	size_t class_parts = query->name.count - (query->wanted == WANTED_CONSTANT ? 1 : 0);
	struct error ignored;

	for (int pass = 0; pass < 2 && class_parts; pass++) {
		for (size_t i = 0; i < module->symbols.count && units.count < MAX_HINTED_UNITS;
		     i++) {
			const struct symbol *symbol = &module->symbols.items[i];

			if (!name_starts_symbol(&query->name, class_parts, symbol) ||
			    is_destructor(symbol) != (pass == 0))
				continue;
			if (!module_load_dwarf(module, &ignored))
				return false;
			module_add_unit_at(module, symbol->vaddr, &units);
		}
	}
	return search_units(query, &units);
}

/* Any of these definitions could be the one that the probed code uses, so they must all agree. */
static struct full_search run_full_search(const struct type_query *query, struct module *module)
{
	RELEASED_BY(die_list_release) struct die_list units = { 0 };
	RELEASED_BY(hash_map_release) struct hash_map searched = { 0 };
	struct full_search search = {
		.module = module,
		.name = arena_strdup(&query->finder->text, query->text),
		.wanted = query->wanted,
	};
	Dwarf_Die other;

	if (!module_may_define(module, &query->name))
		return search;
	log_debug("searching every unit of %s for %s", module->binary->name, query->text);
	module_list_units(module, &units);
	for (size_t i = 0; i < units.count; i++) {
		if (!unit_lookup(NULL, &searched, &units.items[i], &query->name, query->wanted,
				 &other))
			continue;
		if (!search.found.addr)
			search.found = other;
		else if (!unit_lookup_results_agree(&search.found, &other))
			search.is_ambiguous = true;
	}
	return search;
}

static struct full_search full_search_of(const struct type_query *query, struct module *module)
{
	struct type_finder *finder = query->finder;
	struct full_search search;

	for (size_t i = 0; i < finder->full_search_count; i++) {
		search = finder->full_searches[i];
		if (search.module == module && search.wanted == query->wanted &&
		    !strcmp(search.name, query->text))
			return search;
	}
	search = run_full_search(query, module);
	*APPEND(finder->full_searches, finder->full_search_count) = search;
	return search;
}

static bool search_all_units(struct type_query *query, struct module *module)
{
	struct full_search search = full_search_of(query, module);

	query->found = search.found;
	query->is_ambiguous = search.is_ambiguous;
	return search.found.addr != NULL;
}

/*
 * Warns, because an optional field is omitted silently, which would hide damage or a dead server.
 */
static void note_unsearched(struct type_query *query, struct module *library, const char *name,
			    const struct error *why)
{
	buffer_printf(&query->unsearched, "%s (%s), ", name,
		      why->code == ENOENT ? "no usable debug data" : why->message);
	if (why->code != ENOENT && !library->has_warned)
		log_warning("%s is not searched for types: %s", name, why->message);
	library->has_warned = true;
}

static bool search_libraries(struct type_query *query)
{
	struct type_finder *finder = query->finder;
	const struct string_list *needed = &finder->module->binary->dynamic.needed;
	SCOPED_FREE struct module **libraries = memory_alloc(needed->count, sizeof(*libraries));
	struct error why;

	for (size_t i = 0; i < needed->count; i++) {
		libraries[i] =
			module_open_library(finder->set, finder->module, needed->items[i], &why);
		if (!libraries[i])
			buffer_printf(&query->unsearched, "%s (%s), ", needed->items[i],
				      why.message);
		else if (module_load_symbols(libraries[i], &why) &&
			 search_by_symbols(query, libraries[i]))
			return true;
	}
	for (size_t i = 0; i < needed->count; i++) {
		if (!libraries[i])
			continue;
		if (!module_load_dwarf(libraries[i], &why))
			note_unsearched(query, libraries[i], needed->items[i], &why);
		else if (search_all_units(query, libraries[i]))
			return true;
	}
	return false;
}

static void query_release(struct type_query *query)
{
	name_release(&query->name);
	buffer_release(&query->unsearched);
}

static bool find(struct type_finder *finder, const char *name, enum lookup_target wanted,
		 Dwarf_Die *found, struct error *err)
{
	RELEASED_BY(query_release)
	struct type_query query = { .finder = finder, .text = name, .wanted = wanted };

	if (!name_parse(&query.name, name, strlen(name), err) ||
	    !module_load_dwarf(finder->module, err))
		return false;
	if (search_units(&query, &finder->units) || search_by_symbols(&query, finder->module) ||
	    search_all_units(&query, finder->module) || search_libraries(&query)) {
		*found = query.found;
		return !query.is_ambiguous ||
		       error_set(err, "%s has different definitions in different source files",
				 name);
	}
	if (wanted != WANTED_DEFINITION && !finder->missing.name)
		finder->missing =
			(struct missing_name){ finder->module, arena_strdup(&finder->text, name),
					       wanted == WANTED_CONSTANT };
	error_set(err, "the debug data defines no %s %s",
		  wanted == WANTED_CONSTANT ? "constant" : "type", name);
	if (query.unsearched.length) {
		query.unsearched.length -= strlen(", ");
		err->code = ENOPKG;
		error_remedy(err, "If a library defines it, add that and its debug data, as PATHs "
				  "or with --build-id.");
		error_remedy(err, "Not searched: %s", buffer_string(&query.unsearched));
	}
	return false;
}

bool type_finder_type(struct type_finder *finder, const char *name, Dwarf_Die *type,
		      struct error *err)
{
	if (!find(finder, name, WANTED_TYPE, type, err))
		return false;
	*type = type_bare(type);
	return type_finder_define(finder, type, err);
}

bool type_finder_define(struct type_finder *finder, Dwarf_Die *type, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer name = { 0 };

	if (!type_is_only_declared(type))
		return true;
	name_of_die(NULL, type, &name);
	if (find(finder, buffer_string(&name), WANTED_DEFINITION, type, err))
		return true;
	/* An ambiguous search has left a definition in TYPE. */
	if (type_is_only_declared(type) && die_is_from_clang(type))
		error_remedy(err, "clang leaves out classes such as std::string, unless it is "
				  "given -fstandalone-debug.");
	return false;
}

bool type_finder_constant(struct type_finder *finder, const char *name, int64_t *value,
			  struct error *err)
{
	Dwarf_Die constant;

	return find(finder, name, WANTED_CONSTANT, &constant, err) &&
	       die_constant(&constant, value);
}

void type_finder_forget_missing(struct type_finder *finder)
{
	finder->missing.name = NULL;
}

struct missing_name type_finder_missing(const struct type_finder *finder)
{
	return finder->missing;
}
