#include "tracer/summary/tally.h"

const uint64_t stall_lengths_us[STALL_LENGTH_COUNT] = { 20000,	50000,	100000,
							200000, 400000, 1000000 };

/* Newton's method, so that the tracer need not link libm. It converges from above. */
static double square_root(double number)
{
	double root = number + 1, next;

	if (number <= 0)
		return 0;
	while ((next = (root + number / root) / 2) < root)
		root = next;
	return root;
}

void tally_merge(struct tally *into, const struct tally *from)
{
	into->count += from->count;
	into->sum_us += from->sum_us;
	into->squares += from->squares;
	for (size_t i = 0; i < STALL_LENGTH_COUNT; i++)
		into->stalled[i] += from->stalled[i];
}

double tally_mean_us(const struct tally *tally)
{
	return (double)tally->sum_us / (double)tally->count;
}

double tally_spread(const struct tally *tally)
{
	double sum = tally->squares - (double)tally->sum_us * tally_mean_us(tally);

	return sum > 0 ? sum : 0;
}

double tally_deviation_us(const struct tally *tally)
{
	return square_root(tally_spread(tally) / (double)tally->count);
}

void tally_set_spread(struct tally *tally, double spread)
{
	tally->squares = spread + (double)tally->sum_us * tally_mean_us(tally);
}

/* Samuelson's inequality, for the mean of COUNT values in place of one. */
double tally_highest_mean_us(const struct tally *tally, uint64_t count)
{
	double others = (double)(tally->count - min_u64(count, tally->count));

	return tally_mean_us(tally) +
	       tally_deviation_us(tally) * square_root(others / (double)count);
}
