/* Where a recording's rows go: to a trace, or to standard output and perhaps a CSV file too. */
#pragma once

#include "tracer/print/printer.h"
#include "tracer/record/trace_files.h"

struct outlet_options {
	const char *trace_path; /* or NULL to print */
	bool force;
	struct series_options series;
	struct print_options print;
	const char *csv_path; /* for radostrace's CSV, or NULL */
	uint64_t
		min_latency_us; /* an op whose latency is unknown may be the slowest, and is kept */
};

struct outlet;
struct process_table;

/* Changes no existing file yet, since the capture may still fail. */
struct outlet *outlet_open(const struct outlet_options *options, struct error *err);
void outlet_close(struct outlet *outlet);
DEFINE_SCOPED(outlet, outlet_close)

struct row_sink outlet_sink(struct outlet *outlet);
/* Where the names of the trace's targets are looked up. It must outlive the last row. */
void outlet_set_processes(struct outlet *outlet, const struct process_table *processes);
/* NULL if rows are printed. Valid until the next turn. */
struct trace_writer *outlet_writer(const struct outlet *outlet);
bool outlet_uses_standard_output(const struct outlet *outlet);
/* Those that were made, whether or not they were kept. Events do not count. */
uint64_t outlet_rows(const struct outlet *outlet);

/* Before the first row. */
bool outlet_start(struct outlet *outlet, struct error *err);
bool outlet_flush_prints(struct outlet *outlet, struct error *err);
bool outlet_flush_file(struct outlet *outlet, struct error *err);
/* As trace_files_set_end. */
void outlet_set_end(struct outlet *outlet, uint64_t end_us);
/* As trace_files_is_ending. */
bool outlet_file_is_ending(const struct outlet *outlet);
/* As trace_files_turn. */
bool outlet_turn(struct outlet *outlet, bool is_asked, bool *is_new, struct error *err);
/* As trace_files_end_repeats. */
void outlet_end_repeats(struct outlet *outlet);
bool outlet_finish(struct outlet *outlet, struct error *err);

/* Says on standard error how many ops were written, or that there were none. */
void outlet_report(const struct outlet *outlet, bool had_only_own_probes);
