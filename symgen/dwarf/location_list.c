#include "symgen/dwarf/location_list.h"

#include <stdlib.h>

#include "schema/base/memory.h"

/* From GCC's -gvariable-location-views=incompat5. Older versions of dwarf.h lack the name. */
#define ENTRY_VIEW_PAIR 0x09

/*
 * A letter for each operand: 1, 2, 4 or 8 bytes, an Address, an Offset, an Unsigned or Signed
 * LEB128, or a Block. NULL for an operation that is not known.
 */
static const char *operands_of(uint8_t atom)
{
	switch (atom) {
	case DW_OP_deref:
	case DW_OP_dup ... DW_OP_over:
	case DW_OP_swap ... DW_OP_plus:
	case DW_OP_shl ... DW_OP_xor:
	case DW_OP_eq ... DW_OP_ne:
	case DW_OP_lit0 ... DW_OP_reg31:
	case DW_OP_nop ... DW_OP_push_object_address:
	case DW_OP_form_tls_address ... DW_OP_call_frame_cfa:
	case DW_OP_stack_value:
	case DW_OP_GNU_push_tls_address:
	case DW_OP_GNU_uninit:
		return "";
	case DW_OP_const1u ... DW_OP_const1s:
	case DW_OP_pick:
	case DW_OP_deref_size ... DW_OP_xderef_size:
		return "1";
	case DW_OP_const2u ... DW_OP_const2s:
	case DW_OP_bra:
	case DW_OP_skip:
	case DW_OP_call2:
		return "2";
	case DW_OP_const4u ... DW_OP_const4s:
	case DW_OP_call4:
	case DW_OP_GNU_parameter_ref:
		return "4";
	case DW_OP_const8u ... DW_OP_const8s:
		return "8";
	case DW_OP_addr:
		return "A";
	case DW_OP_call_ref:
	case DW_OP_GNU_variable_value:
		return "O";
	case DW_OP_constu:
	case DW_OP_plus_uconst:
	case DW_OP_regx:
	case DW_OP_piece:
	case DW_OP_addrx ... DW_OP_constx:
	case DW_OP_convert ... DW_OP_reinterpret:
	case DW_OP_GNU_convert:
	case DW_OP_GNU_reinterpret:
	case DW_OP_GNU_addr_index ... DW_OP_GNU_const_index:
		return "U";
	case DW_OP_consts:
	case DW_OP_breg0 ... DW_OP_breg31:
	case DW_OP_fbreg:
		return "S";
	case DW_OP_implicit_value:
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return "B";
	case DW_OP_bregx:
		return "US";
	case DW_OP_bit_piece:
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		return "UU";
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		return "OS";
	case DW_OP_deref_type ... DW_OP_xderef_type:
	case DW_OP_GNU_deref_type:
		return "1U";
	/* Its block's length is one byte, which below 128 is a LEB128 too. */
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		return "UB";
	default:
		return NULL;
	}
}

static uint64_t extend_sign(uint64_t number, size_t bits)
{
	return bits && bits < 64 && (number >> (bits - 1)) ? number | UINT64_MAX << bits : number;
}

static uint64_t read_operand(const struct location_list *list, char kind, struct cursor *bytes)
{
	const uint8_t *start = bytes->next;
	uint64_t number;

	switch (kind) {
	case 'A':
		return cursor_uint(bytes, list->address_bytes);
	case 'O':
		return cursor_uint(bytes,
				   list->version == 2 ? list->address_bytes : list->offset_bytes);
	case 'S':
		number = cursor_varint(bytes);
		return extend_sign(number, 7 * (size_t)(bytes->next - start));
	case 'U':
	case 'B':
		return cursor_varint(bytes);
	default:
		return cursor_uint(bytes, (size_t)(kind - '0'));
	}
}

static void read_operands(const struct location_list *list, const char *kinds, struct cursor *bytes,
			  Dwarf_Op *operation)
{
	uint8_t atom = operation->atom;

	for (size_t i = 0; kinds[i]; i++) {
		uint64_t number = read_operand(list, kinds[i], bytes);

		if (i == 0)
			operation->number = number;
		else
			operation->number2 = number;
		if (kinds[i] == 'B')
			operation->number2 = (uintptr_t)cursor_bytes(bytes, number);
	}
	if (atom == DW_OP_const1s || atom == DW_OP_const2s || atom == DW_OP_const4s)
		operation->number = extend_sign(operation->number, 8 * (size_t)(kinds[0] - '0'));
}

/*
 * GCC adds DW_OP_GNU_uninit where its analysis saw a variable used, but not set. The location is as
 * good as any other, and a parameter is always set, so the mark is dropped.
 */
static bool decode(struct location_list *list, struct cursor bytes)
{
	struct expression *expression = &list->expression;

	expression->count = 0;
	while (cursor_left(&bytes)) {
		Dwarf_Op operation = { .atom = (uint8_t)cursor_uint(&bytes, 1) };
		const char *kinds = operands_of(operation.atom);

		read_operands(list, kinds ?: "", &bytes, &operation);
		if (operation.atom != DW_OP_GNU_uninit)
			*APPEND(expression->operations, expression->count) = operation;
		if (!kinds)
			break;
	}
	return !bytes.failed;
}

static struct cursor section_from(struct location_list *list, const char *name, uint64_t offset)
{
	const Elf_Data *data = debug_sections_find(die_sections(&list->die), name);
	struct cursor bytes = cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);

	cursor_bytes(&bytes, offset);
	return bytes;
}

/* Reads item INDEX of the table that the unit's attribute BASE points to, or fails the list. */
static uint64_t table_item(struct location_list *list, const char *section, unsigned base,
			   uint64_t index, size_t item_bytes)
{
	Dwarf_Die unit = die_unit(&list->die);
	struct cursor table = section_from(list, section, die_number(&unit, base, UINT64_MAX));
	uint64_t item;

	cursor_bytes(&table, min_u64(index, UINT32_MAX) * item_bytes);
	item = cursor_uint(&table, item_bytes);
	if (table.failed)
		cursor_fail(&list->bytes);
	return item;
}

static bool end_by_damage(struct location_list *list)
{
	die_note_damage(&list->die, "the location of");
	cursor_fail(&list->bytes);
	return false;
}

static bool find_list(struct location_list *list, Dwarf_Attribute *attribute, Dwarf_Die *unit)
{
	Dwarf_Word offset;

	if (dwarf_formudata(attribute, &offset) != 0)
		return false;
	if (dwarf_whatform(attribute) == DW_FORM_loclistx)
		offset = table_item(list, ".debug_loclists", DW_AT_loclists_base, offset,
				    list->offset_bytes) +
			 die_number(unit, DW_AT_loclists_base, 0);
	if (list->bytes.failed ||
	    (dwarf_hasattr(unit, DW_AT_low_pc) && dwarf_lowpc(unit, &list->base_vaddr) != 0))
		return false;
	list->bytes =
		section_from(list, list->version < 5 ? ".debug_loc" : ".debug_loclists", offset);
	return !list->bytes.failed;
}

static bool open_attribute(struct location_list *list, Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;
	Dwarf_Die unit;

	*list = (struct location_list){ .die = *die,
					.expression.operations = list->expression.operations,
					.end_vaddr = UINT64_MAX,
					.bytes = cursor_over(NULL, 0) };
	if (!dwarf_attr(die, name, &attribute)) {
		cursor_fail(&list->bytes);
		return false;
	}
	if (dwarf_cu_info(die->cu, &list->version, NULL, &unit, NULL, NULL, &list->address_bytes,
			  &list->offset_bytes) != 0 ||
	    list->address_bytes > sizeof(uint64_t))
		return end_by_damage(list);
	list->is_single = dwarf_formblock(&attribute, &block) == 0;
	if (list->is_single)
		list->bytes = cursor_over(block.data, block.length);
	return list->is_single || find_list(list, &attribute, &unit) || end_by_damage(list);
}

bool location_list_open(struct location_list *list, Dwarf_Die *die)
{
	return open_attribute(list, die, DW_AT_location);
}

static uint64_t read_address(struct location_list *list, bool is_indexed)
{
	if (!is_indexed)
		return cursor_uint(&list->bytes, list->address_bytes);
	return table_item(list, ".debug_addr", DW_AT_addr_base, cursor_varint(&list->bytes),
			  list->address_bytes);
}

/* These two read up to the next expression, and are false at the end of the list. */
static bool read_range_before_dwarf_5(struct location_list *list)
{
	while (true) {
		uint64_t start = read_address(list, false), end = read_address(list, false);

		if (extend_sign(start, 8 * (size_t)list->address_bytes) != UINT64_MAX) {
			list->start_vaddr = list->base_vaddr + start;
			list->end_vaddr = list->base_vaddr + end;
			return start || end;
		}
		list->base_vaddr = end;
	}
}

static bool read_range(struct location_list *list)
{
	struct cursor *bytes = &list->bytes;

	for (uint64_t kind; (kind = cursor_uint(bytes, 1)) != DW_LLE_end_of_list;) {
		bool is_indexed = kind <= DW_LLE_startx_length;

		switch (kind) {
		case DW_LLE_base_address:
		case DW_LLE_base_addressx:
			list->base_vaddr = read_address(list, is_indexed);
			break;
		case DW_LLE_offset_pair:
			list->start_vaddr = list->base_vaddr + cursor_varint(bytes);
			list->end_vaddr = list->base_vaddr + cursor_varint(bytes);
			return true;
		case DW_LLE_start_end:
		case DW_LLE_startx_endx:
			list->start_vaddr = read_address(list, is_indexed);
			list->end_vaddr = read_address(list, is_indexed);
			return true;
		case DW_LLE_start_length:
		case DW_LLE_startx_length:
			list->start_vaddr = read_address(list, is_indexed);
			list->end_vaddr = list->start_vaddr + cursor_varint(bytes);
			return true;
		case DW_LLE_default_location: /* skipped, since it has no address range */
			cursor_bytes(bytes, cursor_varint(bytes));
			break;
		case ENTRY_VIEW_PAIR:
			cursor_varint(bytes);
			cursor_varint(bytes);
			break;
		default:
			cursor_fail(bytes);
		}
	}
	return false;
}

bool location_list_next(struct location_list *list)
{
	struct cursor *bytes = &list->bytes;
	uint64_t length = 0;
	const void *expression;
	bool has_entry = true;

	if (bytes->failed)
		return false;
	if (list->is_single)
		length = cursor_left(bytes);
	else if (list->version < 5 && (has_entry = read_range_before_dwarf_5(list)))
		length = cursor_uint(bytes, 2);
	else if (list->version >= 5 && (has_entry = read_range(list)))
		length = cursor_varint(bytes);
	expression = cursor_bytes(bytes, length);
	if (bytes->failed || !decode(list, cursor_over(expression, length)))
		return end_by_damage(list);
	if (list->is_single || !has_entry)
		cursor_fail(bytes);
	return has_entry;
}

void location_list_release(struct location_list *list)
{
	expression_release(&list->expression);
}

void expression_release(struct expression *expression)
{
	free(expression->operations);
	*expression = (struct expression){ 0 };
}

bool expression_of(Dwarf_Die *die, unsigned attribute, struct expression *expression)
{
	struct location_list list = { .expression = *expression };
	bool is_single = open_attribute(&list, die, attribute) && list.is_single &&
			 location_list_next(&list);

	*expression = list.expression;
	return is_single;
}
