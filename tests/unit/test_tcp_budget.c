/* Readings of a namespace's TCP connections are skipped while they have cost too much. */
#include "tests/unit/assert_text.h"

#include "schema/base/clock.h"
#include "schema/base/scoped.h"
#include "tracer/capture/tcp/sockets.h"

#define MAX_DESCRIPTORS 100

/* The second of the next reading after one that cost COST_MS, with the time that it covers. */
static uint64_t seconds_until_next_reading(uint64_t cost_ms, struct value *period)
{
	struct socket_set set = { .pid = (uint32_t)getpid(), .max_descriptors = MAX_DESCRIPTORS };
	struct tcp_table *tables = NULL;
	struct socket_sample sample = { 0 };
	struct value measures[HOST_MEASURE_COUNT] = { 0 };
	uint64_t seconds = 0;

	socket_set_sample(&set, &tables, NS_PER_S, measures, &sample);
	assert_non_null(tables);
	tcp_table_charge(tables, cost_ms * NS_PER_MS);
	while (sample.state == VALUE_UNKNOWN && seconds < 1000) {
		assert_false(value_present(&measures[HOST_RETRANSMITS]));
		socket_set_sample(&set, &tables, (1 + ++seconds) * NS_PER_S, measures, &sample);
	}
	*period = measures[HOST_TCP_PERIOD];
	free(sample.items);
	socket_set_release(&set, &tables);
	assert_null(tables);
	return seconds;
}

static void a_costly_reading_delays_the_next(void **state)
{
	struct value period;

	(void)state;
	assert_int_equal(seconds_until_next_reading(1, &period), 1);
	assert_false(value_present(&period));
	/* It begins with 100 ms of credit, and earns 5 ms a second. */
	assert_int_equal(seconds_until_next_reading(148, &period), 10);
	assert_int_equal(period.u, 10000000);
	assert_int_equal(seconds_until_next_reading(60000, &period), 30);
}

/* The readings are a minute apart, so none is skipped for its cost. */
static bool is_known_at(uint64_t minute, struct socket_set *set, struct tcp_table **tables)
{
	struct value measures[HOST_MEASURE_COUNT] = { 0 };
	struct socket_sample sample = { 0 };

	socket_set_sample(set, tables, minute * 60 * NS_PER_S, measures, &sample);
	free(sample.items);
	return value_present(&measures[HOST_SEGMENTS]);
}

static void too_many_descriptors_give_no_figures(void **state)
{
	int copies[MAX_DESCRIPTORS];
	struct socket_set set = { .pid = (uint32_t)getpid(), .max_descriptors = MAX_DESCRIPTORS };
	struct tcp_table *tables = NULL;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++)
		copies[i] = dup(STDERR_FILENO);
	assert_false(is_known_at(1, &set, &tables));
	assert_false(is_known_at(2, &set, &tables));
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++)
		close(copies[i]);
	assert_false(is_known_at(3, &set, &tables));
	assert_true(is_known_at(4, &set, &tables));
	socket_set_release(&set, &tables);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_costly_reading_delays_the_next),
		cmocka_unit_test(too_many_descriptors_give_no_figures),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
