#include "symgen/dwarf/expression.h"

#include "schema/base/cursor.h"

/* The stack is one term deep, which is all that a profile can hold. */
struct expression_machine {
	const struct expression_frame *frame;
	bool has_term;
	struct storage result;
};

static bool push(struct expression_machine *machine, struct location_term term)
{
	if (machine->has_term)
		return false;
	machine->has_term = true;
	machine->result.term = term;
	return true;
}

static bool add(struct expression_machine *machine, uint64_t number)
{
	int64_t *last = &machine->result.term.offsets[machine->result.term.loads];

	*last = (int64_t)((uint64_t)*last + number);
	return machine->has_term;
}

static bool push_constant(struct expression_machine *machine, uint64_t number)
{
	return push(machine, (struct location_term){ 0 }) && add(machine, number);
}

/* Only a general register. The program counter's number stands for the return address. */
static bool push_register(struct expression_machine *machine, uint64_t number)
{
	const struct architecture *architecture = machine->frame->architecture;
	const struct cpu_register *base = register_by_dwarf_number(architecture, number);

	return base && base != register_program_counter(architecture) &&
	       push(machine, (struct location_term){ .base = base });
}

/*
 * Wherever the file is loaded, VADDR keeps its distance from the probe. A variable is refused: the
 * dynamic linker may have put another file's copy in its place.
 */
static bool push_address(struct expression_machine *machine, uint64_t vaddr)
{
	const struct expression_frame *frame = machine->frame;
	const struct cpu_register *base = register_program_counter(frame->architecture);

	return binary_is_read_only(frame->binary, vaddr) &&
	       push(machine, (struct location_term){ .base = base }) &&
	       add(machine, vaddr - frame->probe_vaddr);
}

static bool register_operand(const Dwarf_Op *operation, uint64_t *number)
{
	*number = operation->atom == DW_OP_regx ? operation->number
						: (uint64_t)operation->atom - DW_OP_reg0;
	return operation->atom == DW_OP_regx || *number < 32;
}

static struct cursor block_of(const Dwarf_Op *operation)
{
	return cursor_over((const void *)(uintptr_t)operation->number2, operation->number);
}

/* Supports only the entry value of a register. */
static bool push_entry_value(struct expression_machine *machine, const Dwarf_Op *operation)
{
	struct cursor bytes = block_of(operation);
	Dwarf_Op inner = { .atom = (uint8_t)cursor_uint(&bytes, 1) };
	uint64_t number;

	if (inner.atom == DW_OP_regx)
		inner.number = cursor_varint(&bytes);
	return machine->frame->is_at_entry && !bytes.failed && !cursor_left(&bytes) &&
	       register_operand(&inner, &number) && push_register(machine, number);
}

static bool push_implicit_value(struct expression_machine *machine, const Dwarf_Op *operation)
{
	struct cursor bytes = block_of(operation);

	return operation->number <= sizeof(uint64_t) &&
	       push_constant(machine, cursor_uint(&bytes, operation->number));
}

static bool load(struct expression_machine *machine)
{
	struct location_term *term = &machine->result.term;

	return machine->has_term && term->base && ++term->loads < REF_MAX_OFFSETS;
}

static bool step(struct expression_machine *machine, const Dwarf_Op *operation)
{
	const struct expression_frame *frame = machine->frame;
	unsigned atom = operation->atom;
	uint64_t number;

	if (register_operand(operation, &number)) {
		machine->result.in_memory = false;
		return push_register(machine, number);
	}
	switch (atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push_constant(machine, atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push_constant(machine, operation->number);
	case DW_OP_addr:
		return push_address(machine, operation->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, atom - DW_OP_breg0) &&
		       add(machine, operation->number);
	case DW_OP_bregx:
		return push_register(machine, operation->number) &&
		       add(machine, operation->number2);
	case DW_OP_fbreg:
		return frame->has_base && push(machine, frame->base) &&
		       add(machine, operation->number);
	case DW_OP_call_frame_cfa:
		return frame->has_call_frame && push(machine, frame->call_frame);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return push_entry_value(machine, operation);
	case DW_OP_plus_uconst:
		return add(machine, operation->number);
	case DW_OP_deref:
		return load(machine);
	case DW_OP_stack_value:
		machine->result.in_memory = false;
		return machine->has_term;
	case DW_OP_implicit_value:
		machine->result.in_memory = false;
		return push_implicit_value(machine, operation);
	default:
		return false;
	}
}

bool storage_advance(struct storage *storage, uint64_t offset_bytes, unsigned size_bytes)
{
	int64_t *last = &storage->term.offsets[storage->term.loads];

	if (storage->in_memory) {
		*last = (int64_t)((uint64_t)*last + offset_bytes);
		return storage->term.base != NULL;
	}
	storage->skip_bytes = offset_bytes;
	return offset_bytes < sizeof(uint64_t) && offset_bytes + size_bytes <= sizeof(uint64_t);
}

static bool evaluate(const struct expression_frame *frame, const Dwarf_Op *operations, size_t count,
		     struct storage *storage)
{
	struct expression_machine machine = { .frame = frame, .result.in_memory = true };

	for (size_t i = 0; i < count; i++) {
		if (!step(&machine, &operations[i]))
			return false;
	}
	*storage = machine.result;
	return machine.has_term;
}

bool expression_locate(const struct expression_frame *frame, const struct expression *expression,
		       uint64_t offset_bytes, unsigned size_bytes, struct storage *storage)
{
	const Dwarf_Op *operations = expression->operations;
	size_t first = 0, count = expression->count;

	/* Each piece is the operations that locate it, then its size. */
	for (size_t i = 0; i < count; i++) {
		uint64_t piece_bytes = operations[i].number;

		if (operations[i].atom == DW_OP_bit_piece)
			return false;
		if (operations[i].atom != DW_OP_piece)
			continue;
		if (offset_bytes < piece_bytes) {
			if (!size_bytes || offset_bytes + size_bytes > piece_bytes)
				return false;
			count = i;
			break;
		}
		offset_bytes -= piece_bytes;
		first = i + 1;
	}
	return first < count && evaluate(frame, operations + first, count - first, storage) &&
	       storage_advance(storage, offset_bytes, size_bytes);
}

bool expression_is_constant(const struct expression *expression)
{
	unsigned first = expression->count ? expression->operations[0].atom : 0;

	return (first >= DW_OP_const1u && first <= DW_OP_consts) ||
	       (first >= DW_OP_lit0 && first <= DW_OP_lit31);
}
