#include "schema/ceph/transaction_ops.h"

#include <endian.h>
#include <stdlib.h>

#include "schema/base/memory.h"

/* Every encoded op has the same size, with its offset and length at fixed positions. */
#define ENCODED_BYTES 72
#define OFFSET_AT 12
#define LENGTH_AT 20

static const struct {
	const char *name;
	bool has_extent;
} kinds[] = {
	[0] = { "nop", false },
	[7] = { "create", false },
	[8] = { "coll_move", false },
	[9] = { "touch", false },
	[10] = { "write", true },
	[11] = { "zero", true },
	[12] = { "truncate", false },
	[13] = { "remove", false },
	[14] = { "setattr", false },
	[15] = { "setattrs", false },
	[16] = { "rmattr", false },
	[17] = { "clone", false },
	[18] = { "clonerange", true },
	[20] = { "mkcoll", false },
	[21] = { "rmcoll", false },
	[22] = { "coll_add", false },
	[23] = { "coll_remove", false },
	[28] = { "rmattrs", false },
	[30] = { "clonerange2", true },
	[31] = { "omap_clear", false },
	[32] = { "omap_setkeys", false },
	[33] = { "omap_rmkeys", false },
	[34] = { "omap_setheader", false },
	[35] = { "split_collection", false },
	[36] = { "split_collection2", false },
	[37] = { "omap_rmkeyrange", false },
	[38] = { "coll_move_rename", false },
	[39] = { "setallochint", false },
	[40] = { "coll_hint", false },
	[41] = { "try_rename", false },
	[42] = { "coll_set_bits", false },
	[43] = { "merge_collection", false },
};

bool transaction_op_name_exists(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (kinds[i].name && !strcmp(kinds[i].name, name))
			return true;
	}
	return false;
}

static uint64_t word_at(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return le64toh(word);
}

static void decode_op(const uint8_t *bytes, struct value *op)
{
	uint32_t code = (uint32_t)word_at(bytes);
	bool is_known = code < ARRAY_SIZE(kinds) && kinds[code].name;

	op[OP_NAME] = value_string(is_known ? kinds[code].name : NULL);
	op[OP_OFFSET] = op[OP_LENGTH] = op[OP_CLASS] = op[OP_METHOD] = ABSENT_VALUE;
	if (is_known && kinds[code].has_extent) {
		op[OP_OFFSET] = value_uint(word_at(bytes + OFFSET_AT));
		op[OP_LENGTH] = value_uint(word_at(bytes + LENGTH_AT));
	}
}

void transaction_ops_decode(struct transaction_ops *ops, const struct value *pieces)
{
	uint8_t bytes[TRANSACTION_MAX_OPS * ENCODED_BYTES];
	bool is_complete = true;
	size_t length = 0, count;
	struct value *items;

	transaction_ops_release(ops);
	if (!value_present(pieces))
		return;
	for (size_t i = 0; is_complete && i < pieces->length; i++) {
		const struct value *piece = &pieces->items[i];
		size_t taken = min_u64(piece->length, sizeof(bytes) - length);

		is_complete = piece->state == VALUE_KNOWN && taken == piece->length;
		if (!value_present(piece) || !taken)
			continue;
		memcpy(bytes + length, piece->text, taken);
		length += taken;
	}
	is_complete = is_complete && pieces->state == VALUE_KNOWN;
	count = length / ENCODED_BYTES;
	if (is_complete ? length % ENCODED_BYTES : !count)
		return;
	items = memory_resize(NULL, count * OP_MEMBER_COUNT + 1, sizeof(*items));
	for (size_t i = 0; i < count; i++)
		decode_op(bytes + i * ENCODED_BYTES, items + i * OP_MEMBER_COUNT);
	ops->list = value_list(items, count);
	if (!is_complete)
		ops->list.state = VALUE_CUT;
}

void transaction_ops_release(struct transaction_ops *ops)
{
	free((void *)ops->list.items);
	ops->list = UNKNOWN_VALUE;
}
