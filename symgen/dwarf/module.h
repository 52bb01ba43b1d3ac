/*
 * A binary together with its debug data.
 *
 * Inflating DWARF takes seconds, so each part is opened when it is first asked for, and the
 * libraries that binaries need are kept for a whole batch.
 */
#pragma once

#include "schema/base/hash_map.h"
#include "symgen/dwarf/name.h"
#include "symgen/elf/debug_sections.h"
#include "symgen/elf/known_files.h"
#include "symgen/elf/symbols.h"

/* A compiler may put a name in its DIE if that is no longer than a reference to .debug_str. */
#define LONGEST_INLINE_NAME 7

struct module {
	struct binary *binary;
	struct known_files *known;
	bool has_warned; /* for a library: the warning that it cannot be searched was logged */
	bool is_in_use;	 /* for a library: it was searched since the last module_open */

	/* After module_load_symbols. */
	struct elf_file *debug_file; /* may be the binary's own */
	struct symbol_table symbols;

	/* After module_load_dwarf. */
	struct debug_sections *sections;
	Dwarf *dwarf;
	struct debug_sections *alternate_sections; /* of the dwz file, or NULL */
	Dwarf *alternate;
	Dwarf_CFI *frames;	   /* of the binary's .eh_frame, or NULL */
	struct hash_map functions; /* for unit_filter.c: which units have which functions */
};

/* Set `known`, and zero the other members. */
struct module_set {
	struct known_files *known;
	struct module **libraries;
	size_t library_count;
};

void module_set_release(struct module_set *set);

/* Errors name FILE. */
struct module *module_open(struct module_set *set, const struct known_file *file,
			   struct error *err);
void module_close(struct module_set *set, struct module *module);
/* The library NAME that USER needs. It belongs to SET. */
struct module *module_open_library(struct module_set *set, const struct module *user,
				   const char *name, struct error *err);

/*
 * Fails if damaged debug data was met in MODULE or its libraries. No result since module_open can
 * then be trusted, not even that something is absent.
 */
bool module_set_check(const struct module_set *set, const struct module *module, struct error *err);

/* Calling either again after it has succeeded does nothing. */
bool module_load_symbols(struct module *module, struct error *err);
bool module_load_dwarf(struct module *module, struct error *err);

/* The remaining functions need module_load_dwarf. */

/* Adds the unit that contains VADDR to UNITS, if it is new. False if .debug_aranges lacks VADDR. */
bool module_add_unit_at(const struct module *module, uint64_t vaddr, struct die_list *units);
/* False for a declaration, and for a copy that the linker discarded. */
bool module_has_code(const struct module *module, Dwarf_Die *function);
void module_list_units(const struct module *module, struct die_list *units);
/* False if the debug data lacks one of the words of NAME. Far quicker than a search. */
bool module_may_define(const struct module *module, const struct qualified_name *name);
