#include "tracer/problems/problems.h"

#include "schema/base/memory.h"
#include "schema/base/scoped.h"

static bool means_missing_ops(const struct row *event)
{
	static const char *const names[] = { "lost", "gap", "failed", "incomplete_source",
					     "over_limit" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (value_is_text(&event->values[COLUMN_EVENT], names[i]))
			return true;
	}
	return event_leaves_untraced(event);
}

static bool is_same_text(const struct value *a, const struct value *b)
{
	return a->length == b->length && (!a->length || !memcmp(a->text, b->text, a->length));
}

static bool is_repeat(const struct row *known, const struct row *row)
{
	return known->values[COLUMN_PID].u == row->values[COLUMN_PID].u &&
	       is_same_text(&known->values[COLUMN_HOST], &row->values[COLUMN_HOST]) &&
	       is_same_text(&known->values[COLUMN_DETAIL], &row->values[COLUMN_DETAIL]);
}

static void add_unpolled(struct trace_problems *problems, const struct row *row)
{
	for (size_t i = 0; i < problems->unpolled_count; i++) {
		if (is_repeat(problems->unpolled[i], row))
			return;
	}
	if (problems->unpolled_count < MAX_PROBLEM_EVENTS)
		*APPEND(problems->unpolled, problems->unpolled_count) = row_clone(row);
}

/*
 * Each file of a series repeats a failed check, so repeats are dropped. In a full list, a failed
 * check takes the place of another event.
 */
static void add_failed_check(struct trace_problems *problems, const struct row *row)
{
	size_t place = problems->failed_check_count;

	for (size_t i = 0; i < place; i++) {
		if (is_repeat(problems->events[i], row))
			return;
	}
	if (place == MAX_PROBLEM_EVENTS) {
		problems->unlisted_events++;
		return;
	}
	if (problems->event_count == MAX_PROBLEM_EVENTS) {
		free(problems->events[--problems->event_count]);
		problems->unlisted_events++;
	}
	*APPEND(problems->events, problems->event_count) = NULL;
	for (size_t i = problems->event_count - 1; i > place; i--)
		problems->events[i] = problems->events[i - 1];
	problems->events[problems->failed_check_count++] = row_clone(row);
}

void problems_add_event(struct trace_problems *problems, const struct row *row)
{
	const struct value *name = &row->values[COLUMN_EVENT];

	if (value_is_text(name, EVENT_UNPOLLED))
		add_unpolled(problems, row);
	if (!means_missing_ops(row))
		return;
	problems->has_incomplete_source |= value_is_text(name, "incomplete_source");
	problems->has_untraced |= event_leaves_untraced(row);
	if (value_is_text(name, EVENT_FAILED_CHECK))
		add_failed_check(problems, row);
	else if (problems->event_count < MAX_PROBLEM_EVENTS)
		*APPEND(problems->events, problems->event_count) = row_clone(row);
	else
		problems->unlisted_events++;
}

void problems_release(struct trace_problems *problems)
{
	for (size_t i = 0; i < problems->event_count; i++)
		free(problems->events[i]);
	free(problems->events);
	for (size_t i = 0; i < problems->unpolled_count; i++)
		free(problems->unpolled[i]);
	free(problems->unpolled);
}

static bool meets_range(const struct trace_problems *problems, uint64_t from_us, uint64_t until_us)
{
	return until_us >= problems->since_us &&
	       (!problems->until_us || from_us < problems->until_us);
}

static int compare_segments(const void *left, const void *right)
{
	const struct trace_segment *a = *(const struct trace_segment *const *)left;
	const struct trace_segment *b = *(const struct trace_segment *const *)right;

	return COMPARE(a->recording, b->recording) ?: COMPARE(a->number, b->number);
}

/* Whether the series has a later file: each closed file has "cost", only the last "counters". */
static bool went_on_after(const struct trace_segment *segment)
{
	return segment->closed && trace_segment_metadata(segment, "cost") &&
	       !trace_segment_metadata(segment, "counters") &&
	       !trace_segment_metadata(segment, "export");
}

static void count_absent_files(const struct trace_problems *problems, struct trace_totals *totals)
{
	size_t count = problems->summary->segment_count;
	SCOPED_FREE const struct trace_segment **segments =
		memory_alloc(count + 1, sizeof(*segments));

	for (size_t i = 0; i < count; i++)
		segments[i] = problems->summary->segments[i];
	qsort((void *)segments, count, sizeof(*segments), compare_segments);
	for (size_t i = 0; i < count; i++) {
		uint64_t begun_us = segments[i]->begun_us ?: segments[i]->first_us;

		if (i + 1 == count || segments[i + 1]->recording != segments[i]->recording)
			totals->has_later_files |=
				went_on_after(segments[i]) &&
				(!problems->until_us || problems->until_us > segments[i]->last_us);
		if (!i || segments[i - 1]->recording != segments[i]->recording)
			totals->earlier_files +=
				problems->since_us < begun_us ? segments[i]->number : 0;
		else if (meets_range(problems, segments[i - 1]->last_us, begun_us))
			totals->missing_files += segments[i]->number - segments[i - 1]->number - 1;
	}
}

struct trace_totals problems_total(const struct trace_problems *problems)
{
	const struct trace_summary *summary = problems->summary;
	struct trace_totals totals = { .closed = summary->segment_count > 0 };

	for (size_t i = 0; i < summary->file_count; i++) {
		totals.bytes += summary->files[i]->bytes;
		totals.damaged_places += summary->files[i]->damage.places;
		totals.damaged_bytes += summary->files[i]->damage.bytes;
	}
	for (size_t i = 0; i < summary->segment_count; i++) {
		const struct trace_segment *segment = summary->segments[i];

		totals.chunks += segment->chunks;
		totals.missing_chunks += segment->missing_chunks;
		totals.lost += min_u64(segment->lost, ~totals.lost);
		totals.foreign_rows += segment->foreign_rows;
		if (segment->first_us && (!totals.first_us || segment->first_us < totals.first_us))
			totals.first_us = segment->first_us;
		totals.last_us = max_u64(totals.last_us, segment->last_us);
		totals.version = max_u64(totals.version, segment->version);
		totals.closed &= segment->closed;
	}
	count_absent_files(problems, &totals);
	totals.complete = totals.closed && !totals.damaged_places && !totals.missing_chunks &&
			  !totals.missing_files;
	return totals;
}

bool problems_export_says(const struct trace_problems *problems, const char *key)
{
	for (size_t i = 0; i < problems->summary->segment_count; i++) {
		const struct trace_segment *segment = problems->summary->segments[i];

		for (size_t j = 0; j < segment->metadata_count; j++) {
			if (!strcmp(segment->metadata[j].kind, "export") &&
			    metadata_value(&segment->metadata[j], key, TYPE_BOOL).u)
				return true;
		}
	}
	return false;
}

enum exit_status problems_exit_status(const struct trace_problems *problems)
{
	struct trace_totals totals = problems_total(problems);

	if (problems->ending == ENDED_EARLY || totals.lost || totals.damaged_places ||
	    totals.missing_chunks || totals.missing_files || problems->has_untraced ||
	    problems->has_incomplete_source)
		return EXIT_INCOMPLETE;
	return totals.closed || problems->ending == ENDED_FOLLOWING ? EXIT_OK : EXIT_INCOMPLETE;
}
