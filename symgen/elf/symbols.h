/* The functions that an ELF symbol table defines. A zeroed struct is an empty table. */
#pragma once

#include "schema/elf/elf_file.h"

struct symbol {
	const char *name; /* belongs to the file */
	uint64_t vaddr;
	uint64_t size_bytes;
	bool is_local;
};

struct symbol_table {
	struct symbol *items; /* by address, then by name */
	size_t count;
};

/* SECTION is ".symtab" or ".dynsym". False if FILE has no such table. */
bool symbol_table_load(struct symbol_table *table, const struct elf_file *file,
		       const char *section);
void symbol_table_release(struct symbol_table *table);

/* Both return NULL if there is none. Of several symbols at one address, the first is returned. */
const struct symbol *symbol_table_at(const struct symbol_table *table, uint64_t vaddr);
const struct symbol *symbol_table_named(const struct symbol_table *table, const char *name);

/* From FILE's .symtab, or else its .dynsym; 0 unless exactly one variable has that name. */
uint64_t symbol_variable_vaddr(const struct elf_file *file, const char *name);
