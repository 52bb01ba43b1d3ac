/*
 * A unit from GCC without LTO refers to the names of its functions and their scopes by their
 * offsets in .debug_str. So a unit whose bytes lack those offsets cannot have the function. Other
 * units, as after LTO or dwz, are walked once, and their function names are cached.
 */
#include "symgen/dwarf/code/unit_filter.h"

#include <endian.h>
#include <string.h>

#include "schema/cli/log.h"
#include "symgen/dwarf/code/instances.h"

/* If more strings than this end in a name, the scans would cost more than they save. */
#define MAX_COPIES 8

/* Where .debug_str has one name. The linker may have made it the tail of any longer string. */
struct string_offsets {
	uint32_t offsets[MAX_COPIES]; /* as a unit stores them */
	size_t count;
};

/* False if WORD is of no use for ruling units out. */
static bool find_copies(const Elf_Data *strings, const char *word, struct string_offsets *copies)
{
	const char *start = strings->d_buf, *end = start + strings->d_size;
	size_t length = strlen(word);

	if (length <= LONGEST_INLINE_NAME || name_word_length(word) != length)
		return false;
	copies->count = 0;
	for (const char *at = start; (at = memmem(at, end - at, word, length + 1)); at++) {
		if (copies->count == MAX_COPIES)
			return false;
		copies->offsets[copies->count++] = htole32(at - start);
	}
	return true;
}

/* Whether the unit keeps its long names in .debug_str, judging by the form of DW_AT_producer. */
static bool names_by_offset(Dwarf_Die *unit)
{
	Dwarf_Attribute producer;

	return dwarf_tag(unit) == DW_TAG_compile_unit && die_is_from_gcc_without_lto(unit) &&
	       dwarf_whatform(dwarf_attr(unit, DW_AT_producer, &producer)) == DW_FORM_strp;
}

static bool may_mention(const struct module *module, const Elf_Data *info, Dwarf_Die *unit,
			const struct string_offsets *copies)
{
	Dwarf_Off start = dwarf_dieoffset(unit), end;

	if (!names_by_offset(unit) ||
	    dwarf_nextcu(module->dwarf, start - dwarf_cuoffset(unit), &end, NULL, NULL, NULL,
			 NULL) != 0 ||
	    end < start || end > info->d_size)
		return true;
	for (size_t i = 0; i < copies->count; i++) {
		if (memmem((const char *)info->d_buf + start, end - start, &copies->offsets[i],
			   sizeof(copies->offsets[i])))
			return true;
	}
	return false;
}

/* dwz moves what units have in common, such as declarations, out of them. */
static bool share_entries(const struct module *module, const struct die_list *units)
{
	for (size_t i = 0; i < units->count; i++) {
		if (dwarf_tag(&units->items[i]) == DW_TAG_partial_unit)
			return true;
	}
	return module->alternate != NULL;
}

static struct hash_key key_of(const char *name, const Dwarf_Die *unit)
{
	return (struct hash_key){ (uintptr_t)unit->addr, name_word_hash(name), 0 };
}

static void index_functions(struct module *module, const Dwarf_Die *unit, Dwarf_Die *parent,
			    bool is_in_function, int depth)
{
	DIE_FOR_EACH_CHILD(child, parent) {
		int tag = dwarf_tag(child);

		if (tag == DW_TAG_inlined_subroutine ||
		    (tag == DW_TAG_subprogram && !dwarf_hasattr(child, DW_AT_declaration)))
			hash_map_put(&module->functions, key_of(die_name(child) ?: "", unit),
				     module);
		if (instances_may_lie_in(child, is_in_function) &&
		    instances_check_depth(child, depth + 1))
			index_functions(module, unit, child,
					is_in_function || tag == DW_TAG_subprogram, depth + 1);
	}
}

/* One walk through the unit serves all of a run's functions. */
static bool has_function(struct module *module, Dwarf_Die *unit, const struct qualified_name *name)
{
	struct hash_key was_walked = { .a = (uintptr_t)unit->addr, .c = 1 };
	Dwarf_Addr base, start, end;

	if (!hash_map_get(&module->functions, was_walked)) {
		hash_map_put(&module->functions, was_walked, module);
		log_progress("%s: listing the functions of %s", module->binary->name,
			     die_name(unit) ?: "a unit");
		if (die_ranges(unit, 0, &base, &start, &end) > 0)
			index_functions(module, unit, unit, false, 0);
	}
	return hash_map_get(&module->functions, key_of(name->parts[name->count - 1], unit));
}

void unit_filter_by_function(struct module *module, const struct qualified_name *name,
			     struct die_list *units)
{
	const Elf_Data *info = debug_sections_find(module->sections, ".debug_info");
	const Elf_Data *strings = debug_sections_find(module->sections, ".debug_str");
	struct string_offsets copies;
	size_t total, kept;
	bool can_scan;

	module_list_units(module, units);
	total = units->count;
	can_scan = info && strings && !share_entries(module, units);
	for (size_t part = 0; can_scan && part < name->count; part++) {
		if (!find_copies(strings, name->parts[part], &copies))
			continue;
		kept = 0;
		for (size_t i = 0; i < units->count; i++) {
			if (may_mention(module, info, &units->items[i], &copies))
				units->items[kept++] = units->items[i];
		}
		units->count = kept;
	}
	kept = 0;
	for (size_t i = 0; i < units->count; i++) {
		Dwarf_Die *unit = &units->items[i];

		if ((can_scan && names_by_offset(unit)) || has_function(module, unit, name))
			units->items[kept++] = *unit;
	}
	units->count = kept;
	log_debug("searching %zu of the %zu units of %s for %s", units->count, total,
		  module->binary->name, name->parts[name->count - 1]);
}
