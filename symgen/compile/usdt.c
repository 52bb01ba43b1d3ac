#include "symgen/compile/usdt.h"

#include <errno.h>
#include <inttypes.h>

#include "symgen/elf/code/machine_code.h"
#include "symgen/elf/code/usdt_operand.h"

static const char *const argument_names[USDT_MAX_ARGUMENTS] = {
	"arg0", "arg1", "arg2", "arg3", "arg4",	 "arg5",
	"arg6", "arg7", "arg8", "arg9", "arg10", "arg11",
};

/* N for the name "argN", or USDT_MAX_ARGUMENTS for any other name. */
static size_t index_of(const char *name)
{
	size_t index = 0;

	while (index < USDT_MAX_ARGUMENTS && strcmp(argument_names[index], name) != 0)
		index++;
	return index;
}

static uint64_t find_symbol(void *context, const char *name)
{
	struct module *module = context;
	uint64_t vaddr = symbol_variable_vaddr(module->binary->file, name);
	struct error ignored;

	/* Labels that start with .L are in no symbol table, so do not load the debug file. */
	if (vaddr || !strncmp(name, ".L", 2) || !module_load_symbols(module, &ignored))
		return vaddr;
	return symbol_variable_vaddr(module->debug_file, name);
}

static void parse_arguments(struct module *module, struct usdt_probe *probe, struct usdt_site *site,
			    const char *text)
{
	const struct operand_context context = { module->binary->file->architecture, site->vaddr,
						 find_symbol, module };
	struct error why;

	for (size_t i = 0; *(text += strspn(text, " ")) && i < USDT_MAX_ARGUMENTS; i++) {
		struct usdt_argument *argument = &site->arguments[i];
		size_t length = usdt_operand_length(text);

		argument->operand = arena_copy(&probe->arena, text, length);
		argument->argument.name = argument_names[i];
		if (!usdt_operand_parse(&context, argument->operand, &argument->type,
					&argument->argument, &why))
			argument->why_unreadable = arena_strdup(&probe->arena, why.message);
		probe->argument_count = max_u64(probe->argument_count, i + 1);
		text += length;
	}
}

static bool add_site(struct module *module, const struct usdt_note *note, struct usdt_probe *probe,
		     struct error *err)
{
	struct instruction instruction;
	struct usdt_site *site;

	/* A linker that merges identical functions keeps the notes of each. */
	for (size_t i = 0; i < probe->site_count; i++) {
		if (probe->sites[i].vaddr == note->vaddr)
			return true;
	}
	if (!machine_code_read(module->binary, note->vaddr, &instruction) ||
	    instruction.flow != FLOW_PADDING)
		return error_set(err, "its note points to 0x%" PRIx64 ", where the file has no nop",
				 note->vaddr);
	site = APPEND(probe->sites, probe->site_count);
	site->vaddr = note->vaddr;
	parse_arguments(module, probe, site, note->arguments);
	return usdt_note_semaphore(note, module->binary->file, &site->semaphore_offset, err);
}

bool usdt_probe_find(struct module *module, const char *name, struct usdt_probe *probe,
		     struct error *err)
{
	RELEASED_BY(usdt_notes_release) struct usdt_notes notes = { 0 };

	usdt_notes_load(&notes, module->binary->file);
	for (size_t i = 0; i < notes.count; i++) {
		const struct usdt_note *note = &notes.items[i];
		SCOPED_FREE char *own = memory_printf("%s:%s", note->provider, note->name);

		if (!strcmp(own, name) && !add_site(module, note, probe, err))
			return error_wrap(err, "USDT probe %s", name);
	}
	if (probe->site_count)
		return true;
	error_set(err, "the file has no USDT probe %s", name);
	err->code = ENOENT;
	return false;
}

void usdt_probe_release(struct usdt_probe *probe)
{
	arena_release(&probe->arena);
	free(probe->sites);
}

/* A literal has the type int, whatever the probe's other sites pass. */
static bool holds(struct scalar_type type, const struct usdt_argument *argument)
{
	if (type.kind == SCALAR_FLOAT || argument->type.kind == SCALAR_FLOAT)
		return type.kind == argument->type.kind && type.bits == argument->type.bits;
	return type.kind == argument->type.kind ||
	       (argument->argument.is_constant && argument->argument.constant >= 0 &&
		(type.kind == SCALAR_UNSIGNED ||
		 !(argument->argument.constant >> (type.bits - 1))));
}

bool usdt_probe_type(const struct usdt_probe *probe, const char *name, struct scalar_type *type,
		     struct error *err)
{
	const struct usdt_argument *model = NULL;
	size_t index = index_of(name), count = probe->argument_count;
	struct argument ignored;
	uint8_t bits = 0;

	if (index >= count)
		return error_set(err, "the USDT probe has no argument '%s'; it has %s%s", name,
				 count > 1 ? "arg0 to " : "",
				 count ? argument_names[count - 1] : "none");
	for (size_t i = 0; i < probe->site_count; i++) {
		const struct usdt_argument *argument = &probe->sites[i].arguments[index];

		if (!argument->operand || argument->why_unreadable)
			continue;
		if (!model || (model->argument.is_constant && !argument->argument.is_constant))
			model = argument;
		bits = max_u64(bits, argument->type.bits);
	}
	if (!model)
		return usdt_site_locate(probe->sites, name, &ignored, err);
	*type = (struct scalar_type){ .kind = model->type.kind, .bits = bits };
	for (size_t i = 0; i < probe->site_count; i++) {
		const struct usdt_argument *argument = &probe->sites[i].arguments[index];

		if (argument->operand && !argument->why_unreadable && !holds(*type, argument))
			return error_set(err, "its sites disagree on the type of %s: %s and %s",
					 name, model->operand, argument->operand);
	}
	return true;
}

bool usdt_site_locate(const struct usdt_site *site, const char *name, struct argument *argument,
		      struct error *err)
{
	const struct usdt_argument *found = &site->arguments[index_of(name)];

	if (!found->operand)
		return error_set(err, "the site at 0x%" PRIx64 " has no %s", site->vaddr, name);
	if (found->why_unreadable)
		return error_set(err, "%s is %.80s at 0x%" PRIx64 ", and %s", name, found->operand,
				 site->vaddr, found->why_unreadable);
	*argument = found->argument;
	return true;
}
