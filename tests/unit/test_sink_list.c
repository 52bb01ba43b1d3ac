/* The list of sinks: the order of its calls, and what one sink's failure does to the others. */
#include "tracer/record/sink_list.h"

#include <errno.h>

#include "schema/base/memory.h"
#include "tests/unit/assert_text.h"

/* Two sinks, a and b, log each call as a word such as "a.row", and fail at the words given. */
struct sink_script {
	struct sink_options options; /* first, since it is all that a sink is given */
	const char *failing;
	int code;
	struct buffer calls;
	struct sink_list list;
};

struct logging_sink {
	struct sink_script *script;
	char name;
};

static const struct recording_status status;

static bool log_call(const struct logging_sink *sink, const char *call, struct error *err)
{
	SCOPED_FREE char *word = memory_printf("%c.%s", sink->name, call);

	buffer_printf(&sink->script->calls, "%s ", word);
	return !strstr(sink->script->failing, word) ||
	       error_errno(err, sink->script->code, "%s", word);
}

static void *open_named(const struct sink_options *options, char name, struct error *err)
{
	SCOPED_FREE struct logging_sink *sink = NEW(struct logging_sink);

	*sink = (struct logging_sink){ (struct sink_script *)options, name };
	return log_call(sink, "open", err) ? TAKE(sink) : NULL;
}

static void *open_a(const struct sink_options *options, struct sink_needs *needs, struct error *err)
{
	needs->capabilities |= 4;
	return open_named(options, 'a', err);
}

static void *open_b(const struct sink_options *options, struct sink_needs *needs, struct error *err)
{
	needs->standard_output = true;
	return open_named(options, 'b', err);
}

static bool log_start(void *sink, const struct recording_status *given, struct error *err)
{
	assert_ptr_equal(given, &status);
	return log_call(sink, "start", err);
}

static bool log_row(void *sink, const struct row *row, struct error *err)
{
	(void)row;
	return log_call(sink, "row", err);
}

static bool log_tick(void *sink, const struct recording_status *given, struct error *err)
{
	assert_ptr_equal(given, &status);
	return log_call(sink, "tick", err);
}

static bool log_finish(void *sink, const struct recording_status *given, struct error *err)
{
	assert_ptr_equal(given, &status);
	return log_call(sink, "finish", err);
}

static void log_report(const void *sink)
{
	log_call(sink, "report", NULL);
}

static void log_close(void *sink)
{
	log_call(sink, "close", NULL);
	free(sink);
}

#define CALLBACKS                                                                   \
	.start = log_start, .row = log_row, .tick = log_tick, .finish = log_finish, \
	.report = log_report, .close = log_close

static const struct sink_type sink_a = { .tick_every_ns = 20, .open = open_a, CALLBACKS };
static const struct sink_type sink_b = {
	.tick_every_ns = 120, .reader_may_leave = true, .open = open_b, CALLBACKS
};

static void script_release(struct sink_script *script)
{
	sink_list_close(&script->list);
	buffer_release(&script->calls);
}

#define SCRIPT(failing_calls, errno_value)                                    \
	RELEASED_BY(script_release)                                           \
	struct sink_script script = { .options = { { &sink_a, &sink_b }, 2 }, \
				      .failing = (failing_calls),             \
				      .code = (errno_value) };                \
	struct sink_list *list = &script.list;                                \
	struct error err

static void give_row(struct sink_list *list, uint64_t latency_us)
{
	struct row row = { .table = TABLE_CLIENT_OP };
	struct row_sink input = sink_list_input(list);
	struct error err;

	row.values[COLUMN_LATENCY] = value_uint(latency_us);
	assert_true(input.write(input.context, &row, &err));
}

static void open_and_start(struct sink_script *script)
{
	struct error err;

	assert_true(sink_list_open(&script->list, &script->options, &err));
	assert_true(sink_list_start(&script->list, &status, &err));
	assert_string_equal(buffer_string(&script->calls), "a.open b.open a.start b.start ");
	script->calls.length = 0;
}

static void each_call_reaches_the_sinks_in_order(void **state)
{
	SCRIPT("", 0);

	(void)state;
	open_and_start(&script);
	give_row(list, 1);
	assert_true(sink_list_tick(list, &status, &err));
	assert_true(sink_list_finish(list, &status, &err));
	sink_list_report(list, false);
	assert_string_equal(buffer_string(&script.calls),
			    "a.row b.row a.tick b.tick a.finish b.finish a.report b.report ");
	assert_int_equal(list->tick_every_ns, 20);
	assert_int_equal(list->needs.capabilities, 4);
	assert_true(list->needs.standard_output);
}

static void rows_below_the_threshold_reach_the_sinks_too(void **state)
{
	SCRIPT("", 0);

	(void)state;
	script.options.min_latency_us = 1000;
	open_and_start(&script);
	give_row(list, 999);
	give_row(list, 1000);
	assert_true(sink_list_finish(list, &status, &err));
	assert_string_equal(buffer_string(&script.calls),
			    "a.row b.row a.row b.row a.finish b.finish ");
	assert_int_equal(list->seen_rows, 2);
	assert_int_equal(list->selected_rows, 1);
}

static void a_failed_row_fails_the_next_tick_and_no_sink_misses_a_call(void **state)
{
	SCRIPT("a.row", ENOSPC);

	(void)state;
	open_and_start(&script);
	give_row(list, 1);
	assert_false(sink_list_tick(list, &status, &err));
	assert_text_has(err.message, "a.row");
	give_row(list, 1);
	assert_false(sink_list_finish(list, &status, &err));
	assert_string_equal(buffer_string(&script.calls),
			    "a.row b.row a.tick b.tick a.row b.row a.finish b.finish ");
}

static void all_are_finished_and_the_first_error_is_kept(void **state)
{
	SCRIPT("a.finish b.finish", EIO);

	(void)state;
	open_and_start(&script);
	assert_false(sink_list_finish(list, &status, &err));
	assert_text_has(err.message, "a.finish");
	assert_string_equal(buffer_string(&script.calls), "a.finish b.finish ");
}

static void a_failed_open_closes_only_the_earlier_sinks(void **state)
{
	SCRIPT("b.open", EACCES);

	(void)state;
	assert_false(sink_list_open(list, &script.options, &err));
	assert_int_equal(err.code, EACCES);
	sink_list_close(list);
	*list = (struct sink_list){ 0 };
	assert_string_equal(buffer_string(&script.calls), "a.open b.open a.close ");
}

static void a_failed_start_starts_no_later_sink(void **state)
{
	SCRIPT("a.start", ENOSPC);

	(void)state;
	assert_true(sink_list_open(list, &script.options, &err));
	assert_false(sink_list_start(list, &status, &err));
	assert_string_equal(buffer_string(&script.calls), "a.open b.open a.start ");
}

static bool reader_left(const char *failing, int code)
{
	SCRIPT(failing, code);

	open_and_start(&script);
	assert_false(sink_list_tick(list, &status, &err));
	return sink_list_reader_left(list);
}

static void a_broken_pipe_is_excused_only_where_the_sink_allows_it(void **state)
{
	(void)state;
	assert_true(reader_left("b.tick", EPIPE));
	assert_false(reader_left("b.tick", ENOSPC));
	assert_false(reader_left("a.tick", EPIPE));
	assert_false(reader_left("a.tick b.tick", EPIPE));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_call_reaches_the_sinks_in_order),
		cmocka_unit_test(rows_below_the_threshold_reach_the_sinks_too),
		cmocka_unit_test(a_failed_row_fails_the_next_tick_and_no_sink_misses_a_call),
		cmocka_unit_test(all_are_finished_and_the_first_error_is_kept),
		cmocka_unit_test(a_failed_open_closes_only_the_earlier_sinks),
		cmocka_unit_test(a_failed_start_starts_no_later_sink),
		cmocka_unit_test(a_broken_pipe_is_excused_only_where_the_sink_allows_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
