/*
 * Trace reader: gives the rows of any number of traces. It prints nothing, and needs only zstd.
 *
 * Regular files are merged in order of row_time_us, and each op comes once, in its last known
 * state. Pipes and followed files are streams: their rows come as they were written, after those of
 * any regular files, and an op may come as in flight first. Serials are given only where that can
 * happen, and are made unique across recordings.
 *
 * Damage does not stop the reader. A caller that shows rows must also report the summary.
 */
#pragma once

#include "schema/base/scoped.h"
#include "tracer/store/read/summary.h"

struct trace_read_options {
	/* The rows that overlap this range are given: see time_range.h. */
	uint64_t since_us; /* inclusive */
	uint64_t until_us; /* exclusive; 0 leaves the range open */
	bool follow;	   /* wait at the end of each file until it has its closing chunk */
	/*
	 * Give each op once from streams too. Rows that may be replaced are then held, compressed
	 * and if need be on disk, until the streams end, and are merged with the regular files.
	 */
	bool each_op_once;
};

enum read_result {
	READ_ROW,
	READ_PAUSE, /* after each chunk of a stream, and while waiting: a time to flush or stop */
	READ_END,
	READ_FAILED,
};

/* The streams that have yet to end. */
enum awaited {
	AWAITS_NOTHING,
	AWAITS_FILE, /* followed files alone */
	AWAITS_PIPE,
};

struct trace_reader;

/* "-" is standard input. Fails if a regular file is no trace, or is in a newer format. */
struct trace_reader *trace_reader_open(const char *const *paths, size_t count,
				       const struct trace_read_options *options, struct error *err);
void trace_reader_close(struct trace_reader *reader);
DEFINE_SCOPED(trace_reader, trace_reader_close)

/* Opening in steps: room for COUNT paths, and then each of them. */
struct trace_reader *trace_reader_create(size_t count, const struct trace_read_options *options,
					 struct error *err);
bool trace_reader_add(struct trace_reader *reader, const char *path, struct error *err);

/*
 * Starts again with another range, and resets the summary. With streams, this works only before the
 * first trace_reader_next. After a failure the reader can only be closed.
 */
bool trace_reader_seek(struct trace_reader *reader, uint64_t since_us, uint64_t until_us,
		       struct error *err);

/*
 * Waits for the first chunk of any stream, and gives its time: 0 if there is none. Call it only
 * before the first trace_reader_next, which still reads that chunk.
 */
bool trace_reader_peek_stream(struct trace_reader *reader, uint64_t *time_us, struct error *err);

/* *ROW is valid until the next call. A wait lasts a fraction of a second, or until a signal. */
enum read_result trace_reader_next(struct trace_reader *reader, const struct row **row,
				   struct error *err);
/* After READ_ROW: the chunk that holds the row's texts. row_chunk_ref keeps them valid. */
struct row_chunk *trace_reader_row_chunk(const struct trace_reader *reader);

/* How much has been read, in percent; -1 while streams make that unknown. */
int trace_reader_progress(const struct trace_reader *reader);
enum awaited trace_reader_awaits(const struct trace_reader *reader);
/* Ends the streams where they are. Rows that were already received still come. */
void trace_reader_end_streams(struct trace_reader *reader);

/* Complete only after READ_END. Valid until the next call on the reader. */
const struct trace_summary *trace_reader_summary(struct trace_reader *reader);
