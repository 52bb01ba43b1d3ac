#include "tracer/problems/warnings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "schema/base/scoped.h"
#include "tracer/format/value_format.h"
#include "tracer/problems/threshold.h"

#define MAX_WARNED_EVENTS 10
#define MESSAGE_BYTES 2048

static const char *unit_of_amount(const struct row *event)
{
	const struct value *name = &event->values[COLUMN_EVENT];

	if (value_is_text(name, "lost"))
		return " hits";
	if (value_is_text(name, "gap"))
		return " us";
	return value_is_text(name, "over_limit") ? " ops" : "";
}

void problems_describe_event(struct buffer *out, const struct row *event)
{
	static const struct {
		enum column_id id;
		const char *before;
	} pieces[] = {
		{ COLUMN_EVENT, " " },	  { COLUMN_AMOUNT, " " },  { COLUMN_HOST, " on " },
		{ COLUMN_PID, ", pid " }, { COLUMN_DETAIL, ": " },
	};

	format_text(out, &columns[COLUMN_TIME], &event->values[COLUMN_TIME]);
	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++) {
		if (!value_present(&event->values[pieces[i].id]))
			continue;
		buffer_append_string(out, pieces[i].before);
		format_text(out, &columns[pieces[i].id], &event->values[pieces[i].id]);
		if (pieces[i].id == COLUMN_AMOUNT)
			buffer_append_string(out, unit_of_amount(event));
	}
}

static PRINTF_LIKE(2, 3) void warn(struct warning_sink sink, const char *format, ...)
{
	char message[MESSAGE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	sink.warn(sink.context, message);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void warn_of_damage(struct warning_sink sink, const struct trace_file *file)
{
	const struct trace_damage *damage = &file->damage;

	if (!damage->places)
		return;
	warn(sink,
	     "%s is damaged: skipped %" PRIu64 " byte%s in %" PRIu64
	     " place%s, from offset %" PRIu64 ": %s%s%s",
	     file->name, damage->bytes, plural(damage->bytes), damage->places,
	     plural(damage->places), damage->first_offset, damage->first_reason,
	     damage->first_code ? ": " : "",
	     damage->first_code ? strerror(damage->first_code) : "");
}

static void warn_of_segment(struct warning_sink sink, const struct trace_segment *segment,
			    enum input_ending ending)
{
	const char *name = segment->file->name;

	if (segment->missing_chunks)
		warn(sink, "%s lacks %" PRIu64 " of its %" PRIu64 " chunks, so ops may be missing",
		     name, segment->missing_chunks, segment->chunks);
	if (!segment->closed && ending == ENDED_BY_ITSELF)
		warn(sink,
		     "%s is unfinished: it is still being recorded, the recorder was killed, "
		     "or the file was cut short",
		     name);
	if (segment->lost)
		warn(sink, "%s: %" PRIu64 " hit%s lost while recording, so ops may be missing",
		     name, segment->lost, segment->lost == 1 ? " was" : "s were");
	if (segment->metadata_dropped)
		warn(sink,
		     "%s: too much metadata to keep; read this trace alone to see its metadata",
		     name);
	if (segment->foreign_rows)
		warn(sink,
		     "%s: skipped %" PRIu64
		     " row%s of an unknown type; upgrade cephtrace to read them",
		     name, segment->foreign_rows, plural(segment->foreign_rows));
}

static void warn_of_events(struct warning_sink sink, const struct trace_problems *problems)
{
	size_t shown = min_u64(problems->event_count, MAX_WARNED_EVENTS);
	uint64_t more = problems->event_count - shown + problems->unlisted_events;
	RELEASED_BY(buffer_release) struct buffer line = { 0 };

	for (size_t i = 0; i < shown; i++) {
		line.length = 0;
		problems_describe_event(&line, problems->events[i]);
		warn(sink, "%s", buffer_string(&line));
	}
	if (more)
		warn(sink,
		     "and %" PRIu64 " more losses or gaps; cephtrace replay --events lists all",
		     more);
}

void problems_warn(const struct trace_problems *problems, struct warning_sink sink)
{
	const struct trace_summary *summary = problems->summary;
	uint64_t missing_files = problems_total(problems).missing_files;
	uint64_t threshold_us = threshold_of(summary).min_latency_us;

	for (size_t i = 0; i < summary->file_count; i++)
		warn_of_damage(sink, summary->files[i]);
	for (size_t i = 0; i < summary->segment_count; i++)
		warn_of_segment(sink, summary->segments[i], problems->ending);
	warn_of_events(sink, problems);
	if (missing_files)
		warn(sink,
		     "%" PRIu64 " file%s missing from the middle of a series, so ops are missing",
		     missing_files, missing_files == 1 ? " is" : "s are");
	if (threshold_us)
		warn(sink,
		     "a trace was made with --min-latency, and has no rows of ops that took "
		     "under %" PRIu64 " us",
		     threshold_us);
	if (problems->ending == ENDED_EARLY)
		warn(sink, "interrupted before the end of the input");
}
