/* Finds the chunks of one file or pipe, and notes whatever lies between them as damage. */
#pragma once

#include "tracer/store/codec/chunk_header.h"
#include "tracer/store/read/input_window.h"
#include "tracer/store/read/spool.h"
#include "tracer/store/read/summary.h"

struct chunk_scanner {
	struct input_window window;
	struct trace_file file;
	bool follow;
	bool recognised;    /* the input is known to be a trace */
	const char *remedy; /* to show if it is not a trace */
	bool at_closing;    /* the latest chunk was a closing chunk */
	uint64_t damage_end;
	uint64_t wasted_bytes; /* of chunks that failed their checksum */
	struct spool spool;    /* of a stream */
};

struct chunk {
	struct chunk_header header;
	struct chunk_scanner *scanner;
	uint64_t offset; /* of the header */
	size_t header_bytes;
	const char *stored;    /* the verified payload; NULL until chunk_fetch reads it */
	uint64_t spool_offset; /* of a stream's chunk that was spooled */
};

enum scan_result {
	SCAN_CHUNK,
	SCAN_WAIT, /* only for a stream */
	SCAN_END,
	SCAN_FAILED,
};

/* The scanner must not move in memory. Close it whether or not this succeeds. */
bool chunk_scanner_open(struct chunk_scanner *scanner, const char *path, bool follow,
			bool keep_descriptor, struct error *err);
void chunk_scanner_close(struct chunk_scanner *scanner);

/* Whether it has to be read as it comes. */
static inline bool chunk_scanner_is_stream(const struct chunk_scanner *scanner)
{
	return scanner->follow || !scanner->window.is_file;
}

/* CHUNK's `stored` is valid until the next call. Do not call it after SCAN_END or SCAN_FAILED. */
enum scan_result chunk_scanner_next(struct chunk_scanner *scanner, struct chunk *chunk,
				    struct error *err);

/* Moves the `stored` of a stream's chunk to the disk. */
bool chunk_spool(struct chunk *chunk, struct error *err);
/* Reads and checks a chunk that was skipped or spooled. A failure is noted as damage. */
bool chunk_fetch(const struct chunk *chunk, struct buffer *stored);
/* Whether chunk_fetch would succeed. It records no damage. */
bool chunk_is_intact(const struct chunk *chunk);
/* Notes as damage a chunk that passed its checksums, but is malformed. */
void chunk_mark_corrupt(const struct chunk *chunk);
