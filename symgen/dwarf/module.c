#include "symgen/dwarf/module.h"

#include <elfutils/libdwelf.h>
#include <string.h>

#include "schema/base/memory.h"
#include "schema/cli/log.h"
#include "symgen/elf/debug_file.h"
#include "symgen/elf/needed_library.h"

static void unload_dwarf(struct module *module)
{
	hash_map_release(&module->functions);
	dwarf_cfi_end(TAKE(module->frames));
	dwarf_end(TAKE(module->dwarf));
	dwarf_end(TAKE(module->alternate));
	if (module->sections)
		debug_sections_destroy(TAKE(module->sections));
	if (module->alternate_sections)
		debug_sections_destroy(TAKE(module->alternate_sections));
}

static void destroy(struct module *module)
{
	unload_dwarf(module);
	symbol_table_release(&module->symbols);
	if (module->debug_file && module->debug_file != module->binary->file)
		elf_file_close(module->debug_file);
	binary_close(module->binary);
	free(module);
}

void module_set_release(struct module_set *set)
{
	for (size_t i = 0; i < set->library_count; i++)
		destroy(set->libraries[i]);
	free(set->libraries);
}

/* Takes ownership of BINARY. Sizes are compared since a stripped copy keeps the build-id. */
static struct module *kept_or_new(struct module_set *set, struct binary *binary, bool *is_new)
{
	struct module *module;

	*is_new = false;
	for (size_t i = 0; i < set->library_count; i++) {
		const struct elf_file *kept = set->libraries[i]->binary->file;

		if (!strcmp(kept->build_id, binary->file->build_id) &&
		    kept->size_bytes == binary->file->size_bytes) {
			binary_close(binary);
			return set->libraries[i];
		}
	}
	*is_new = true;
	module = NEW(struct module);
	module->binary = binary;
	module->known = set->known;
	return module;
}

struct module *module_open(struct module_set *set, const struct known_file *file, struct error *err)
{
	struct binary *binary = known_file_open_binary(file, err);
	bool is_new;

	for (size_t i = 0; i < set->library_count; i++)
		set->libraries[i]->is_in_use = false;
	return binary ? kept_or_new(set, binary, &is_new) : NULL;
}

void module_close(struct module_set *set, struct module *module)
{
	for (size_t i = 0; i < set->library_count; i++) {
		if (set->libraries[i] == module)
			return;
	}
	destroy(module);
}

struct module *module_open_library(struct module_set *set, const struct module *user,
				   const char *name, struct error *err)
{
	bool is_new, is_assumed;
	struct binary *binary = library_find(user->binary, name, set->known, &is_assumed, err);
	struct module *module;

	if (!binary)
		return NULL;
	module = kept_or_new(set, binary, &is_new);
	module->is_in_use = true;
	if (is_new && is_assumed)
		log_warning("assuming that %s is the %s that %s was built with; this cannot be "
			    "verified",
			    binary->file->path, name, user->binary->name);
	if (is_new)
		*APPEND(set->libraries, set->library_count) = module;
	return module;
}

static bool check_damage(const struct module *module, struct error *err)
{
	if (module->sections && module->sections->damage[0])
		error_set(err, "the DWARF of %s is damaged: cannot read %s",
			  module->debug_file->path, module->sections->damage);
	else if (module->alternate_sections && module->alternate_sections->damage[0])
		error_set(err, "the DWARF in the dwz file of %s is damaged: cannot read %s",
			  module->debug_file->path, module->alternate_sections->damage);
	else
		return true;
	return error_remedy(err, "Copy or unpack it again. If it is intact, build symgen with a "
				 "newer elfutils.");
}

bool module_set_check(const struct module_set *set, const struct module *module, struct error *err)
{
	for (size_t i = 0; i < set->library_count; i++) {
		if (set->libraries[i]->is_in_use && !check_damage(set->libraries[i], err))
			return false;
	}
	return check_damage(module, err);
}

bool module_load_symbols(struct module *module, struct error *err)
{
	struct elf_file *own = module->binary->file;

	if (module->symbols.count)
		return true;
	if (!module->debug_file)
		module->debug_file =
			debug_sections_exist(own) ? own : debug_file_find(own, module->known, err);
	if (!module->debug_file)
		return false;
	if (symbol_table_load(&module->symbols, module->debug_file, ".symtab") ||
	    symbol_table_load(&module->symbols, own, ".symtab"))
		return true;
	return error_set(
		err, "%s has no symbol table, which is needed to find a function's entry points",
		module->debug_file->path);
}

static Dwarf *begin_dwarf(const struct elf_file *file, struct debug_sections **sections,
			  struct error *err)
{
	GElf_Shdr header;
	Dwarf *dwarf;

	if (elf_file_section(file, ".debug_sup", &header)) {
		error_set(err, "%s has a .debug_sup section, which libdw cannot follow",
			  file->path);
		error_remedy(err, "Run dwz without --dwarf-5.");
		return NULL;
	}
	*sections = debug_sections_create(file, err);
	dwarf = *sections ? dwarf_begin_elf((*sections)->elf, DWARF_C_READ, NULL) : NULL;
	if (*sections && !dwarf)
		error_set(err, "cannot read the DWARF of %s: %s", file->path, dwarf_errmsg(-1));
	return dwarf;
}

/* Without this check, unreadable debug data would look as if it lacked every name. */
static bool check_units(const struct module *module, struct error *err)
{
	const char *path = module->debug_file->path;
	Dwarf_CU *unit = NULL;
	Dwarf_Half version;
	uint8_t type;
	int status;

	while ((status = dwarf_get_units(module->dwarf, unit, &unit, &version, &type, NULL,
					 NULL)) == 0) {
		if (version < 2 || version > 5)
			return error_set(err, "%s has DWARF %u, which libdw cannot read", path,
					 version);
		if (type == DW_UT_skeleton) {
			error_set(err, "%s has split DWARF, whose .dwo files are not read", path);
			return error_remedy(err, "Compile without -gsplit-dwarf.");
		}
	}
	return status > 0 ||
	       error_set(err, "cannot read the DWARF of %s: %s", path, dwarf_errmsg(-1));
}

/* Left to itself, libdw would look only on the host and would not check the build-id. */
static bool load_alternate(struct module *module, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer build_id = { 0 };
	SCOPED(elf_file) file = NULL;
	const char *name;
	const void *id;
	ssize_t length = dwelf_dwarf_gnu_debugaltlink(module->dwarf, &name, &id);

	if (!length)
		return true;
	if (length < 0 || length > BUILD_ID_MAX_BYTES)
		return error_set(err, "%s has a damaged link to its dwz file",
				 module->debug_file->path);
	buffer_append_hex(&build_id, id, (size_t)length);
	file = debug_file_find_alternate(module->debug_file, name, buffer_string(&build_id),
					 module->known, err);
	module->alternate = file ? begin_dwarf(file, &module->alternate_sections, err) : NULL;
	if (module->alternate)
		dwarf_setalt(module->dwarf, module->alternate);
	return module->alternate != NULL;
}

bool module_load_dwarf(struct module *module, struct error *err)
{
	if (module->dwarf)
		return true;
	if (!module_load_symbols(module, err))
		return false;
	log_debug("reading %s", module->debug_file->path);
	module->dwarf = begin_dwarf(module->debug_file, &module->sections, err);
	if (!module->dwarf || !load_alternate(module, err) || !check_units(module, err)) {
		unload_dwarf(module);
		return false;
	}
	module->frames = dwarf_getcfi_elf(module->binary->file->elf);
	return true;
}

/* Not by dwarf_addrdie, whose index depends on the version of libdw. */
bool module_add_unit_at(const struct module *module, uint64_t vaddr, struct die_list *units)
{
	Dwarf_Aranges *index;
	Dwarf_Off offset;
	Dwarf_Die unit;

	if (dwarf_getaranges(module->dwarf, &index, NULL) != 0 ||
	    dwarf_getarangeinfo(dwarf_getarange_addr(index, vaddr), NULL, NULL, &offset) != 0 ||
	    !dwarf_offdie(module->dwarf, offset, &unit))
		return false;
	die_list_add(units, &unit);
	return true;
}

void module_list_units(const struct module *module, struct die_list *units)
{
	Dwarf_CU *position = NULL;
	Dwarf_Die unit;

	while (dwarf_get_units(module->dwarf, position, &position, NULL, NULL, &unit, NULL) == 0) {
		if (unit.addr)
			*APPEND(units->items, units->count) = unit;
	}
}

static bool strings_contain(const struct debug_sections *sections, const char *word, size_t length)
{
	const Elf_Data *data = debug_sections_find(sections, ".debug_str");

	return !data || memmem(data->d_buf, data->d_size, word, length);
}

bool module_may_define(const struct module *module, const struct qualified_name *name)
{
	for (size_t i = 0; i < name->count; i++) {
		const char *word = name->parts[i];
		size_t length = strcspn(word, "<( ");

		if (length > LONGEST_INLINE_NAME &&
		    !strings_contain(module->sections, word, length) &&
		    !(module->alternate_sections &&
		      strings_contain(module->alternate_sections, word, length)))
			return false;
	}
	return true;
}

bool module_has_code(const struct module *module, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;

	return die_ranges(function, 0, &base, &start, &end) > 0 &&
	       binary_is_code(module->binary, start);
}
