/* The two clocks: hits are stamped by the monotonic one, and rows by the time of day. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS 1000000ull
#define NS_PER_S 1000000000ull

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t wall_clock_us(void)
{
	return clock_ns(CLOCK_REALTIME) / 1000;
}

/* The time of day less the monotonic time, from the least disturbed of a few readings. */
static inline int64_t wall_offset_ns(void)
{
	uint64_t narrowest = UINT64_MAX;
	int64_t offset = 0;

	for (int i = 0; i < 3; i++) {
		uint64_t before = monotonic_ns();
		uint64_t wall = clock_ns(CLOCK_REALTIME);
		uint64_t width = monotonic_ns() - before;

		if (width < narrowest) {
			narrowest = width;
			offset = (int64_t)(wall - before - width / 2);
		}
	}
	return offset;
}
