/* A loss or a gap touches only the ops that it concerns, and works only on those that it changes.
 */
#include "tests/unit/assert_value.h"
#include "tests/unit/osd_scripts.h"
#include "tracer/assemble/open_ops.h"

#define OPS 300
#define OTHER_PID (RIG_PID + 1)

/* Of the sanitizer. gcc has no header for it. */
void __asan_poison_memory_region(const volatile void *start, size_t bytes);
void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);

/* The sanitizer ends the test if anything reads an op that is hidden. */
static void hide(struct open_op *op)
{
	__asan_poison_memory_region(op, sizeof(*op));
}

static void test_a_loss_does_not_look_at_ops_that_it_leaves_as_they_are(void **state)
{
	RELEASED_BY(open_ops_release)
	struct open_ops table = { .options.open_limit_bytes = 1 << 20 };
	struct hit_loss of_clients = { MS, 9 * MS, .process = RIG_PID,
				       .tables = TABLE_BIT(TABLE_CLIENT_OP) };
	struct hit_loss general = { 2 * MS, 9 * MS, .is_global = true };
	struct open_op *ops[OPS];
	struct error err;

	(void)state;
	for (size_t i = 0; i < OPS; i++) {
		struct hit hit = { .time_ns = 1, .process = i % 3 == 1 ? OTHER_PID : RIG_PID };
		struct row row = { .table = i % 3 == 2 ? TABLE_SPAN : TABLE_CLIENT_OP };

		assert_true(open_ops_add(&table, (struct op_identity){ .key.c = i }, &hit, true,
					 &row, &err));
		ops[i] = table.newest;
	}
	for (size_t i = 0; i < OPS; i++) {
		if (i % 3)
			hide(ops[i]);
	}
	open_ops_note_loss(&table, &of_clients);
	for (size_t i = 0; i < OPS; i++)
		__asan_unpoison_memory_region(ops[i], sizeof(*ops[i]));
	open_ops_note_loss(&table, &general);
	open_ops_note_alive(&table, ops[0], &(struct hit){ .time_ns = 3 * MS });
	for (size_t i = 1; i < OPS; i++)
		hide(ops[i]);
	open_ops_note_loss(&table, &general);
	open_ops_note_loss(&table, &of_clients);
	for (size_t i = 0; i < OPS; i++) {
		__asan_unpoison_memory_region(ops[i], sizeof(*ops[i]));
		assert_int_equal(ops[i]->end_unknown_ns, !i ? 3 * MS : i % 3 ? 2 * MS : MS);
	}
}

/* Plays a write up to its submission, where the test lets something go missing. */
static const struct fake_hit *begin_write(struct fake_osd *osd)
{
	const struct fake_hit *hit = scripts[REPLICATED_WRITE].hits;

	fake_osd_start(osd, DEFAULT_GROUPS);
	for (; hit->at_us < 2500; hit++)
		fake_osd_feed(osd, hit);
	return hit;
}

static bool write_is_whole(struct fake_osd *osd, const struct fake_hit *rest)
{
	fake_osd_play(osd, rest);
	fake_osd_finish(osd, SCRIPT_END_US);
	return !strcmp(fake_osd_text(osd, 0), scripts[REPLICATED_WRITE].row);
}

static void test_a_gap_touches_only_its_own_process_and_source(void **state)
{
	struct fake_osd *osd = *state;
	struct profile *of_osd = osd->rig->profile, of_client = *of_osd;
	const struct {
		const struct profile *profile;
		uint32_t process;
		bool is_touched;
	} gaps[] = {
		{ &of_client, OTHER_PID, false },
		{ &of_client, RIG_PID, false },
		{ of_osd, OTHER_PID, false },
		{ of_osd, RIG_PID, true },
	};
	const struct fake_hit *rest;

	of_client.probes = &(struct probe){ .name = "client.start", .source = "client" };
	of_client.probe_count = 1;
	for (size_t i = 0; i < ARRAY_SIZE(gaps); i++) {
		rest = begin_write(osd);
		assembler_note_gap(osd->rig->assembler, gaps[i].process, gaps[i].profile, 0,
				   FAKE_NS(2500));
		assert_int_equal(write_is_whole(osd, rest), !gaps[i].is_touched);
	}
	rest = begin_write(osd);
	assembler_note_kernel_gap(osd->rig->assembler, TABLE_KERNEL_OP, 0, FAKE_NS(2500));
	assembler_note_loss(osd->rig->assembler, OTHER_PID, 0, FAKE_NS(2500));
	assert_true(write_is_whole(osd, rest));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_loss_does_not_look_at_ops_that_it_leaves_as_they_are),
		fake_osd_test(test_a_gap_touches_only_its_own_process_and_source),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
