/*
 * Trace writer: groups rows into chunks and appends them to a file.
 *
 * Written bytes are never revisited, so the output may be a pipe and a crash costs only the rows
 * since the last flush. One thread at a time. Layout: doc/dev/trace-format.md.
 */
#pragma once

#include "schema/base/scoped.h"
#include "schema/row/row.h"
#include "tracer/store/codec/metadata.h"
#include "tracer/store/write/destination.h"
#include "tracer/store/write/disk_budget.h"

struct trace_writer;

/*
 * Creates PATH with mode 0600, and writes nothing yet; "-" is standard output. A file that exists
 * is an error unless FORCE is set, and even then stays as it is until the first flush.
 */
struct trace_writer *trace_writer_open(const char *path, bool force, struct error *err);
/* A writer that keeps its rows in memory, compressed, until trace_writer_continue saves them. */
struct trace_writer *trace_writer_open_held(struct error *err);
/* Without trace_writer_finish the trace reads as unfinished. A new, empty file is removed. */
void trace_writer_close(struct trace_writer *writer);
DEFINE_SCOPED(trace_writer, trace_writer_close)

const struct destination *trace_writer_destination(const struct trace_writer *writer);
/* Charges each later write to BUDGET, which must outlive the writer. */
void trace_writer_set_budget(struct trace_writer *writer, struct disk_budget *budget);

/*
 * For rotation: makes WRITER, which has written nothing, the next segment of the recording of
 * PREVIOUS, with the same metadata. Readers can then match the rows of one op in both files. If
 * PREVIOUS holds rows in memory, they move to WRITER, whose first chunk gets the time from which
 * those rows are complete.
 */
void trace_writer_continue(struct trace_writer *writer, struct trace_writer *previous);
/*
 * Drops the held rows up to the last flush that is at least KEEP_US old. Returns false if it had to
 * drop newer rows too, to stay within MAX_BYTES.
 */
bool trace_writer_forget(struct trace_writer *writer, uint64_t now_us, uint64_t keep_us,
			 size_t max_bytes);
/* The held rows are complete from this time on. */
uint64_t trace_writer_held_since_us(const struct trace_writer *writer);
size_t trace_writer_largest_held_bytes(const struct trace_writer *writer);
/* The size of the file so far, or of the held rows. */
uint64_t trace_writer_bytes(const struct trace_writer *writer);

/* Copies METADATA into the recording's description, replacing any with its kind and id. */
void trace_writer_set_metadata(struct trace_writer *writer, const struct metadata *metadata);
/* How many hits were lost since the recording began. */
void trace_writer_set_lost(struct trace_writer *writer, uint64_t lost);

/* After one of these has failed, they all do, with the same error. */
bool trace_writer_add(struct trace_writer *writer, const struct row *row, struct error *err);
/* Writes out all that was added, or an empty chunk that shows that the recording was alive. */
bool trace_writer_flush(struct trace_writer *writer, uint64_t now_us, struct error *err);
/* Flushes, and writes the closing chunk, once. The file stays open, and locked. */
bool trace_writer_end(struct trace_writer *writer, uint64_t now_us, struct error *err);
/* The same, and closes the file. */
bool trace_writer_finish(struct trace_writer *writer, uint64_t now_us, struct error *err);
