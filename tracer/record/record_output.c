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

struct record_output {
	struct record_output_options options;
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
	return trace_files_add(((struct record_output *)context)->files, row, err);
}

struct record_output *record_output_open(const struct record_output_options *options,
					 struct error *err)
{
	SCOPED(record_output) record_output = NEW(struct record_output);

	record_output->options = *options;
	record_output->options.print.spares_disk = true;
	record_output->csv.fd = -1;
	if (options->csv_path &&
	    !(overwrite_check(options->csv_path, "CSV", err) &&
	      destination_open(&record_output->csv, options->csv_path, true, err)))
		return NULL;
	if (!options->trace_path)
		return TAKE(record_output);
	record_output->files =
		trace_files_open(options->trace_path, options->force, &options->series, err);
	if (!record_output->files)
		return NULL;
	if (options->min_latency_us) {
		record_output->summarizer =
			summarizer_create((struct row_sink){ write_summary, record_output });
		metadata_set_threshold(record_output_writer(record_output), options->min_latency_us,
				       true);
	}
	return TAKE(record_output);
}

void record_output_close(struct record_output *record_output)
{
	if (record_output->files)
		trace_files_close(record_output->files);
	for (size_t i = 0; i < record_output->printer_count; i++)
		printer_destroy(record_output->printers[i]);
	summarizer_destroy(record_output->summarizer);
	destination_close(&record_output->csv);
	free(record_output);
}

void record_output_set_processes(struct record_output *record_output,
				 const struct process_table *processes)
{
	record_output->processes = processes;
}

struct trace_writer *record_output_writer(const struct record_output *record_output)
{
	return record_output->files ? trace_files_writer(record_output->files) : NULL;
}

bool record_output_uses_standard_output(const struct record_output *record_output)
{
	return !record_output->files ||
	       output_is_standard_output(record_output->options.trace_path);
}

uint64_t record_output_rows(const struct record_output *record_output)
{
	return record_output->seen;
}

bool record_output_start(struct record_output *record_output, struct error *err)
{
	const struct print_options csv = { .format = PRINT_RADOSTRACE_CSV, .spares_disk = true };

	if (!record_output->files)
		record_output->printers[record_output->printer_count++] = printer_create(
			STDOUT_FILENO, "standard output", &record_output->options.print);
	else if (!trace_files_start(record_output->files, err))
		return false;
	if (!record_output->options.csv_path)
		return true;
	if (!destination_begin(&record_output->csv, err))
		return false;
	record_output->printers[record_output->printer_count++] =
		printer_create(record_output->csv.fd, record_output->csv.name, &csv);
	return true;
}

static void note_target(struct record_output *record_output, const struct row *row)
{
	const struct value *pid = &row->values[COLUMN_PID], *fsid = &row->values[COLUMN_FSID];
	const struct process *process =
		record_output->processes && value_present(pid)
			? process_table_find(record_output->processes, (uint32_t)pid->u)
			: NULL;
	uint64_t start_ticks = process ? process->stat.start_ticks : 0;
	const struct value osd = metadata_target_osd(row);
	struct hash_key key = { .a = pid->u + 1, .c = osd.u << 2 | osd.state };
	struct recent_target *recent;
	uint64_t hash;

	if (value_present(fsid) && fsid->length >= sizeof(key.b))
		memcpy(&key.b, fsid->text, sizeof(key.b));
	hash = hash_key_mix(key);
	recent = &record_output->targets[hash % RECENT_TARGETS];
	/* A row may come after its process has left the table. */
	if (recent->hash == hash && (!start_ticks || start_ticks == recent->start_ticks))
		return;
	*recent = (struct recent_target){ hash, start_ticks };
	metadata_set_target(record_output_writer(record_output), row, process);
}

static bool is_wanted(const struct record_output *record_output, const struct row *row)
{
	const struct value *latency = &row->values[COLUMN_LATENCY];

	if (record_output->options.print.in_flight &&
	    !value_is_text(&row->values[COLUMN_STATE], STATE_IN_FLIGHT))
		return false;
	return !value_present(latency) || latency->u >= record_output->options.min_latency_us;
}

static bool leave_out(struct record_output *record_output, const struct row *row, struct error *err)
{
	for (size_t i = 0; i < record_output->printer_count; i++)
		printer_skip(record_output->printers[i], row);
	if (record_output->files)
		trace_files_look_for_trigger(record_output->files, row);
	if (!record_output->summarizer || !table_is_lasting(row->table) || row->comes_again)
		return true;
	if (table_is_op(row->table))
		note_target(record_output, row);
	return summarizer_add(record_output->summarizer, row, err);
}

static bool take_row(void *context, const struct row *row, struct error *err)
{
	struct record_output *record_output = context;

	/* Someone who watches live learns of losses and gaps on standard error. */
	if (row->table == TABLE_EVENT)
		return !record_output->files || trace_files_add(record_output->files, row, err);
	record_output->seen++;
	if (!is_wanted(record_output, row))
		return leave_out(record_output, row, err);
	record_output->kept++;
	record_output->done +=
		table_is_op(row->table) && value_is_text(&row->values[COLUMN_STATE], STATE_DONE);
	record_output->dropped +=
		table_is_op(row->table) && value_is_text(&row->values[COLUMN_STATE], STATE_DROPPED);
	record_output->timers += row->table == TABLE_STORE_TIMER;
	record_output->probes += row->table == TABLE_PROBE;
	record_output->spans += row->table == TABLE_SPAN && !row_is_open(row);
	for (size_t i = 0; i < record_output->printer_count; i++) {
		if (!printer_write(record_output->printers[i], row, err))
			return false;
	}
	if (!record_output->files)
		return true;
	/* Their fields may name any OSD or cluster, and need not be of the process's own. */
	if (!table_is_probe(row->table))
		note_target(record_output, row);
	return trace_files_add(record_output->files, row, err);
}

struct row_sink record_output_sink(struct record_output *record_output)
{
	return (struct row_sink){ take_row, record_output };
}

/* With nothing to print, no write would fail, and the probes would stay for nobody. */
static bool has_reader(struct error *err)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	if (poll(&output, 1, 0) == 1 && (output.revents & POLLERR))
		return error_errno(err, EPIPE, "cannot write to standard output");
	return true;
}

bool record_output_flush_prints(struct record_output *record_output, struct error *err)
{
	for (size_t i = 0; i < record_output->printer_count; i++) {
		if (!printer_flush(record_output->printers[i], err))
			return false;
	}
	return record_output->files || has_reader(err);
}

static bool flush_summaries(struct record_output *record_output, uint64_t before_us,
			    struct error *err)
{
	return !record_output->summarizer ||
	       summarizer_flush(record_output->summarizer, before_us, err);
}

bool record_output_flush_file(struct record_output *record_output, struct error *err)
{
	uint64_t covered_us, before_us;

	if (!record_output->files)
		return true;
	covered_us = trace_files_covered_us(record_output->files);
	/* A flight recorder forgets whole flushes, so each must have its own ops' summaries. */
	before_us =
		record_output->options.series.keep_us ? UINT64_MAX : covered_us - SUMMARY_WAIT_US;
	return flush_summaries(record_output, before_us, err) &&
	       trace_writer_flush(record_output_writer(record_output), covered_us, err);
}

void record_output_set_end(struct record_output *record_output, uint64_t end_us)
{
	if (record_output->files)
		trace_files_set_end(record_output->files, end_us);
}

bool record_output_file_is_ending(const struct record_output *record_output)
{
	return record_output->files && trace_files_is_ending(record_output->files);
}

bool record_output_turn(struct record_output *record_output, bool is_asked, bool *is_new,
			struct error *err)
{
	*is_new = false;
	if (!record_output->files)
		return true;
	if ((is_asked || record_output_file_is_ending(record_output)) &&
	    !flush_summaries(record_output, UINT64_MAX, err))
		return false;
	return trace_files_turn(record_output->files, is_asked, is_new, err);
}

void record_output_end_repeats(struct record_output *record_output)
{
	trace_files_end_repeats(record_output->files);
}

bool record_output_finish(struct record_output *record_output, struct error *err)
{
	/* The CSV file comes first, so that it is complete even if standard output has gone. */
	for (size_t i = record_output->printer_count; i-- > 0;) {
		if (!printer_finish(record_output->printers[i], err))
			return false;
	}
	if (record_output->options.csv_path && !destination_finish(&record_output->csv, err))
		return false;
	return !record_output->files || (flush_summaries(record_output, UINT64_MAX, err) &&
					 trace_files_finish(record_output->files, err));
}

static void append_count(struct buffer *out, uint64_t count, const char *noun)
{
	if (count)
		buffer_printf(out, "%s%" PRIu64 " %s%s", out->length ? " and " : "", count, noun,
			      count == 1 ? "" : "s");
}

static void report_trace(const struct record_output *record_output)
{
	RELEASED_BY(buffer_release) struct buffer what = { 0 };
	uint64_t finished = record_output->done + record_output->dropped,
		 files = trace_files_count(record_output->files);

	if (finished || !(record_output->probes || record_output->spans))
		buffer_printf(&what, "%" PRIu64 " finished op%s", finished,
			      finished == 1 ? "" : "s");
	if (record_output->dropped)
		buffer_printf(&what, " (%" PRIu64 " dropped by Ceph)", record_output->dropped);
	append_count(&what, record_output->timers, "timer reading");
	append_count(&what, record_output->probes, "probe hit");
	append_count(&what, record_output->spans, "finished span");
	if (record_output->options.series.keep_us)
		log_note("saw %s, and wrote %" PRIu64 " file%s", buffer_string(&what), files,
			 files == 1 ? "" : "s");
	else if (series_is_wanted(&record_output->options.series))
		log_note("recorded %s in %" PRIu64 " file%s%s", buffer_string(&what), files,
			 files == 1 ? "" : "s",
			 record_output->options.series.total_bytes
				 ? "; any beyond --max-total were deleted"
				 : "");
	else
		log_note("recorded %s in %s", buffer_string(&what),
			 record_output_uses_standard_output(record_output)
				 ? "standard output"
				 : record_output->options.trace_path);
}

void record_output_report(const struct record_output *record_output, bool had_only_own_probes)
{
	if (!record_output->seen && had_only_own_probes)
		log_note("no probe was hit: the traced processes did not call those functions");
	else if (!record_output->seen)
		log_note("no ops were seen: the traced processes were idle, are not the ones that "
			 "do the I/O (see: cephtrace list), or have only ops that were stuck "
			 "before the recording");
	else if (!record_output->kept)
		log_note("ops were seen, but none matched the filter");
	else if (record_output->files)
		report_trace(record_output);
	else if (record_output->options.print.format == PRINT_SIZE_SUMMARY &&
		 record_output->options.min_latency_us)
		log_note("the summary is only of ops that took at least %" PRIu64 " us",
			 record_output->options.min_latency_us);
}
