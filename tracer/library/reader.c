/*
 * The library's functions on readers. All code that may allocate is called through run(), which
 * abandons it if memory runs out. So a file must be reachable from the reader before the next
 * allocation, or cephtrace_close could not close it.
 */
#include "tracer/store/read/reader.h"

#include <locale.h>

#include "schema/base/memory.h"
#include "schema/base/utf8.h"
#include "schema/base/version.h"
#include "tracer/format/row_data.h"
#include "tracer/library/tree.h"
#include "tracer/problems/threshold.h"
#include "tracer/problems/warnings.h"

#define KNOWN_FLAGS                                                                        \
	(CEPHTRACE_EVENTS | CEPHTRACE_FOLLOW | CEPHTRACE_PAUSES | CEPHTRACE_HOST_SAMPLES | \
	 CEPHTRACE_BACKGROUND)
#define OUT_OF_MEMORY "out of memory"

struct cephtrace_reader {
	struct trace_reader *trace;
	unsigned flags;
	locale_t c_locale;
	const char *failure; /* or NULL */
	struct buffer failure_text;
	struct error err;

	enum cephtrace_step step;
	const struct row *row;		    /* if the step is CEPHTRACE_ROW */
	const struct cephtrace_value *tree; /* of the row, or NULL until it is asked for */
	struct arena tree_space;
	struct buffer json; /* of the row, or empty until it is asked for */

	struct trace_problems problems;
	struct arena summary_space;
	unsigned problem_flags;
	uint64_t lost;
	struct buffer warnings;
};

struct library_open_call {
	struct cephtrace_reader *reader;
	const char *const *paths;
	size_t count;
};

struct library_seek_call {
	struct cephtrace_reader *reader;
	uint64_t since_us, until_us;
};

const char *cephtrace_version(void)
{
	return CEPHTRACE_VERSION;
}

const char *cephtrace_error(const struct cephtrace_reader *reader)
{
	return reader ? reader->failure : OUT_OF_MEMORY;
}

static bool run(struct cephtrace_reader *reader, void (*work)(void *context), void *context)
{
	if (!cephtrace_error(reader) && !memory_try(work, context))
		reader->failure = OUT_OF_MEMORY;
	return !cephtrace_error(reader);
}

static void append_printable(struct buffer *out, const char *text, size_t length)
{
	char *room = buffer_reserve(out, 3 * length + 1);

	out->length += utf8_make_printable(room, text, length);
}

static void fail(struct cephtrace_reader *reader)
{
	struct buffer *text = &reader->failure_text;

	append_printable(text, reader->err.message, strlen(reader->err.message));
	for (const char *line = reader->err.remedy; *line;) {
		size_t length = strcspn(line, "\n");

		buffer_append_char(text, '\n');
		append_printable(text, line, length);
		line += length;
		if (*line == '\n')
			line++;
	}
	reader->failure = buffer_string(text);
}

static bool open_paths(const struct library_open_call *call, struct error *err)
{
	struct cephtrace_reader *reader = call->reader;
	const struct trace_read_options options = { .follow = reader->flags & CEPHTRACE_FOLLOW };

	if (reader->flags & ~KNOWN_FLAGS)
		return error_set(err, "libcephtrace %s does not know the flags %#x",
				 CEPHTRACE_VERSION, reader->flags & ~KNOWN_FLAGS);
	if (!call->paths || !call->count)
		return error_set(err, "name a trace file, or - for standard input");
	reader->trace = trace_reader_create(call->count, &options, err);
	for (size_t i = 0; reader->trace && i < call->count; i++) {
		if (!call->paths[i])
			return error_set(err, "path %zu is NULL", i);
		if (!trace_reader_add(reader->trace, call->paths[i], err))
			return false;
	}
	return reader->trace;
}

static void open_reader(void *context)
{
	const struct library_open_call *call = context;

	call->reader->c_locale = newlocale(LC_ALL_MASK, "C", NULL);
	if (!call->reader->c_locale)
		memory_exhausted();
	if (!open_paths(call, &call->reader->err))
		fail(call->reader);
}

struct cephtrace_reader *cephtrace_open(const char *const *paths, size_t count, unsigned flags)
{
	struct cephtrace_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->flags = flags;
	reader->step = CEPHTRACE_PAUSE;
	run(reader, open_reader, &(struct library_open_call){ reader, paths, count });
	return reader;
}

void cephtrace_close(struct cephtrace_reader *reader)
{
	if (!reader)
		return;
	trace_reader_close(reader->trace);
	if (reader->c_locale)
		freelocale(reader->c_locale);
	buffer_release(&reader->failure_text);
	arena_release(&reader->tree_space);
	buffer_release(&reader->json);
	problems_release(&reader->problems);
	arena_release(&reader->summary_space);
	buffer_release(&reader->warnings);
	free(reader);
}

static void seek(void *context)
{
	const struct library_seek_call *call = context;
	struct cephtrace_reader *reader = call->reader;

	reader->step = CEPHTRACE_PAUSE;
	problems_release(&reader->problems);
	reader->problems =
		(struct trace_problems){ .since_us = call->since_us, .until_us = call->until_us };
	if (!trace_reader_seek(reader->trace, call->since_us, call->until_us, &reader->err))
		fail(reader);
}

bool cephtrace_seek(struct cephtrace_reader *reader, uint64_t since_us, uint64_t until_us)
{
	return run(reader, seek, &(struct library_seek_call){ reader, since_us, until_us });
}

static enum cephtrace_step find_row(struct cephtrace_reader *reader)
{
	for (;;) {
		switch (trace_reader_next(reader->trace, &reader->row, &reader->err)) {
		case READ_ROW:
			if (reader->row->table == TABLE_OP_SUMMARY)
				break;
			if (reader->row->table == TABLE_HOST_SAMPLE &&
			    !(reader->flags & CEPHTRACE_HOST_SAMPLES))
				break;
			if (row_is_by_default(reader->row) &&
			    !(reader->flags & CEPHTRACE_BACKGROUND))
				break;
			if (reader->row->table != TABLE_EVENT)
				return CEPHTRACE_ROW;
			problems_add_event(&reader->problems, reader->row);
			if (reader->flags & CEPHTRACE_EVENTS)
				return CEPHTRACE_ROW;
			break;
		case READ_PAUSE:
			if (reader->flags & CEPHTRACE_PAUSES)
				return CEPHTRACE_PAUSE;
			break;
		case READ_END:
			return CEPHTRACE_END;
		case READ_FAILED:
			fail(reader);
			return CEPHTRACE_FAILED;
		}
	}
}

static void step(void *context)
{
	struct cephtrace_reader *reader = context;

	reader->tree = NULL;
	reader->json.length = 0;
	reader->step = find_row(reader);
}

enum cephtrace_step cephtrace_next(struct cephtrace_reader *reader)
{
	return run(reader, step, reader) ? reader->step : CEPHTRACE_FAILED;
}

static bool has_row(const struct cephtrace_reader *reader)
{
	return !cephtrace_error(reader) && reader->step == CEPHTRACE_ROW;
}

static void make_tree(void *context)
{
	struct cephtrace_reader *reader = context;

	arena_reset(&reader->tree_space);
	reader->tree = tree_of_row(&reader->tree_space, reader->row);
}

const struct cephtrace_value *cephtrace_row(struct cephtrace_reader *reader)
{
	return has_row(reader) && (reader->tree || run(reader, make_tree, reader)) ? reader->tree
										   : NULL;
}

static void make_json(void *context)
{
	struct cephtrace_reader *reader = context;

	row_append_json(&reader->json, reader->row);
	reader->json.bytes[--reader->json.length] = '\0';
}

const char *cephtrace_row_json(struct cephtrace_reader *reader)
{
	if (has_row(reader) && !reader->json.length) {
		/* The caller's locale may write floats with a comma. */
		locale_t callers = uselocale(reader->c_locale);

		run(reader, make_json, reader);
		uselocale(callers);
	}
	return has_row(reader) ? reader->json.bytes : NULL;
}

/* The summary counts every unread chunk as missing, which is wrong until the end is reached. */
static const struct trace_summary *without_missing_chunks(struct arena *arena,
							  const struct trace_summary *summary)
{
	struct trace_summary *copy = arena_copy(arena, summary, sizeof(*summary));

	copy->segments = arena_alloc(arena, summary->segment_count, sizeof(*copy->segments));
	for (size_t i = 0; i < summary->segment_count; i++) {
		struct trace_segment *segment =
			arena_copy(arena, summary->segments[i], sizeof(*segment));

		segment->missing_chunks = 0;
		copy->segments[i] = segment;
	}
	return copy;
}

static void update_problems(void *context)
{
	struct cephtrace_reader *reader = context;
	struct trace_problems *problems = &reader->problems;
	bool has_ended = reader->step == CEPHTRACE_END;
	bool awaits = trace_reader_awaits(reader->trace) != AWAITS_NOTHING;
	struct trace_totals totals;

	problems->summary = trace_reader_summary(reader->trace);
	arena_reset(&reader->summary_space);
	if (!has_ended)
		problems->summary =
			without_missing_chunks(&reader->summary_space, problems->summary);
	/* A pipe or followed file that is still being written is not reported as unfinished. */
	problems->ending = awaits ? ENDED_FOLLOWING : ENDED_BY_ITSELF;
	totals = problems_total(problems);
	reader->lost = totals.lost;
	reader->problem_flags =
		(has_ended ? 0 : CEPHTRACE_UNREAD) |
		(totals.damaged_places || totals.missing_chunks || totals.missing_files ||
				 problems->has_incomplete_source
			 ? CEPHTRACE_DAMAGED
			 : 0) |
		(totals.closed || awaits ? 0 : CEPHTRACE_UNFINISHED) |
		(totals.lost ? CEPHTRACE_LOST : 0) | (problems->event_count ? CEPHTRACE_GAPS : 0) |
		(totals.foreign_rows ? CEPHTRACE_SKIPPED : 0) |
		(problems->has_untraced ? CEPHTRACE_UNTRACED : 0) |
		(threshold_of(problems->summary).min_latency_us ? CEPHTRACE_THRESHOLD : 0);
}

unsigned cephtrace_problems(struct cephtrace_reader *reader)
{
	if (run(reader, update_problems, reader))
		return reader->problem_flags;
	return CEPHTRACE_UNREAD | (reader ? reader->problem_flags : 0);
}

uint64_t cephtrace_lost(struct cephtrace_reader *reader)
{
	run(reader, update_problems, reader);
	return reader ? reader->lost : 0;
}

static void append_warning(void *out, const char *message)
{
	append_printable(out, message, strlen(message));
	buffer_append_char(out, '\n');
}

static void make_warnings(void *context)
{
	struct cephtrace_reader *reader = context;

	update_problems(reader);
	reader->warnings.length = 0;
	problems_warn(&reader->problems,
		      (struct warning_sink){ append_warning, &reader->warnings });
	buffer_string(&reader->warnings);
}

const char *cephtrace_warnings(struct cephtrace_reader *reader)
{
	return run(reader, make_warnings, reader) ? reader->warnings.bytes : "";
}
