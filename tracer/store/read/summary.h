/* What a reader has found out about its input, other than the rows. */
#pragma once

#include "tracer/store/codec/metadata.h"

struct trace_damage {
	uint64_t places; /* stretches that could not be read */
	uint64_t bytes;
	uint64_t first_offset;
	const char *first_reason; /* static */
	int first_code;		  /* the errno behind it, or 0 */
};

/* A file or a pipe. */
struct trace_file {
	const char *name;
	uint64_t bytes;
	struct trace_damage damage;
};

/* What one writer wrote: a file of a recording, though it may have been joined to others since. */
struct trace_segment {
	const struct trace_file *file; /* where it was found first */
	uint64_t recording;
	uint32_t number;
	unsigned version;
	uint64_t chunks;	 /* that it is known to have had */
	uint64_t missing_chunks; /* of those: damaged, or not there */
	bool closed;
	bool lacks_reach; /* in its labels, as does a trace of the first release */
	uint64_t lost;
	uint64_t first_us, last_us;
	uint64_t begun_us; /* the time of its first chunk; 0 if that is missing */
	uint64_t
		foreign_rows; /* skipped, as their table or kind of chunk is from a later release */
	const struct metadata *metadata; /* if they were asked for; the oldest first */
	size_t metadata_count;
	bool metadata_dropped; /* some or all, as the parts together have too many */
};

struct trace_summary {
	const struct trace_file **files;
	size_t file_count;
	const struct trace_segment **segments;
	size_t segment_count;
};

/* The first of its facts of KIND, or NULL. */
static inline const struct metadata *trace_segment_metadata(const struct trace_segment *segment,
							    const char *kind)
{
	for (size_t i = 0; i < segment->metadata_count; i++) {
		if (!strcmp(segment->metadata[i].kind, kind))
			return &segment->metadata[i];
	}
	return NULL;
}
