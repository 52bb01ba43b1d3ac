#include "symgen/elf/symbols.h"

#include <string.h>

#include "schema/base/memory.h"

static int compare_addresses(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->vaddr, b->vaddr);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare_addresses(a, b) ?: strcmp(a->name, b->name);
}

bool symbol_table_load(struct symbol_table *table, const struct elf_file *file, const char *section)
{
	GElf_Shdr header;
	Elf_Data *data = elf_file_section_data(file, section, &header);
	GElf_Sym entry;

	if (!data)
		return false;
	for (int i = 0; gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link, entry.st_name);

		if (!name || GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF)
			continue;
		*APPEND(table->items, table->count) = (struct symbol){
			.name = name,
			.vaddr = entry.st_value,
			.size_bytes = entry.st_size,
			.is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
		};
	}
	if (table->count)
		qsort(table->items, table->count, sizeof(*table->items), compare_symbols);
	return true;
}

void symbol_table_release(struct symbol_table *table)
{
	free(table->items);
	*table = (struct symbol_table){ 0 };
}

const struct symbol *symbol_table_at(const struct symbol_table *table, uint64_t vaddr)
{
	const struct symbol key = { .vaddr = vaddr };
	const struct symbol *found;

	if (!table->count)
		return NULL;
	found = bsearch(&key, table->items, table->count, sizeof(key), compare_addresses);
	while (found && found > table->items && found[-1].vaddr == vaddr)
		found--;
	return found;
}

const struct symbol *symbol_table_named(const struct symbol_table *table, const char *name)
{
	for (size_t i = 0; i < table->count; i++) {
		if (!strcmp(table->items[i].name, name))
			return &table->items[i];
	}
	return NULL;
}

/* LTO renames a static variable that several of its partitions use. */
static bool is_symbol_of(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(symbol, name, length) &&
	       (!symbol[length] || !strncmp(symbol + length, ".lto_priv.", strlen(".lto_priv.")));
}

uint64_t symbol_variable_vaddr(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	const char *section = elf_file_section(file, ".symtab", &header) ? ".symtab" : ".dynsym";
	Elf_Data *data = elf_file_section_data(file, section, &header);
	uint64_t vaddr = 0;
	GElf_Sym entry;

	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_shndx == SHN_UNDEF ||
		    !is_symbol_of(elf_strptr(file->elf, header.sh_link, entry.st_name) ?: "", name))
			continue;
		if (vaddr)
			return 0;
		vaddr = entry.st_value;
	}
	return vaddr;
}
