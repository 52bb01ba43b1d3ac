/* The trace of a recording: one file, a series that rotates, or a flight recorder's series. */
#pragma once

#include "tracer/store/write/writer.h"

#define DEFAULT_TRIGGER_US 1000000
/* With the ring and the open ops, this fits the service's MemoryMax. */
#define DEFAULT_KEEP_BYTES (128 << 20)

/* All zero for a single file. */
struct series_options {
	uint64_t rotate_bytes, rotate_us;
	uint64_t total_bytes;
	uint64_t keep_us; /* makes it a flight recorder */
	uint64_t keep_bytes;
	uint64_t trigger_us;
};

static inline bool series_is_enabled(const struct series_options *options)
{
	return options->rotate_bytes || options->rotate_us || options->total_bytes ||
	       options->keep_us;
}

/* Fills in the defaults. Fails for options that do not go together. */
bool series_options_complete(struct series_options *options, const char *path, struct error *err);

struct trace_files;

/* Changes no existing file yet. */
struct trace_files *trace_files_open(const char *path, bool force,
				     const struct series_options *options, struct error *err);
void trace_files_close(struct trace_files *files);
DEFINE_SCOPED(trace_files, trace_files_close)

/* Call it before the first write. It makes room on the disk, or fails if it cannot. */
bool trace_files_start(struct trace_files *files, struct error *err);
/* Valid until the next trace_files_switch. */
struct trace_writer *trace_files_writer(const struct trace_files *files);
bool trace_files_add(struct trace_files *files, const struct row *row, struct error *err);
/* Lets a row trigger the flight recorder without being written. trace_files_add does both. */
void trace_files_look_for_trigger(struct trace_files *files, const struct row *row);
/* Whether the next trace_files_switch will end a file, even without IS_FORCED. */
bool trace_files_is_ending(const struct trace_files *files);
/*
 * Ends or begins a file if that is due, or if IS_FORCED. Call it often. If it sets *IS_NEW, a file
 * was begun, and the caller must add the open ops again. It fails with ENOSPC when the free space
 * nears the disk's reserve; the trace can still be finished then.
 */
bool trace_files_switch(struct trace_files *files, bool is_forced, bool *is_new, struct error *err);
/*
 * Call it once the open ops have been added to a new file. They do not count towards its size
 * limit, or stuck ops alone could fill file after file.
 */
void trace_files_end_repeats(struct trace_files *files);
/* The probes were removed at END_US, so the trace covers no later time. */
void trace_files_set_end(struct trace_files *files, uint64_t end_us);
/* The time of day, but no later than END_US. */
uint64_t trace_files_covered_us(const struct trace_files *files);
bool trace_files_finish(struct trace_files *files, struct error *err);
/* How many files have been begun. */
uint64_t trace_files_count(const struct trace_files *files);
