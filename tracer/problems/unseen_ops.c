#include "tracer/problems/unseen_ops.h"

#include <inttypes.h>

#include "schema/row/names.h"
#include "tracer/format/escape.h"

#define MAX_NAMED 10

/* The parts of an event's detail, "WHO: REASON". A redacted one has only WHO. */
struct unpolled_detail {
	struct value who, reason;
};

bool unseen_ops_in_old_trace(const struct trace_summary *summary)
{
	for (size_t i = 0; i < summary->segment_count; i++) {
		const struct trace_segment *segment = summary->segments[i];

		for (size_t j = 0; j < segment->metadata_count; j++) {
			const struct metadata *metadata = &segment->metadata[j];

			if (!strcmp(metadata->kind, "recording") &&
			    !metadata_value(metadata, "polls", TYPE_BOOL).u)
				return true;
		}
	}
	return false;
}

static struct unpolled_detail split_detail(const struct row *event)
{
	const struct value *detail = &event->values[COLUMN_DETAIL];
	struct value text = value_present(detail) && detail->length ? *detail : value_string("?");
	const char *colon = memmem(text.text, text.length, ": ", 2);
	size_t who_bytes = colon ? (size_t)(colon - text.text) : text.length;

	return (struct unpolled_detail){
		value_text(text.text, who_bytes),
		colon ? value_text(colon + 2, text.length - who_bytes - 2)
		      : value_string("the trace does not say why"),
	};
}

static bool have_same_reason(const struct row *a, const struct row *b)
{
	struct value left = split_detail(a).reason, right = split_detail(b).reason;

	return !name_compare(&left, &right);
}

static bool is_first_with_reason(const struct trace_problems *problems, size_t index)
{
	for (size_t i = 0; i < index; i++) {
		if (have_same_reason(problems->unpolled[i], problems->unpolled[index]))
			return false;
	}
	return true;
}

static void append_process(struct buffer *out, const struct row *event)
{
	const struct value *pid = &event->values[COLUMN_PID], *host = &event->values[COLUMN_HOST];
	struct value who = split_detail(event).who;

	escape_text(out, who.text, who.length);
	if (value_present(pid))
		buffer_printf(out, " (process %" PRIu64 ")", pid->u);
	if (value_present(host)) {
		buffer_append_string(out, " on ");
		escape_text(out, host->text, host->length);
	}
}

bool unseen_ops_describe_next(const struct trace_problems *problems, size_t *position,
			      struct buffer *out)
{
	const struct row *first;
	struct value reason;
	size_t count = 0;

	while (*position < problems->unpolled_count && !is_first_with_reason(problems, *position))
		++*position;
	if (*position == problems->unpolled_count)
		return false;
	first = problems->unpolled[*position];
	buffer_append_string(out, "Ops that were stuck before the recording are unseen in ");
	for (size_t i = (*position)++; i < problems->unpolled_count; i++) {
		if (!have_same_reason(first, problems->unpolled[i]) || ++count > MAX_NAMED)
			continue;
		buffer_append_string(out, count > 1 ? ", " : "");
		append_process(out, problems->unpolled[i]);
	}
	if (count > MAX_NAMED)
		buffer_printf(out, " and %zu more", count - MAX_NAMED);
	reason = split_detail(first).reason;
	buffer_append_string(out, ": ");
	escape_text(out, reason.text, reason.length);
	buffer_append_char(out, '.');
	return true;
}
