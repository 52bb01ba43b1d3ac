/* What a long recording holds in memory has a cap. */
#include "tests/unit/memory_trace.h"
#include "tests/unit/random_rows.h"
#include "tracer/assemble/osd/peers.h"

#define HELD_BYTES 200000

static void test_answers_to_requests_that_never_end(void **state)
{
	struct osd_fields answer = {
		.at = { [F_TYPE] = value_uint(MESSAGE_REPLICA_REPLY), [F_SENDER] = value_int(1) }
	};
	RELEASED_BY(peer_tracker_release) struct peer_tracker tracker;
	const struct round_trip_list *list;
	size_t kept = 0;

	(void)state;
	peer_tracker_init(&tracker);
	for (uint64_t i = 0; i < 1000000; i++) {
		answer.at[F_TID] = value_uint(i / 500);
		peers_note_answer(&tracker, 1, &answer, i, i);
	}
	for (uint64_t tid = 0; tid < 2000; tid++) {
		answer.at[F_TID] = value_uint(tid);
		list = peers_find(&tracker, peers_key_of_request(1, &answer));
		kept += list ? list->count : 0;
	}
	assert_in_range(kept, 60000, 65536);
	assert_int_equal(list ? list->count : 0, 500);
}

static void test_a_full_flight_recorder_keeps_its_newest_rows(void **state)
{
	RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
	struct trace_writer *writer = writer_to(&file);
	struct dice dice = { .state = 1 };
	uint64_t now_us = EXAMPLE_TIME_US, last_us = 0;
	struct error err;
	SCOPED(trace_writer) holder = trace_writer_open_held(&err);
	SCOPED(trace_reader) reader = NULL;
	bool fits = true;

	(void)state;
	for (int second = 0; second < 200; second++) {
		for (int i = 0; i < 10; i++) {
			struct row row = random_row(&dice, ++now_us);

			write_row(holder, &row);
		}
		flush_at(holder, now_us);
		fits &= trace_writer_forget(holder, now_us, UINT64_MAX, HELD_BYTES);
	}
	arena_release(&dice.arena);
	trace_writer_continue(writer, holder);
	assert_false(fits);
	assert_in_range(trace_writer_bytes(writer), HELD_BYTES / 2, HELD_BYTES + 4096);
	finish_at(writer, now_us);
	reader = reader_of(&file, (struct trace_read_options){ 0 });
	for (const struct row *row; (row = read_row(reader));)
		last_us = row_time_us(row);
	assert_int_equal(last_us, now_us);
	assert_true(read_completely(reader));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_answers_to_requests_that_never_end),
		cmocka_unit_test(test_a_full_flight_recorder_keeps_its_newest_rows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
