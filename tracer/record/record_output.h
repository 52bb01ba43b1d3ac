/* Where a recording's rows go: to a trace, or to standard output and perhaps a CSV file too. */
#pragma once

#include "tracer/print/printer.h"
#include "tracer/record/trace_files.h"

struct record_output_options {
	const char *trace_path; /* or NULL to print */
	bool force;
	struct series_options series;
	struct print_options print;
	const char *csv_path; /* for radostrace's CSV, or NULL */
	uint64_t
		min_latency_us; /* an op whose latency is unknown may be the slowest, and is kept */
};

struct record_output;
struct process_table;

/* Changes no existing file yet, since the capture may still fail. */
struct record_output *record_output_open(const struct record_output_options *options,
					 struct error *err);
void record_output_close(struct record_output *record_output);
DEFINE_SCOPED(record_output, record_output_close)

struct row_sink record_output_sink(struct record_output *record_output);
/* Where the names of the trace's targets are looked up. It must outlive the last row. */
void record_output_set_processes(struct record_output *record_output,
				 const struct process_table *processes);
/* NULL if rows are printed. Valid until the next turn. */
struct trace_writer *record_output_writer(const struct record_output *record_output);
bool record_output_uses_standard_output(const struct record_output *record_output);
/* Those that were made, whether or not they were kept. Events do not count. */
uint64_t record_output_rows(const struct record_output *record_output);

/* Before the first row. */
bool record_output_start(struct record_output *record_output, struct error *err);
bool record_output_flush_prints(struct record_output *record_output, struct error *err);
bool record_output_flush_file(struct record_output *record_output, struct error *err);
/* As trace_files_set_end. */
void record_output_set_end(struct record_output *record_output, uint64_t end_us);
/* As trace_files_is_ending. */
bool record_output_file_is_ending(const struct record_output *record_output);
/* As trace_files_turn. */
bool record_output_turn(struct record_output *record_output, bool is_asked, bool *is_new,
			struct error *err);
/* As trace_files_end_repeats. */
void record_output_end_repeats(struct record_output *record_output);
bool record_output_finish(struct record_output *record_output, struct error *err);

/* Says on standard error how many ops were written, or that there were none. */
void record_output_report(const struct record_output *record_output, bool had_only_own_probes);
