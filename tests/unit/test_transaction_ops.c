/* A transaction's ops, from a buffer list that may be split anywhere and cut short. */
#include "schema/base/scoped.h"
#include "schema/ceph/transaction_ops.h"
#include "tests/unit/assert_value.h"

#define OP_BYTES ((size_t)72)
#define MEMBER(index, member) (ops.list.items[(index)*OP_MEMBER_COUNT + OP_##member])
#define OPS RELEASED_BY(transaction_ops_release) struct transaction_ops

/* setattrs; a write of 0x1000 bytes at 0x100000002; one that no release has. */
static const char encoded[40 * OP_BYTES] = {
	[0] = 15,
	[OP_BYTES] = 10,
	[OP_BYTES + 12] = 2,
	[OP_BYTES + 16] = 1,
	[OP_BYTES + 21] = 0x10,
	[2 * OP_BYTES] = 99,
};

static void decode(struct transaction_ops *ops, struct value first, struct value second,
		   enum value_state state)
{
	const struct value pieces[] = { first, second };
	struct value list = value_list(pieces, 2);

	list.state = state;
	transaction_ops_decode(ops, &list);
}

static struct value piece(size_t from, size_t to)
{
	return value_text(encoded + from, to - from);
}

static void test_a_split_may_be_anywhere(void **state)
{
	OPS ops = { 0 };

	(void)state;
	for (size_t split = 0; split <= 3 * OP_BYTES; split++) {
		decode(&ops, piece(0, split), piece(split, 3 * OP_BYTES), VALUE_KNOWN);
		assert_items(ops.list, KNOWN, 3);
		assert_bytes(MEMBER(0, NAME), KNOWN, "setattrs");
		assert_state(MEMBER(0, LENGTH), ABSENT);
		assert_bytes(MEMBER(1, NAME), KNOWN, "write");
		assert_number(MEMBER(1, OFFSET), 0x100000002);
		assert_number(MEMBER(1, LENGTH), 0x1000);
		assert_state(MEMBER(2, NAME), UNKNOWN);
	}
}

static void test_nothing_after_a_gap_is_decoded(void **state)
{
	struct value cut = piece(0, 100);
	OPS ops = { 0 };

	(void)state;
	cut.state = VALUE_CUT;
	decode(&ops, cut, piece(120, 3 * OP_BYTES), VALUE_KNOWN);
	assert_items(ops.list, CUT, 1);
	decode(&ops, piece(0, 100), UNKNOWN_VALUE, VALUE_KNOWN);
	assert_items(ops.list, CUT, 1);
	decode(&ops, UNKNOWN_VALUE, piece(OP_BYTES, 3 * OP_BYTES), VALUE_KNOWN);
	assert_state(ops.list, UNKNOWN);
	decode(&ops, piece(0, 100), piece(100, 2 * OP_BYTES), VALUE_CUT);
	assert_items(ops.list, CUT, 2);
	transaction_ops_decode(&ops, &UNKNOWN_VALUE);
	assert_state(ops.list, UNKNOWN);
}

static void test_the_length_must_fit_whole_ops(void **state)
{
	OPS ops = { 0 };

	(void)state;
	decode(&ops, piece(0, 0), piece(0, 0), VALUE_KNOWN);
	assert_items(ops.list, KNOWN, 0);
	decode(&ops, piece(0, 100), piece(100, 160), VALUE_KNOWN);
	assert_state(ops.list, UNKNOWN);
	decode(&ops, piece(0, 100), piece(100, TRANSACTION_MAX_OPS * OP_BYTES), VALUE_KNOWN);
	assert_items(ops.list, KNOWN, TRANSACTION_MAX_OPS);
	decode(&ops, piece(0, 100), piece(100, sizeof(encoded)), VALUE_KNOWN);
	assert_items(ops.list, CUT, TRANSACTION_MAX_OPS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_split_may_be_anywhere),
		cmocka_unit_test(test_nothing_after_a_gap_is_decoded),
		cmocka_unit_test(test_the_length_must_fit_whole_ops),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
