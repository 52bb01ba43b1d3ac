#include "symgen/dwarf/code/thunks.h"

#include "schema/base/scoped.h"
#include "symgen/elf/code/machine_code.h"

/* Room for a landing pad, an adjustment and a jump. */
#define MAX_PLAIN_THUNK_BYTES 32

/* "_ZThn16_N..." subtracts 16 from `this`. "_ZTv0_n24_N..." finds the amount in the object. */
static const char *parse_thunk(const char *symbol, struct instance *thunk)
{
	const char *end;

	if (strncmp(symbol, "_ZThn", 5) != 0 && strncmp(symbol, "_ZTv", 4) != 0)
		return NULL;
	end = strchr(symbol + 4, '_');
	if (symbol[3] == 'h')
		thunk->base_offset_bytes = strtoul(symbol + 5, NULL, 10);
	else if (end)
		end = strchr(end + 1, '_');
	return end ? end + 1 : NULL;
}

/* The instance that runs when ENCODING, a mangled name without its "_Z", is called. */
static const struct instance *instance_of(const struct instance_list *list, const char *encoding)
{
	size_t length = strlen(encoding);
	/* Destructors differ only in their last letters, and each runs the one that is probed. */
	bool is_destructor =
		length > 4 && encoding[length - 4] == 'D' && !strcmp(encoding + length - 2, "Ev");

	for (size_t i = 0; i < list->count; i++) {
		const struct instance *instance = &list->items[i];
		const char *name = instance->symbol ? instance->symbol->name : "";

		if (!strncmp(name, "_Z", 2) && strlen(name + 2) == length &&
		    !strncmp(name + 2, encoding, is_destructor ? length - 3 : length))
			return instance;
	}
	return NULL;
}

static bool add_thunk(const struct module *module, const struct symbol *symbol,
		      struct instance_list *list, struct error *err)
{
	struct instance thunk = { .vaddr = symbol->vaddr, .symbol = symbol, .is_thunk = true };
	const char *encoding = parse_thunk(symbol->name, &thunk);
	const struct instance *function = encoding ? instance_of(list, encoding) : NULL;
	SCOPED_FREE char *target_name = NULL;
	const struct symbol *target;
	bool branches;

	if (!function || instance_list_any_within(list, symbol->vaddr, symbol->size_bytes))
		return true;
	target_name = memory_printf("_Z%s", encoding);
	target = symbol_table_named(&module->symbols, target_name) ?: function->symbol;
	branches = machine_code_branches_to(module->binary, symbol->vaddr,
					    symbol->vaddr + symbol->size_bytes, target->vaddr);
	/* If clang had inlined the function here, the debug data would say so. */
	if (branches && (symbol->size_bytes <= MAX_PLAIN_THUNK_BYTES ||
			 !die_is_from_gcc((Dwarf_Die *)&function->die)))
		return true;
	if (branches || target->vaddr != function->vaddr)
		return error_set(err, "cannot tell whether its thunk %s calls it or has it inlined",
				 symbol->name);
	thunk.die = thunk.outer = function->die;
	*APPEND(list->items, list->count) = thunk;
	return true;
}

static bool branches_to(const struct module *module, Dwarf_Die *die, uint64_t vaddr)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = die_ranges(die, next, &base, &start, &end)) > 0;) {
		if (machine_code_branches_to(module->binary, start, end, vaddr))
			return true;
	}
	return false;
}

void thunks_remove_forms(const struct module *module, struct instance_list *list)
{
	uint64_t body_vaddr = 0;
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		const char *name = list->items[i].symbol ? list->items[i].symbol->name : "";

		if (dwarf_hasattr_integrate(&list->items[i].die, DW_AT_object_pointer) &&
		    (strstr(name, "C4E") || strstr(name, "D4E")))
			body_vaddr = list->items[i].vaddr;
	}
	for (size_t i = 0; i < list->count; i++) {
		struct instance *instance = &list->items[i];

		if (!body_vaddr || instance->vaddr == body_vaddr ||
		    !branches_to(module, &instance->die, body_vaddr))
			list->items[kept++] = *instance;
	}
	list->count = kept;
}

bool thunks_add(const struct module *module, struct instance_list *list, struct error *err)
{
	for (size_t i = 0; i < module->symbols.count; i++) {
		if (!add_thunk(module, &module->symbols.items[i], list, err))
			return false;
	}
	return true;
}
