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

/* One file of a recording as it was written. It may have been concatenated with others since. */
struct trace_segment {
	const struct trace_file *file; /* where it was found first */
	uint64_t recording;
	uint32_t number;
	unsigned version;
	uint64_t chunks;	 /* the highest sequence number seen, plus one */
	uint64_t missing_chunks; /* of those: damaged, or not there */
	bool closed;
	bool lacks_reach; /* its chunk headers have no reach_us, as in the first release */
	uint64_t lost;
	uint64_t first_us, last_us;
	uint64_t begun_us;     /* the time of its first chunk; 0 if that is missing */
	uint64_t foreign_rows; /* skipped, as their table or chunk kind is from a later release */
	const struct metadata *metadata; /* the oldest first */
	size_t metadata_count;
	bool metadata_dropped; /* some or all was dropped, to stay within MAX_METADATA_BYTES */
};

struct trace_summary {
	const struct trace_file **files;
	size_t file_count;
	const struct trace_segment **segments;
	size_t segment_count;
};

/* The segment's first metadata of KIND, or NULL. */
static inline const struct metadata *trace_segment_metadata(const struct trace_segment *segment,
							    const char *kind)
{
	for (size_t i = 0; i < segment->metadata_count; i++) {
		if (!strcmp(segment->metadata[i].kind, kind))
			return &segment->metadata[i];
	}
	return NULL;
}
