/* The latency of the requests that each OSD answered, by direction and size: `osdtrace -s`. */
#pragma once

#include "schema/base/hash_map.h"
#include "schema/row/row.h"
#include "tracer/summary/histogram.h"

#define SIZE_BAND_COUNT 14

/* From the smallest band. The last is for an unknown size. No name has a space. */
extern const char *const size_band_names[SIZE_BAND_COUNT];

size_t size_band_of(const struct value *size);

/*
 * The rough sizes within which OSDs are compared. The bounds lie between the usual sizes, so that a
 * transaction's overhead does not cross one.
 */
#define SIZE_CLASS_COUNT 5
static inline uint8_t size_class_of(uint64_t bytes)
{
	return (bytes > 24 << 10) + (bytes > 96 << 10) + (bytes > 384 << 10) + (bytes > 1536 << 10);
}

struct size_cell {
	size_t cluster; /* an index into `fsids`, as an OSD's id is unique only in its cluster */
	struct value osd;
	bool write;
	size_t band;
	struct histogram latency_us;
};

/* A zeroed struct is empty. */
struct size_summary {
	struct hash_map cells;
	struct value *fsids; /* the summary owns their text */
	size_t fsid_count;
	/* The ops that are in no cell. Each is counted under the first reason that applies. */
	uint64_t subops, dropped, unmeasured;
};

/* ROW is a finished osd_op. */
void size_summary_add(struct size_summary *summary, const struct row *row);
/* The `cells.count` cells by cluster, OSD, direction and size. The caller frees only the array. */
const struct size_cell **size_summary_sorted(const struct size_summary *summary);
void size_summary_release(struct size_summary *summary);
