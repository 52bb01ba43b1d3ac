/* The decoder follows the plan's steps as the BPF program did, so it reads the blocks in order. */
#include "tracer/capture/plan/hit_decoder.h"

static void decode_scope(struct hit_decoder *decoder, const struct plan_scope *scope,
			 struct value *values);

void hit_decoder_release(struct hit_decoder *decoder)
{
	arena_release(&decoder->values);
}

static bool operand_get(const struct hit_decoder *decoder, const struct plan_operand *operand,
			uint64_t *number)
{
	size_t size = (operand->shift + operand->bits + 7u) / 8;
	const struct decoded_block *block;
	uint64_t word = 0;

	*number = (uint64_t)operand->addend;
	if (operand->block == BLOCK_NONE)
		return true;
	block = &decoder->blocks[operand->block];
	if (!block->bytes || operand->offset + size > block->length)
		return false;
	if (!operand->bits) {
		*number += block->address;
		return true;
	}
	memcpy(&word, block->bytes + operand->offset, size);
	word <<= 64 - operand->shift - operand->bits;
	*number += operand->is_signed ? (uint64_t)((int64_t)word >> (64 - operand->bits))
				      : word >> (64 - operand->bits);
	return true;
}

static const uint8_t *take_bytes_inside(struct hit_decoder *decoder, size_t length)
{
	size_t offset = cursor_uint(&decoder->rest, sizeof(uint16_t)) - sizeof(struct hit_header);
	size_t room = (size_t)(decoder->body_end - decoder->body);

	return offset <= room && length <= room - offset ? decoder->body + offset : NULL;
}

static uint64_t address_of(const struct hit_decoder *decoder, const struct plan_step *step)
{
	uint64_t address, skip;

	if (step->kind == STEP_LIST || !operand_get(decoder, &step->address, &address) ||
	    !operand_get(decoder, &step->skip, &skip))
		return 0;
	return address + skip;
}

/* Takes the block that step NUMBER emitted, and returns its status. */
static unsigned take_block(struct hit_decoder *decoder, uint8_t number)
{
	const void *bytes = cursor_bytes(&decoder->rest, sizeof(struct block_header));
	struct decoded_block *block = &decoder->blocks[number];
	struct block_header header = { 0 };

	block->bytes = NULL;
	block->length = 0;
	if (bytes)
		memcpy(&header, bytes, sizeof(header));
	if (header.step != number) {
		cursor_fail(&decoder->rest);
		return BLOCK_NO_ADDRESS;
	}
	if (decoder->plan->has_address_fields)
		block->address = address_of(decoder, &decoder->plan->steps.steps[number]);
	if ((header.status & ~BLOCK_CUT) == BLOCK_READ)
		block->bytes = cursor_bytes(&decoder->rest, header.length);
	else if ((header.status & ~BLOCK_CUT) == BLOCK_INSIDE)
		block->bytes = take_bytes_inside(decoder, header.length);
	else
		decoder->unreadable_blocks += header.status == BLOCK_UNREADABLE;
	block->length = block->bytes ? header.length : 0;
	return header.status;
}

static struct value decode_scalar(const struct hit_decoder *decoder,
				  const struct plan_field *planned)
{
	struct scalar_type type = planned->field->value.type;
	struct value value = { .state = VALUE_KNOWN };

	if (!operand_get(decoder, &planned->operand, &value.u))
		return UNKNOWN_VALUE;
	if (type.kind == SCALAR_BOOL) {
		value.u = value.u != 0;
	} else if (type.kind == SCALAR_FLOAT && type.bits == 32) {
		float narrow;

		memcpy(&narrow, &value.u, sizeof(narrow));
		value.f = narrow;
	}
	return value;
}

static struct value decode_text(struct hit_decoder *decoder, const struct plan_field *planned)
{
	unsigned status = take_block(decoder, planned->step);
	const struct decoded_block *block = &decoder->blocks[planned->step];
	struct value text = value_text((const char *)block->bytes, block->length);

	if (status & BLOCK_CUT)
		text.state = VALUE_CUT;
	return block->bytes ? text : UNKNOWN_VALUE;
}

static struct value *new_records(struct hit_decoder *decoder, const struct plan_scope *scope,
				 size_t count)
{
	return arena_take(&decoder->values, count * scope->field_count * sizeof(struct value));
}

static struct value decode_array(struct hit_decoder *decoder, const struct plan_field *planned)
{
	unsigned status = take_block(decoder, planned->step);
	const struct decoded_block *array = &decoder->blocks[planned->step];
	size_t stride = planned->field->stride, count = array->length / stride;
	struct value *records, list;

	if (!array->bytes || count > planned->field->max)
		return UNKNOWN_VALUE;
	records = new_records(decoder, &planned->scope, count);
	for (size_t i = 0; i < count; i++) {
		decoder->blocks[planned->item_block] =
			(struct decoded_block){ array->bytes + i * stride, stride,
						array->address + i * stride };
		decode_scope(decoder, &planned->scope, records + i * planned->scope.field_count);
	}
	list = value_list(records, count);
	if (status & BLOCK_CUT)
		list.state = VALUE_CUT;
	return list;
}

static struct value decode_list(struct hit_decoder *decoder, const struct plan_field *planned)
{
	size_t width = planned->scope.field_count, count = 0;
	struct value *records = NULL, list;
	unsigned status;

	while ((status = take_block(decoder, planned->step)) == BLOCK_READ &&
	       count < planned->field->max) {
		if ((count & (count - 1)) == 0) {
			struct value *more =
				new_records(decoder, &planned->scope, count ? 2 * count : 1);

			if (count)
				memcpy(more, records, count * width * sizeof(*more));
			records = more;
		}
		decode_scope(decoder, &planned->scope, records + count++ * width);
	}
	list = value_list(records, count);
	if (status != BLOCK_LIST_END)
		list.state = count ? VALUE_CUT : VALUE_UNKNOWN;
	return list;
}

static struct value decode_case(struct hit_decoder *decoder, const struct plan_field *planned)
{
	uint64_t selector;

	if (!operand_get(decoder, &planned->operand, &selector))
		return UNKNOWN_VALUE;
	for (size_t i = 0; i < planned->field->match_count; i++) {
		struct value *record;

		if ((uint64_t)planned->field->matches[i] != selector)
			continue;
		record = new_records(decoder, &planned->scope, 1);
		decode_scope(decoder, &planned->scope, record);
		return value_list(record, 1);
	}
	return ABSENT_VALUE;
}

static void decode_scope(struct hit_decoder *decoder, const struct plan_scope *scope,
			 struct value *values)
{
	for (uint8_t i = 0; i < scope->step_count; i++)
		take_block(decoder, scope->first_step + i);
	for (size_t i = 0; i < scope->field_count; i++) {
		const struct plan_field *planned = &scope->fields[i];

		values[i] = UNKNOWN_VALUE;
		if (!planned->available)
			continue;
		switch (planned->field->kind) {
		case FIELD_SCALAR:
			values[i] = decode_scalar(decoder, planned);
			break;
		case FIELD_BYTES:
		case FIELD_CSTRING:
			values[i] = decode_text(decoder, planned);
			break;
		case FIELD_ARRAY:
			values[i] = decode_array(decoder, planned);
			break;
		case FIELD_LIST:
			values[i] = decode_list(decoder, planned);
			break;
		case FIELD_CASE:
			values[i] = decode_case(decoder, planned);
			break;
		}
	}
}

const struct value *hit_decode(struct hit_decoder *decoder, const struct plan *plan,
			       const void *body, size_t length)
{
	struct decoded_block *registers = &decoder->blocks[BLOCK_OF_REGISTERS];
	struct value *values;

	arena_reset(&decoder->values);
	decoder->plan = plan;
	decoder->rest = cursor_over(body, length);
	decoder->body = body;
	decoder->body_end = decoder->body + length;
	registers->length =
		sizeof(uint64_t) * (size_t)__builtin_popcountll(plan->steps.register_mask);
	registers->bytes = cursor_bytes(&decoder->rest, registers->length);
	registers->length = registers->bytes ? registers->length : 0;
	values = new_records(decoder, &plan->scope, 1);
	decode_scope(decoder, &plan->scope, values);
	return values;
}
