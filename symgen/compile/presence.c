#include "symgen/compile/presence.h"

#include <errno.h>
#include <fnmatch.h>

#include "schema/cli/log.h"
#include "symgen/dwarf/code/function.h"

void spec_list_release(struct spec_list *list)
{
	free((void *)list->items);
}

bool presence_is_client_library(const char *name)
{
	return fnmatch("lib@(rados|rbd|ceph-common).so*", name, FNM_EXTMATCH) == 0;
}

static bool has_rodata(const struct module *module)
{
	GElf_Shdr header;

	return elf_file_section(module->binary->file, ".rodata", &header) && header.sh_size;
}

/* A symbol of a member function NAME, or of a clone or a part of it; or NULL. */
static const struct symbol *find_symbol(const struct module *module,
					const struct qualified_name *name)
{
	RELEASED_BY(buffer_release) struct buffer mangled = { 0 };

	for (size_t i = 0; i < name->count; i++)
		buffer_printf(&mangled, "%zu%s", strlen(name->parts[i]), name->parts[i]);
	buffer_append_char(&mangled, 'E');
	for (size_t i = 0; i < module->symbols.count; i++) {
		const char *symbol = module->symbols.items[i].name;

		if (!strncmp(symbol, "_ZN", 3) &&
		    !strncmp(symbol + (symbol[3] == 'K' ? 4 : 3), mangled.bytes, mangled.length))
			return &module->symbols.items[i];
	}
	return NULL;
}

static bool has_function(struct module *module, const char *text)
{
	RELEASED_BY(function_release) struct function function = { 0 };
	RELEASED_BY(name_release) struct qualified_name name = { 0 };
	struct error err;

	if (!name_parse(&name, text, strlen(text), &err))
		return false;
	if (find_symbol(module, &name))
		return true;
	return module_may_define(module, &name) &&
	       (function_find(module, text, &function, &err) || err.code != ENOENT);
}

/*
 * The fallback if no marker is found, since a later Ceph release may reword those strings. Separate
 * debug data is fetched only for a client library or a file without .rodata.
 */
static bool debug_data_has_any_function(struct module *module, const struct spec *spec)
{
	struct error err;

	if (!debug_sections_exist(module->binary->file) && has_rodata(module) &&
	    !presence_is_client_library(module->binary->name))
		return false;
	if (!module_load_dwarf(module, &err)) {
		log_debug("%s is identified by its marker strings alone: %s", module->binary->name,
			  err.message);
		return false;
	}
	for (const struct probe_spec *probe = spec->probes;
	     probe < spec->probes + spec->probe_count; probe++) {
		for (size_t i = 0; i < probe->functions.count; i++) {
			if (has_function(module, probe->functions.items[i]))
				return true;
		}
	}
	return false;
}

static bool check_section_table(const struct elf_file *file, struct error *err)
{
	if (elf_nextscn(file->elf, NULL))
		return true;
	error_set(err, "it has no section table, which is needed to check that a probe is safe");
	return error_remedy(err, "Give the file as it was packaged: it has the same build-id.");
}

bool presence_find_specs(const struct spec_set *specs, struct module *module,
			 struct spec_list *list, struct error *err)
{
	const struct elf_file *file = module->binary->file;

	for (const struct spec *spec = specs->items; spec < specs->items + specs->count; spec++) {
		enum marker_result result = spec->markers.count
						    ? markers_search(&spec->markers, file, err)
						    : MARKER_FOUND;

		if (result == MARKER_UNKNOWN)
			return error_wrap(err, "cannot tell which probes apply to it");
		if (result == MARKER_ABSENT && !(spec->is_built_in && spec_is_partial(spec) &&
						 debug_data_has_any_function(module, spec)))
			continue;
		if (spec->is_built_in && spec->probe_count && !check_section_table(file, err))
			return false;
		*APPEND(list->items, list->count) = spec;
	}
	return true;
}

bool presence_confirm_nothing(struct module *module, struct error *err)
{
	return has_rodata(module) || module_load_dwarf(module, err) ||
	       error_wrap(err, "cannot tell which probes apply to it, as it has no .rodata");
}

static bool contradict(struct error *err, const char *kind, const char *found)
{
	error_set(err, "%s, though the file has the %s '%s'", err->message, kind, found);
	return error_remedy(err, "Compile and link all of it with -g.");
}

bool presence_confirm_absent(const struct module *module, const struct probe_spec *probe,
			     struct error *err)
{
	for (size_t i = 0; i < probe->functions.count; i++) {
		const char *text = probe->functions.items[i];
		RELEASED_BY(name_release) struct qualified_name name = { 0 };
		const struct symbol *symbol = NULL;
		struct error ignored;

		if (name_parse(&name, text, strlen(text), &ignored))
			symbol = find_symbol(module, &name);
		if (symbol)
			return contradict(err, "symbol", symbol->name);
	}
	for (size_t i = 0; i < probe->markers.count; i++) {
		const struct markers one = { &probe->markers.texts[i], 1 };
		enum marker_result result = markers_search(&one, module->binary->file, err);

		if (result == MARKER_UNKNOWN)
			return error_wrap(err, "cannot tell whether the file has the function");
		if (result == MARKER_FOUND)
			return contradict(err, "text", one.texts[0]);
	}
	return true;
}
