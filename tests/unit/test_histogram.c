#include "tracer/summary/histogram.h"

#include "schema/base/hash_map.h"
#include "schema/base/scoped.h"
#include "tests/unit/assert_text.h"

#define HISTOGRAM RELEASED_BY(histogram_release) struct histogram
#define SAMPLES 2000

/* Of any number of bits, and the same on each run. */
static uint64_t sample(size_t index)
{
	return hash_key_mix((struct hash_key){ .a = index }) >> index % 64;
}

static int compare(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void assert_near(struct value found, uint64_t truth)
{
	assert_true(value_present(&found));
	assert_in_range(max_u64(found.u, truth) - min_u64(found.u, truth), 0, truth / 128);
}

static void nothing_is_known_of_an_empty_one(void **state)
{
	HISTOGRAM empty = { 0 }, other = { 0 };

	(void)state;
	assert_int_equal(histogram_mean(&empty).state, VALUE_UNKNOWN);
	assert_int_equal(histogram_percentile(&empty, 500).state, VALUE_UNKNOWN);
	histogram_add(&other, 9);
	assert_int_equal(other.min, 9);
}

static void percentiles_are_near_those_of_the_sorted_numbers(void **state)
{
	HISTOGRAM histogram = { 0 };
	uint64_t numbers[SAMPLES];

	(void)state;
	for (size_t i = 0; i < SAMPLES; i++)
		histogram_add(&histogram, numbers[i] = sample(i));
	qsort(numbers, SAMPLES, sizeof(*numbers), compare);
	for (unsigned per_mille = 1; per_mille <= 1000; per_mille++)
		assert_near(histogram_percentile(&histogram, per_mille),
			    numbers[SAMPLES / 1000 * per_mille - 1]);
	assert_int_equal(histogram_percentile(&histogram, 0).u, numbers[0]);
	assert_int_equal(histogram_percentile(&histogram, 1000).u, numbers[SAMPLES - 1]);
}

/* The ends are far away, so that the median owes nothing to the exact minimum and maximum. */
static void check_median(uint64_t number)
{
	HISTOGRAM histogram = { 0 };

	histogram_add(&histogram, 0);
	histogram_add(&histogram, number);
	histogram_add(&histogram, UINT64_MAX);
	assert_near(histogram_percentile(&histogram, 500), number);
}

static void the_edges_of_buckets_are_near_too(void **state)
{
	(void)state;
	for (uint64_t number = 0; number < 600; number++)
		check_median(number);
	for (unsigned bit = 6; bit < 64; bit++) {
		check_median(1ull << bit);
		check_median((1ull << bit) - 1);
		check_median((65ull << (bit - 6)) - 1);
	}
	check_median(UINT64_MAX);
}

static void equal_numbers_give_that_number(void **state)
{
	HISTOGRAM histogram = { 0 };

	(void)state;
	for (int i = 0; i < 10; i++)
		histogram_add(&histogram, 1000003);
	assert_int_equal(histogram_percentile(&histogram, 500).u, 1000003);
}

static void the_mean_is_rounded_and_does_not_overflow(void **state)
{
	HISTOGRAM small = { 0 }, large = { 0 };

	(void)state;
	histogram_add(&small, 1001);
	histogram_add(&small, 1002);
	histogram_add(&small, 1002);
	assert_int_equal(histogram_mean(&small).u, 1002);
	histogram_add(&large, UINT64_MAX);
	histogram_add(&large, UINT64_MAX - 2);
	assert_int_equal(histogram_mean(&large).u, UINT64_MAX - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_is_known_of_an_empty_one),
		cmocka_unit_test(percentiles_are_near_those_of_the_sorted_numbers),
		cmocka_unit_test(the_edges_of_buckets_are_near_too),
		cmocka_unit_test(equal_numbers_give_that_number),
		cmocka_unit_test(the_mean_is_rounded_and_does_not_overflow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
