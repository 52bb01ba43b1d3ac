/* The two clocks: hits carry monotonic time, and rows carry wall-clock time. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "schema/base/error.h"

#define NS_PER_MS 1000000ull
#define NS_PER_S 1000000000ull

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

/* Reads the time namespace's offsets. Call it before comparing times with a hit or a process. */
bool clock_learn_offsets(struct error *err);
/* The host's monotonic clock, which BPF reads whatever the time namespace of tracer or target. */
uint64_t monotonic_ns(void);
/* The offset of CLOCK, such as "monotonic", in the TEXT of a timens_offsets. It wraps around. */
uint64_t clock_offset_in(const char *text, const char *clock);
/* The clock on which /proc gives the start of a process. */
uint64_t procfs_boot_clock_ns(void);

static inline uint64_t wall_clock_us(void)
{
	return clock_ns(CLOCK_REALTIME) / 1000;
}

/* Wall-clock time minus monotonic time, from the quickest of three readings. */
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
