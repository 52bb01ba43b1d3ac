#include "symgen/dwarf/code/location.h"

#include "schema/base/cursor.h"
#include "symgen/elf/code/machine_code.h"

/*
 * Statements that need no instruction share an address, and a variable may change between them.
 * GCC numbers those moments, calling them views.
 */
struct location_view {
	uint64_t vaddr;
	uint64_t view;
};

static bool is_before(struct location_view a, struct location_view b)
{
	return a.vaddr != b.vaddr ? a.vaddr < b.vaddr : a.view < b.view;
}

/* Two views for each entry of the parameter's location list. The cursor fails if there are none. */
static struct cursor views_of(const struct module *module, Dwarf_Die *parameter)
{
	struct cursor views = cursor_over(NULL, 0);
	Dwarf_Attribute attribute;
	Dwarf_Word offset = UINT64_MAX;
	Dwarf_Half version = 0;
	const Elf_Data *data;

	dwarf_cu_info(parameter->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	data = debug_sections_find(module->sections,
				   version < 5 ? ".debug_loc" : ".debug_loclists");
	if (data && dwarf_attr(parameter, DW_AT_GNU_locviews, &attribute) &&
	    dwarf_formudata(&attribute, &offset) == 0)
		views = cursor_over(data->d_buf, data->d_size);
	if (!cursor_bytes(&views, offset) && dwarf_hasattr(parameter, DW_AT_GNU_locviews))
		die_note_damage(parameter, "the location views of");
	return views;
}

/* Advances LIST to the parameter's location that is valid at the address and view in ENTRY. */
static bool describe_at(const struct module *module, struct location_view entry,
			Dwarf_Die *parameter, struct location_list *list)
{
	struct cursor views = views_of(module, parameter);

	location_list_open(list, parameter);
	while (location_list_next(list)) {
		struct location_view start = { list->start_vaddr, cursor_varint(&views) };
		struct location_view end = { list->end_vaddr, cursor_varint(&views) };

		/*
		 * Without views, only an empty range shows a change before the first instruction.
		 */
		if (views.failed && start.vaddr == end.vaddr)
			end.view = UINT64_MAX;
		if (!is_before(entry, start) && is_before(entry, end))
			return true;
	}
	return false;
}

/* A clone's optimized-out parameters get their locations one view after its entry. */
static bool describe(const struct module *module, struct instance *instance, Dwarf_Die *parameter,
		     struct location_list *found)
{
	struct location_view entry = { instance->vaddr, instance->view };

	return describe_at(module, entry, parameter, found) ||
	       (dwarf_hasattr(&instance->die, DW_AT_GNU_entry_view) &&
		describe_at(module, (struct location_view){ entry.vaddr, entry.view + 1 },
			    parameter, found));
}

static bool find_call_frame(const struct module *module, uint64_t vaddr,
			    struct expression_frame *frame)
{
	SCOPED_FREE Dwarf_Frame *state = NULL;
	struct expression rule;
	struct storage storage;

	if (!module->frames || dwarf_cfi_addrframe(module->frames, vaddr, &state) != 0 ||
	    dwarf_frame_cfa(state, &rule.operations, &rule.count) != 0 ||
	    !expression_locate(frame, &rule, 0, 0, &storage))
		return false;
	frame->call_frame = storage.term;
	return true;
}

static struct expression_frame frame_of(const struct module *module, struct instance *instance)
{
	struct expression_frame frame = { .architecture = module->binary->file->architecture,
					  .binary = module->binary,
					  .probe_vaddr = machine_code_probe_vaddr(module->binary,
										  instance->vaddr),
					  .is_at_entry = instance->symbol != NULL };
	RELEASED_BY(expression_release) struct expression rule = { 0 };
	struct storage base;

	frame.call_frame = convention_call_frame(frame.architecture);
	frame.has_call_frame =
		frame.is_at_entry || find_call_frame(module, instance->vaddr, &frame);
	/* A register is the frame's base only after the prologue. */
	if (expression_of(&instance->outer, DW_AT_frame_base, &rule) && rule.count == 1 &&
	    (!frame.is_at_entry || rule.operations[0].atom == DW_OP_call_frame_cfa) &&
	    expression_locate(&frame, &rule, 0, 0, &base)) {
		frame.has_base = true;
		frame.base = base.term;
	}
	return frame;
}

/* Whether STORAGE is valid at entry. A whole-function location may be set only by the prologue. */
static bool holds_yet(const struct expression_frame *frame, struct instance *instance,
		      const struct location_list *description, const struct storage *storage)
{
	const struct cpu_register *stack = convention_call_frame(frame->architecture).base;

	/* If the start is unmarked, a register plus an offset may be an already modified value. */
	if (instance->is_unmarked && !storage->in_memory && storage->term.base &&
	    storage->term.base != stack &&
	    storage->term.base != register_program_counter(frame->architecture) &&
	    storage->term.offsets[storage->term.loads])
		return false;
	if (!frame->is_at_entry)
		return !description->is_single ||
		       description->expression.operations[0].atom != DW_OP_fbreg;
	/* clang counts from the stack pointer as it will be after the prologue. */
	if (storage->term.base == stack && !die_is_from_gcc(&instance->die))
		return false;
	return convention_allows(frame->architecture, storage);
}

static bool locate_constant(Dwarf_Die *parameter, const struct parameter_slice *slice,
			    struct storage *storage)
{
	*storage = (struct storage){ 0 };
	return die_constant(parameter, &storage->term.offsets[0]) &&
	       storage_advance(storage, slice->offset_bytes, slice->size_bytes);
}

static bool locate_by_dwarf(const struct module *module, struct instance *instance,
			    Dwarf_Die *parameter, const struct parameter_slice *slice,
			    struct storage *storage, bool *is_tracked)
{
	RELEASED_BY(location_list_release) struct location_list description = { 0 };
	struct expression_frame frame = frame_of(module, instance);

	if (!parameter)
		return false;
	if (!describe(module, instance, parameter, &description))
		return locate_constant(parameter, slice, storage);
	/* A list shows that the compiler has tracked it instruction by instruction. */
	*is_tracked = !description.is_single;
	return expression_locate(&frame, &description.expression, slice->offset_bytes,
				 slice->size_bytes, storage) &&
	       holds_yet(&frame, instance, &description, storage);
}

static bool to_argument(const struct storage *storage, unsigned size_bytes,
			struct argument *argument)
{
	const struct location_term *term = &storage->term;
	bool reads = storage->in_memory && size_bytes;
	bool adds = !reads && term->offsets[term->loads];
	struct ref *ref = &argument->location;

	if ((!size_bytes && !storage->in_memory) || (adds && term->base && storage->skip_bytes))
		return false;
	argument->is_constant = !term->base;
	if (argument->is_constant) {
		argument->constant = term->offsets[0] >> (8 * storage->skip_bytes);
		return true;
	}
	*ref = (struct ref){
		.type = { SCALAR_UNSIGNED, 8 * (size_bytes ?: 8), 8 * storage->skip_bytes },
		.base = term->base->name,
		.offset_count = term->loads + (reads || adds ? 1 : 0),
	};
	if (adds)
		ref->type = (struct scalar_type){ .kind = SCALAR_ADDRESS, .bits = 64 };
	for (size_t i = 0; i < ref->offset_count; i++) {
		if (term->offsets[i] < -REF_MAX_OFFSET || term->offsets[i] > REF_MAX_OFFSET)
			return false;
		ref->offsets[i] = (int32_t)term->offsets[i];
	}
	return true;
}

/*
 * With clang, callers omit a parameter that the function ignores or overwrites, even if the
 * function keeps its name. Such a parameter has no location, or the constant that is assigned to it
 * later.
 */
static bool may_not_be_passed(struct instance *instance, Dwarf_Die *parameter)
{
	RELEASED_BY(location_list_release) struct location_list list = { 0 };

	if (!instance->symbol || !instance_is_optimized_by_clang(&instance->die))
		return false;
	return !parameter || !location_list_open(&list, parameter) || !location_list_next(&list) ||
	       !list.expression.count || expression_is_constant(&list.expression);
}

/* The calling convention is more reliable than a single location for the whole function. */
bool location_find(const struct module *module, struct instance *instance,
		   const struct parameter_slice *slice, struct argument *argument)
{
	RELEASED_BY(die_list_release) struct die_list parameters = { 0 };
	struct storage described, conventional;
	bool is_tracked = false, is_described;
	Dwarf_Die *parameter;

	die_list_parameters(&instance->die, &parameters);
	parameter = die_list_find_named(&parameters, slice->parameter);
	is_described = !instance->is_thunk &&
		       locate_by_dwarf(module, instance, parameter, slice, &described, &is_tracked);
	if (may_not_be_passed(instance, parameter))
		return false;
	if (!(is_described && is_tracked) &&
	    convention_locate(module->binary->file->architecture, instance, slice, &conventional))
		return to_argument(&conventional, slice->size_bytes, argument);
	return is_described && to_argument(&described, slice->size_bytes, argument);
}
