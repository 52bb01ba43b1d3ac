#include "symgen/dwarf/code/convention.h"

#include "schema/base/scoped.h"
#include "symgen/dwarf/types/layout.h"
#include "symgen/dwarf/types/type.h"

#define FLOAT_REGISTERS 8
#define SLOT_BYTES 8
#define MAX_SLOTS_IN_REGISTERS 2

static const struct convention {
	uint16_t elf_machine;
	const char *stack_pointer;
	int return_address_bytes;   /* on the stack */
	bool result_takes_register; /* a large result's address is the first argument */
	bool copies_to_stack;	    /* a large struct is copied, not passed by address */
	size_t register_count;
	const char *registers[8];
} conventions[] = {
	{ EM_X86_64, "rsp", 8, true, true, 6, { "rdi", "rsi", "rdx", "rcx", "r8", "r9" } },
	{ EM_AARCH64,
	  "sp",
	  0,
	  false,
	  false,
	  8,
	  { "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7" } },
};

/* The registers and stack slots that the earlier parameters have used. */
struct register_allocation {
	const struct architecture *architecture;
	size_t registers, floats, stack_slots;
};

enum passing {
	PASSED_AS_INTEGER,
	PASSED_AS_FLOAT,
	PASSED_BY_ADDRESS,
	PASSED_ON_STACK,
	PASSED_OTHERWISE,
};

static const struct convention *convention_of(const struct architecture *architecture)
{
	const struct convention *convention = conventions;

	while (convention->elf_machine != architecture->elf_machine)
		convention++;
	return convention;
}

struct location_term convention_call_frame(const struct architecture *architecture)
{
	const struct convention *convention = convention_of(architecture);

	return (struct location_term){ .base = register_by_name(architecture,
								convention->stack_pointer),
				       .offsets = { convention->return_address_bytes } };
}

bool convention_allows(const struct architecture *architecture, const struct storage *storage)
{
	const struct convention *convention = convention_of(architecture);
	const struct location_term *term = &storage->term;

	if (!term->base || term->base == register_program_counter(architecture))
		return true;
	if (!strcmp(term->base->name, convention->stack_pointer))
		return term->offsets[0] >= convention->return_address_bytes;
	for (size_t i = 0; i < convention->register_count; i++) {
		if (!strcmp(term->base->name, convention->registers[i]))
			return true;
	}
	return false;
}

/* The length of PARAMETER's location expression, if that is one fixed frame slot; else 0. */
static size_t frame_slot_operations(Dwarf_Die *parameter, struct expression *slot)
{
	if (!expression_of(parameter, DW_AT_location, slot))
		return 0;
	return slot->count && slot->operations[0].atom == DW_OP_fbreg ? slot->count : 0;
}

static enum passing passing_of(const struct convention *convention, Dwarf_Die *parameter,
			       uint64_t *slots)
{
	Dwarf_Die type = type_of(parameter);
	struct scalar_type scalar;
	RELEASED_BY(expression_release) struct expression slot = { 0 };
	uint64_t size_bytes;

	*slots = 1;
	if (type_scalar(&type, &scalar))
		return scalar.kind == SCALAR_FLOAT ? PASSED_AS_FLOAT : PASSED_AS_INTEGER;
	if (!type_is_record(&type))
		return PASSED_OTHERWISE;
	/* clang has an attribute for this. Unoptimized GCC keeps the address in the frame. */
	if (die_number(&type, DW_AT_calling_convention, 0) == DW_CC_pass_by_reference ||
	    (frame_slot_operations(parameter, &slot) == 2 &&
	     slot.operations[1].atom == DW_OP_deref))
		return PASSED_BY_ADDRESS;
	if (!layout_is_plain(&type) || !type_size(&type, &size_bytes) ||
	    size_bytes > REF_MAX_OFFSET)
		return PASSED_OTHERWISE;
	if (size_bytes > MAX_SLOTS_IN_REGISTERS * SLOT_BYTES && !convention->copies_to_stack)
		return PASSED_BY_ADDRESS;
	*slots = (size_bytes + SLOT_BYTES - 1) / SLOT_BYTES;
	return *slots > MAX_SLOTS_IN_REGISTERS ? PASSED_ON_STACK : PASSED_AS_INTEGER;
}

/* GCC renames a function whose parameters it changes. clang does not, if it is local. */
static bool is_unchanged(struct instance *instance)
{
	RELEASED_BY(die_list_release) struct die_list parameters = { 0 };
	RELEASED_BY(expression_release) struct expression slot = { 0 };

	if (!instance->symbol || strchr(instance->symbol->name, '.') ||
	    die_number(&instance->die, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal)
		return false;
	if (!instance->symbol->is_local || die_is_from_gcc(&instance->die))
		return true;
	die_list_parameters(&instance->die, &parameters);
	for (size_t i = 0; i < parameters.count; i++) {
		if (!frame_slot_operations(&parameters.items[i], &slot))
			return false;
	}
	return true;
}

static bool has_simple_result(Dwarf_Die *function)
{
	Dwarf_Die type = type_of(function);
	struct scalar_type scalar;

	return !type.addr || type_scalar(&type, &scalar);
}

/* Assigns the next parameter its storage. If it is in registers, STORAGE is for the slot WANTED. */
static bool allocate(struct register_allocation *taken, enum passing passing, uint64_t slots,
		     uint64_t wanted, struct storage *storage)
{
	const struct convention *convention = convention_of(taken->architecture);
	size_t left = convention->register_count - taken->registers;

	if (passing == PASSED_AS_FLOAT)
		return ++taken->floats <= FLOAT_REGISTERS;
	if (passing != PASSED_ON_STACK && slots <= left) {
		const char *name =
			convention->registers[taken->registers + (wanted < slots ? wanted : 0)];

		*storage = (struct storage){ .in_memory = passing == PASSED_BY_ADDRESS,
					     .term.base =
						     register_by_name(taken->architecture, name) };
		taken->registers += slots;
		return true;
	}
	*storage = (struct storage){ .in_memory = true,
				     .term = convention_call_frame(taken->architecture) };
	storage->term.offsets[0] += (int64_t)taken->stack_slots * SLOT_BYTES;
	storage->term.loads = passing == PASSED_BY_ADDRESS ? 1 : 0;
	taken->stack_slots += slots;
	/*
	 * If a struct left a register unused, the ABIs differ on whether later parameters get it.
	 */
	return passing == PASSED_ON_STACK || !left;
}

bool convention_locate(const struct architecture *architecture, struct instance *instance,
		       const struct parameter_slice *slice, struct storage *storage)
{
	RELEASED_BY(die_list_release) struct die_list parameters = { 0 };
	const struct convention *convention = convention_of(architecture);
	struct register_allocation taken = { .architecture = architecture };
	Dwarf_Die origin = die_origin(&instance->die);
	uint64_t offset = slice->offset_bytes, slots;

	if (!is_unchanged(instance) ||
	    (convention->result_takes_register && !has_simple_result(&origin)))
		return false;
	die_list_parameters(&origin, &parameters);
	for (size_t i = 0; i < parameters.count; i++) {
		Dwarf_Die *parameter = &parameters.items[i];
		enum passing passing = passing_of(convention, parameter, &slots);

		/* Each variant of a constructor has different hidden parameters. */
		if (passing == PASSED_OTHERWISE || (i && die_flag(parameter, DW_AT_artificial)) ||
		    !allocate(&taken, passing, slots, offset / SLOT_BYTES, storage))
			return false;
		if (!die_is_named(parameter, slice->parameter))
			continue;
		if (instance->is_thunk && i == 0) {
			storage->term.offsets[0] = (int64_t)-instance->base_offset_bytes;
			return instance->base_offset_bytes != 0;
		}
		return passing != PASSED_AS_FLOAT &&
		       storage_advance(storage, storage->in_memory ? offset : offset % SLOT_BYTES,
				       slice->size_bytes);
	}
	return false;
}
