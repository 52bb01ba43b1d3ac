#include "tracer/record/record_output.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "schema/base/clock.h"
#include "schema/cli/log.h"
#include "schema/cli/output_file.h"
#include "tracer/record/recording_metadata.h"
#include "tracer/store/write/destination.h"
#include "tracer/store/write/overwrite.h"
#include "tracer/summary/summarizer.h"
#include "tracer/summary/threshold_metadata.h"

#define RECENT_TARGETS 1024
/* An OSD's row comes a while after its op has ended. */
#define SUMMARY_WAIT_US 300000

struct recent_target {
	uint64_t hash;
	uint64_t start_ticks; /* by which a process differs from the next that gets its pid */
};

struct outlet {
	struct outlet_options options;
	struct trace_files *files;     /* or NULL */
	struct summarizer *summarizer; /* if a threshold leaves ops out of a trace */
	struct printer *printers[2];
	size_t printer_count;
	struct destination csv;
	const struct process_table *processes;	       /* or NULL */
	uint64_t seen, kept;			       /* rows but events */
	uint64_t done, dropped, timers, probes, spans; /* of those kept */
	/* The targets that the trace knows of. To tell it one twice does no harm. */
	struct recent_target targets[RECENT_TARGETS];
};

static bool write_summary(void *context, const struct row *row, struct error *err)
{
	return trace_files_add(((struct outlet *)context)->files, row, err);
}

struct outlet *outlet_open(const struct outlet_options *options, struct error *err)
{
	SCOPED(outlet) outlet = NEW(struct outlet);

	outlet->options = *options;
	outlet->options.print.spares_disk = true;
	outlet->csv.fd = -1;
	if (options->csv_path && !(overwrite_check(options->csv_path, "CSV", err) &&
				   destination_open(&outlet->csv, options->csv_path, true, err)))
		return NULL;
	if (!options->trace_path)
		return TAKE(outlet);
	outlet->files =
		trace_files_open(options->trace_path, options->force, &options->series, err);
	if (!outlet->files)
		return NULL;
	if (options->min_latency_us) {
		outlet->summarizer = summarizer_create((struct row_sink){ write_summary, outlet });
		facts_set_threshold(outlet_writer(outlet), options->min_latency_us, true);
	}
	return TAKE(outlet);
}

void outlet_close(struct outlet *outlet)
{
	if (outlet->files)
		trace_files_close(outlet->files);
	for (size_t i = 0; i < outlet->printer_count; i++)
		printer_destroy(outlet->printers[i]);
	summarizer_destroy(outlet->summarizer);
	destination_close(&outlet->csv);
	free(outlet);
}

void outlet_set_processes(struct outlet *outlet, const struct process_table *processes)
{
	outlet->processes = processes;
}

struct trace_writer *outlet_writer(const struct outlet *outlet)
{
	return outlet->files ? trace_files_writer(outlet->files) : NULL;
}

bool outlet_uses_standard_output(const struct outlet *outlet)
{
	return !outlet->files || output_is_standard_output(outlet->options.trace_path);
}

uint64_t outlet_rows(const struct outlet *outlet)
{
	return outlet->seen;
}

bool outlet_start(struct outlet *outlet, struct error *err)
{
	const struct print_options csv = { .format = PRINT_RADOSTRACE_CSV, .spares_disk = true };

	if (!outlet->files)
		outlet->printers[outlet->printer_count++] =
			printer_create(STDOUT_FILENO, "standard output", &outlet->options.print);
	else if (!trace_files_start(outlet->files, err))
		return false;
	if (!outlet->options.csv_path)
		return true;
	if (!destination_begin(&outlet->csv, err))
		return false;
	outlet->printers[outlet->printer_count++] =
		printer_create(outlet->csv.fd, outlet->csv.name, &csv);
	return true;
}

static void note_target(struct outlet *outlet, const struct row *row)
{
	const struct value *pid = &row->values[COLUMN_PID], *fsid = &row->values[COLUMN_FSID];
	const struct process *process =
		outlet->processes && value_present(pid)
			? process_table_find(outlet->processes, (uint32_t)pid->u)
			: NULL;
	uint64_t start_ticks = process ? process->stat.start_ticks : 0;
	const struct value osd = facts_target_osd(row);
	struct hash_key key = { .a = pid->u + 1, .c = osd.u << 2 | osd.state };
	struct recent_target *recent;
	uint64_t hash;

	if (value_present(fsid) && fsid->length >= sizeof(key.b))
		memcpy(&key.b, fsid->text, sizeof(key.b));
	hash = hash_key_mix(key);
	recent = &outlet->targets[hash % RECENT_TARGETS];
	/* A row may come after its process has left the table. */
	if (recent->hash == hash && (!start_ticks || start_ticks == recent->start_ticks))
		return;
	*recent = (struct recent_target){ hash, start_ticks };
	facts_set_target(outlet_writer(outlet), row, process);
}

static bool is_wanted(const struct outlet *outlet, const struct row *row)
{
	const struct value *latency = &row->values[COLUMN_LATENCY];

	if (outlet->options.print.in_flight &&
	    !value_is_text(&row->values[COLUMN_STATE], STATE_IN_FLIGHT))
		return false;
	return !value_present(latency) || latency->u >= outlet->options.min_latency_us;
}

static bool leave_out(struct outlet *outlet, const struct row *row, struct error *err)
{
	for (size_t i = 0; i < outlet->printer_count; i++)
		printer_skip(outlet->printers[i], row);
	if (outlet->files)
		trace_files_look_for_trigger(outlet->files, row);
	if (!outlet->summarizer || !table_is_lasting(row->table) || row->comes_again)
		return true;
	if (table_is_op(row->table))
		note_target(outlet, row);
	return summarizer_add(outlet->summarizer, row, err);
}

static bool take_row(void *context, const struct row *row, struct error *err)
{
	struct outlet *outlet = context;

	/* Someone who watches live learns of losses and gaps on standard error. */
	if (row->table == TABLE_EVENT)
		return !outlet->files || trace_files_add(outlet->files, row, err);
	outlet->seen++;
	if (!is_wanted(outlet, row))
		return leave_out(outlet, row, err);
	outlet->kept++;
	outlet->done +=
		table_is_op(row->table) && value_is_text(&row->values[COLUMN_STATE], STATE_DONE);
	outlet->dropped +=
		table_is_op(row->table) && value_is_text(&row->values[COLUMN_STATE], STATE_DROPPED);
	outlet->timers += row->table == TABLE_STORE_TIMER;
	outlet->probes += row->table == TABLE_PROBE;
	outlet->spans += row->table == TABLE_SPAN && !row_is_open(row);
	for (size_t i = 0; i < outlet->printer_count; i++) {
		if (!printer_write(outlet->printers[i], row, err))
			return false;
	}
	if (!outlet->files)
		return true;
	/* Their fields may name any OSD or cluster, and need not be of the process's own. */
	if (!table_is_probe(row->table))
		note_target(outlet, row);
	return trace_files_add(outlet->files, row, err);
}

struct row_sink outlet_sink(struct outlet *outlet)
{
	return (struct row_sink){ take_row, outlet };
}

/* With nothing to print, no write would fail, and the probes would stay for nobody. */
static bool has_reader(struct error *err)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	if (poll(&output, 1, 0) == 1 && (output.revents & POLLERR))
		return error_errno(err, EPIPE, "cannot write to standard output");
	return true;
}

bool outlet_flush_prints(struct outlet *outlet, struct error *err)
{
	for (size_t i = 0; i < outlet->printer_count; i++) {
		if (!printer_flush(outlet->printers[i], err))
			return false;
	}
	return outlet->files || has_reader(err);
}

static bool flush_summaries(struct outlet *outlet, uint64_t before_us, struct error *err)
{
	return !outlet->summarizer || summarizer_flush(outlet->summarizer, before_us, err);
}

bool outlet_flush_file(struct outlet *outlet, struct error *err)
{
	uint64_t covered_us, before_us;

	if (!outlet->files)
		return true;
	covered_us = trace_files_covered_us(outlet->files);
	/* A flight recorder forgets whole flushes, so each must have its own ops' summaries. */
	before_us = outlet->options.series.keep_us ? UINT64_MAX : covered_us - SUMMARY_WAIT_US;
	return flush_summaries(outlet, before_us, err) &&
	       trace_writer_flush(outlet_writer(outlet), covered_us, err);
}

void outlet_set_end(struct outlet *outlet, uint64_t end_us)
{
	if (outlet->files)
		trace_files_set_end(outlet->files, end_us);
}

bool outlet_file_is_ending(const struct outlet *outlet)
{
	return outlet->files && trace_files_is_ending(outlet->files);
}

bool outlet_turn(struct outlet *outlet, bool is_asked, bool *is_new, struct error *err)
{
	*is_new = false;
	if (!outlet->files)
		return true;
	if ((is_asked || outlet_file_is_ending(outlet)) &&
	    !flush_summaries(outlet, UINT64_MAX, err))
		return false;
	return trace_files_turn(outlet->files, is_asked, is_new, err);
}

void outlet_end_repeats(struct outlet *outlet)
{
	trace_files_end_repeats(outlet->files);
}

bool outlet_finish(struct outlet *outlet, struct error *err)
{
	/* The CSV file comes first, so that it is complete even if standard output has gone. */
	for (size_t i = outlet->printer_count; i-- > 0;) {
		if (!printer_finish(outlet->printers[i], err))
			return false;
	}
	if (outlet->options.csv_path && !destination_finish(&outlet->csv, err))
		return false;
	return !outlet->files ||
	       (flush_summaries(outlet, UINT64_MAX, err) && trace_files_finish(outlet->files, err));
}

static void append_count(struct buffer *out, uint64_t count, const char *noun)
{
	if (count)
		buffer_printf(out, "%s%" PRIu64 " %s%s", out->length ? " and " : "", count, noun,
			      count == 1 ? "" : "s");
}

static void report_trace(const struct outlet *outlet)
{
	RELEASED_BY(buffer_release) struct buffer what = { 0 };
	uint64_t finished = outlet->done + outlet->dropped,
		 files = trace_files_count(outlet->files);

	if (finished || !(outlet->probes || outlet->spans))
		buffer_printf(&what, "%" PRIu64 " finished op%s", finished,
			      finished == 1 ? "" : "s");
	if (outlet->dropped)
		buffer_printf(&what, " (%" PRIu64 " dropped by Ceph)", outlet->dropped);
	append_count(&what, outlet->timers, "timer reading");
	append_count(&what, outlet->probes, "probe hit");
	append_count(&what, outlet->spans, "finished span");
	if (outlet->options.series.keep_us)
		log_note("saw %s, and wrote %" PRIu64 " file%s", buffer_string(&what), files,
			 files == 1 ? "" : "s");
	else if (series_is_wanted(&outlet->options.series))
		log_note("recorded %s in %" PRIu64 " file%s%s", buffer_string(&what), files,
			 files == 1 ? "" : "s",
			 outlet->options.series.total_bytes
				 ? "; any beyond --max-total were deleted"
				 : "");
	else
		log_note("recorded %s in %s", buffer_string(&what),
			 outlet_uses_standard_output(outlet) ? "standard output"
							     : outlet->options.trace_path);
}

void outlet_report(const struct outlet *outlet, bool had_only_own_probes)
{
	if (!outlet->seen && had_only_own_probes)
		log_note("no probe was hit: the traced processes did not call those functions");
	else if (!outlet->seen)
		log_note("no ops were seen: the traced processes were idle, are not the ones that "
			 "do the I/O (see: cephtrace list), or have only ops that were stuck "
			 "before the recording");
	else if (!outlet->kept)
		log_note("ops were seen, but none matched the filter");
	else if (outlet->files)
		report_trace(outlet);
	else if (outlet->options.print.format == PRINT_SIZE_SUMMARY &&
		 outlet->options.min_latency_us)
		log_note("the summary is only of ops that took at least %" PRIu64 " us",
			 outlet->options.min_latency_us);
}
