#include "tracer/problems/problems.h"

#include <inttypes.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/cli/log.h"
#include "tracer/format/value_format.h"

#define REPORTED_EVENTS_MAX 10

/* The events that mean missing ops. */
static const struct event_kind {
	const char *name, *unit;
} event_kinds[] = {
	{ "lost", " hits" }, { "gap", " us" },	       { "no_profile", "" },
	{ "unprobed", "" },  { "failed", "" },	       { "incomplete_source", "" },
	{ "no_probe", "" },  { "over_limit", " ops" }, { EVENT_FAILED_CHECK, "" },
};

static const struct event_kind *find_kind(const struct row *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(event_kinds); i++) {
		if (value_is_text(&event->values[COLUMN_EVENT], event_kinds[i].name))
			return &event_kinds[i];
	}
	return NULL;
}

static bool is_same_text(const struct value *a, const struct value *b)
{
	return a->length == b->length && (!a->length || !memcmp(a->text, b->text, a->length));
}

/* Each file of a series states it again. No number of other events may hide it. */
static void add_failed_check(struct findings *findings, const struct row *row)
{
	size_t place = findings->failed_check_count;

	for (size_t i = 0; i < place; i++) {
		const struct value *known = findings->events[i]->values;

		if (known[COLUMN_PID].u == row->values[COLUMN_PID].u &&
		    is_same_text(&known[COLUMN_HOST], &row->values[COLUMN_HOST]) &&
		    is_same_text(&known[COLUMN_DETAIL], &row->values[COLUMN_DETAIL]))
			return;
	}
	if (place == FINDINGS_EVENTS_MAX) {
		findings->unlisted_events++;
		return;
	}
	if (findings->event_count == FINDINGS_EVENTS_MAX) {
		free(findings->events[--findings->event_count]);
		findings->unlisted_events++;
	}
	*APPEND(findings->events, findings->event_count) = NULL;
	for (size_t i = findings->event_count - 1; i > place; i--)
		findings->events[i] = findings->events[i - 1];
	findings->events[findings->failed_check_count++] = row_clone(row);
}

void findings_add_event(struct findings *findings, const struct row *row)
{
	const struct event_kind *kind = find_kind(row);

	if (!kind)
		return;
	findings->has_incomplete_source |= !strcmp(kind->name, "incomplete_source");
	findings->has_untraced |= event_leaves_untraced(row);
	if (!strcmp(kind->name, EVENT_FAILED_CHECK))
		add_failed_check(findings, row);
	else if (findings->event_count < FINDINGS_EVENTS_MAX)
		*APPEND(findings->events, findings->event_count) = row_clone(row);
	else
		findings->unlisted_events++;
}

void findings_release(struct findings *findings)
{
	for (size_t i = 0; i < findings->event_count; i++)
		free(findings->events[i]);
	free(findings->events);
}

static bool meets_range(const struct findings *findings, uint64_t from_us, uint64_t until_us)
{
	return until_us >= findings->since_us &&
	       (!findings->until_us || from_us < findings->until_us);
}

static int compare_parts(const void *left, const void *right)
{
	const struct trace_part *a = *(const struct trace_part *const *)left;
	const struct trace_part *b = *(const struct trace_part *const *)right;

	return COMPARE(a->recording, b->recording) ?: COMPARE(a->number, b->number);
}

/* A recorder notes its cost in each file that it closes, and its counters only in the last. */
static bool went_on_after(const struct trace_part *part)
{
	return part->closed && trace_part_fact(part, "cost") &&
	       !trace_part_fact(part, "counters") && !trace_part_fact(part, "export");
}

static void count_absent_files(const struct findings *findings, struct findings_totals *totals)
{
	size_t count = findings->summary->part_count;
	SCOPED_FREE const struct trace_part **parts = memory_alloc(count + 1, sizeof(*parts));

	for (size_t i = 0; i < count; i++)
		parts[i] = findings->summary->parts[i];
	qsort((void *)parts, count, sizeof(*parts), compare_parts);
	for (size_t i = 0; i < count; i++) {
		uint64_t begun_us = parts[i]->begun_us ?: parts[i]->first_us;

		if (i + 1 == count || parts[i + 1]->recording != parts[i]->recording)
			totals->has_later_files |=
				went_on_after(parts[i]) &&
				(!findings->until_us || findings->until_us > parts[i]->last_us);
		if (!i || parts[i - 1]->recording != parts[i]->recording)
			totals->earlier_files +=
				findings->since_us < begun_us ? parts[i]->number : 0;
		else if (meets_range(findings, parts[i - 1]->last_us, begun_us))
			totals->missing_files += parts[i]->number - parts[i - 1]->number - 1;
	}
}

struct findings_totals findings_total(const struct findings *findings)
{
	const struct trace_summary *summary = findings->summary;
	struct findings_totals totals = { .closed = summary->part_count > 0 };

	for (size_t i = 0; i < summary->file_count; i++) {
		totals.bytes += summary->files[i]->bytes;
		totals.damaged_places += summary->files[i]->damage.places;
		totals.damaged_bytes += summary->files[i]->damage.bytes;
	}
	for (size_t i = 0; i < summary->part_count; i++) {
		const struct trace_part *part = summary->parts[i];

		totals.chunks += part->chunks;
		totals.missing_chunks += part->missing_chunks;
		totals.lost += min_u64(part->lost, ~totals.lost);
		totals.foreign_rows += part->foreign_rows;
		if (part->first_us && (!totals.first_us || part->first_us < totals.first_us))
			totals.first_us = part->first_us;
		totals.last_us = max_u64(totals.last_us, part->last_us);
		totals.version = max_u64(totals.version, part->version);
		totals.closed &= part->closed;
	}
	count_absent_files(findings, &totals);
	totals.complete = totals.closed && !totals.damaged_places && !totals.missing_chunks &&
			  !totals.missing_files;
	return totals;
}

bool findings_export_says(const struct findings *findings, const char *key)
{
	for (size_t i = 0; i < findings->summary->part_count; i++) {
		const struct trace_part *part = findings->summary->parts[i];

		for (size_t j = 0; j < part->fact_count; j++) {
			if (!strcmp(part->facts[j].kind, "export") &&
			    metadata_value(&part->facts[j], key, TYPE_BOOL).u)
				return true;
		}
	}
	return false;
}

struct threshold threshold_of(const struct trace_summary *summary)
{
	struct threshold highest = { 0 };

	for (size_t i = 0; i < summary->part_count; i++) {
		const struct trace_part *part = summary->parts[i];

		for (size_t j = 0; j < part->fact_count; j++) {
			const struct metadata *fact = &part->facts[j];
			uint64_t latency_us = metadata_value(fact, "min_latency_us", TYPE_UINT).u;

			if (strcmp(fact->kind, THRESHOLD_METADATA) != 0)
				continue;
			highest.min_latency_us = max_u64(highest.min_latency_us, latency_us);
			if (!metadata_value(fact, "summarized", TYPE_BOOL).u)
				highest.uncounted_below_us =
					max_u64(highest.uncounted_below_us, latency_us);
		}
	}
	return highest;
}

void findings_describe_event(struct buffer *out, const struct row *event)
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
			buffer_append_string(out, find_kind(event)->unit);
	}
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void report_file(const struct trace_file *file)
{
	const struct trace_damage *damage = &file->damage;

	if (!damage->places)
		return;
	log_warning("%s is damaged: skipped %" PRIu64 " byte%s in %" PRIu64
		    " place%s, from offset %" PRIu64 ": %s%s%s",
		    file->name, damage->bytes, plural(damage->bytes), damage->places,
		    plural(damage->places), damage->first_offset, damage->first_reason,
		    damage->first_code ? ": " : "",
		    damage->first_code ? strerror(damage->first_code) : "");
}

static void report_part(const struct trace_part *part, enum input_ending ending)
{
	const char *name = part->file->name;

	if (part->missing_chunks)
		log_warning("%s lacks %" PRIu64 " of its %" PRIu64 " chunks, so ops may be missing",
			    name, part->missing_chunks, part->chunks);
	if (!part->closed && ending == ENDED_BY_ITSELF)
		log_warning(
			"%s is unfinished: it is still being recorded, the recorder was killed, "
			"or the file was cut short",
			name);
	if (part->lost)
		log_warning("%s: %" PRIu64 " hit%s lost while recording, so ops may be missing",
			    name, part->lost, part->lost == 1 ? " was" : "s were");
	if (part->facts_dropped)
		log_warning("%s: too many facts to keep; read this trace alone to see its own",
			    name);
	if (part->foreign_rows)
		log_warning("%s: skipped %" PRIu64
			    " row%s of an unknown type; upgrade cephtrace to read them",
			    name, part->foreign_rows, plural(part->foreign_rows));
}

static void report_events(const struct findings *findings)
{
	size_t shown = min_u64(findings->event_count, REPORTED_EVENTS_MAX);
	uint64_t more = findings->event_count - shown + findings->unlisted_events;
	RELEASED_BY(buffer_release) struct buffer line = { 0 };

	for (size_t i = 0; i < shown; i++) {
		line.length = 0;
		findings_describe_event(&line, findings->events[i]);
		log_warning("%s", buffer_string(&line));
	}
	if (more)
		log_warning("and %" PRIu64 " more like that; cephtrace replay --events lists all",
			    more);
}

static void report_omissions(const struct findings *findings, const struct findings_totals *totals)
{
	uint64_t threshold_us = threshold_of(findings->summary).min_latency_us;

	if (totals->missing_files)
		log_warning("%" PRIu64 " file%s missing from the middle of a series, so ops are "
			    "missing",
			    totals->missing_files, totals->missing_files == 1 ? " is" : "s are");
	if (threshold_us)
		log_warning("a trace was made with --min-latency, and has no rows of ops that took "
			    "under %" PRIu64 " us",
			    threshold_us);
}

enum exit_status findings_report(const struct findings *findings)
{
	const struct trace_summary *summary = findings->summary;
	struct findings_totals totals = findings_total(findings);

	for (size_t i = 0; i < summary->file_count; i++)
		report_file(summary->files[i]);
	for (size_t i = 0; i < summary->part_count; i++)
		report_part(summary->parts[i], findings->ending);
	report_events(findings);
	report_omissions(findings, &totals);
	if (findings->ending == ENDED_EARLY) {
		log_warning("interrupted before the end of the input");
		return EXIT_INCOMPLETE;
	}
	if (totals.lost || totals.damaged_places || totals.missing_chunks || totals.missing_files ||
	    findings->has_untraced || findings->has_incomplete_source)
		return EXIT_INCOMPLETE;
	return totals.closed || findings->ending == ENDED_FOLLOWING ? EXIT_OK : EXIT_INCOMPLETE;
}
