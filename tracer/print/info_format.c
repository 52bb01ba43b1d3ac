#include "tracer/print/info_format.h"

#include <inttypes.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "tracer/format/escape.h"
#include "tracer/format/row_data.h"
#include "tracer/format/value_format.h"
#include "tracer/problems/threshold.h"
#include "tracer/problems/warnings.h"

#define NAME_WIDTH 18
#define OVERVIEW_ITEMS 20

const char *const counted_states[COUNTED_STATE_COUNT] = {
	STATE_DONE, STATE_IN_FLIGHT, STATE_DROPPED, STATE_UNKNOWN_END, "other",
};

/* The figures that both formats begin with. */
struct info_overview {
	struct metadata_item items[OVERVIEW_ITEMS];
};

/* The JSON keys that come after the overview. */
static const char *const other_keys[] = { "types", "states", "events", "unlisted_events",
					  "joined" };

static struct value unless_zero(uint64_t number)
{
	return number ? value_uint(number) : UNKNOWN_VALUE;
}

/* A summary's time is the start of its second, which may lie before the recording. */
static uint64_t start_us(const struct row_counts *counts, const struct trace_problems *problems)
{
	uint64_t first_us = counts->first_us;

	if (!counts->summarized)
		return problems_total(problems).first_us;
	for (size_t i = 0; i < problems->summary->segment_count; i++)
		first_us =
			min_u64(first_us, problems->summary->segments[i]->begun_us ?: UINT64_MAX);
	return first_us;
}

static struct info_overview overview_of(const struct row_counts *counts,
					const struct trace_problems *problems)
{
	struct trace_totals totals = problems_total(problems);

	return (struct info_overview){ {
		{ "file", TYPE_TEXT, value_string(problems->summary->files[0]->name) },
		{ "format_version", TYPE_UINT, unless_zero(totals.version) },
		{ "complete", TYPE_BOOL,
		  value_uint(totals.complete && !problems->has_untraced &&
			     !problems->has_incomplete_source) },
		{ "closed", TYPE_BOOL, value_uint(totals.closed) },
		{ "rows", TYPE_UINT, value_uint(counts->rows) },
		{ "summarized_ops", TYPE_UINT,
		  threshold_of(problems->summary).min_latency_us ? value_uint(counts->summarized)
								 : ABSENT_VALUE },
		{ "lost", TYPE_UINT, totals.chunks ? value_uint(totals.lost) : UNKNOWN_VALUE },
		{ "start", TYPE_TIME, unless_zero(start_us(counts, problems)) },
		{ "end", TYPE_TIME, unless_zero(totals.last_us) },
		{ "first_op", TYPE_TIME, unless_zero(counts->first_us) },
		{ "last_op", TYPE_TIME, unless_zero(counts->last_us) },
		{ "bytes", TYPE_UINT, value_uint(totals.bytes) },
		{ "bytes_per_row", TYPE_FLOAT, value_ratio(totals.bytes, counts->rows) },
		{ "chunks", TYPE_UINT, value_uint(totals.chunks) },
		{ "missing_chunks", TYPE_UINT, value_uint(totals.missing_chunks) },
		{ "damaged_places", TYPE_UINT, value_uint(totals.damaged_places) },
		{ "damaged_bytes", TYPE_UINT, value_uint(totals.damaged_bytes) },
		{ "host_samples", TYPE_UINT, value_uint(counts->host_samples) },
		{ "background_spans", TYPE_UINT, value_uint(counts->background_spans) },
		{ "skipped_rows", TYPE_UINT, value_uint(totals.foreign_rows) },
	} };
}

/* Metadata entries of one kind are shown together, where the first one is. */
static bool is_first_of_kind(const struct trace_segment *segment, size_t index)
{
	for (size_t i = index; i--;) {
		if (!strcmp(segment->metadata[i].kind, segment->metadata[index].kind))
			return false;
	}
	return true;
}

/* The next entry of the same kind, or NULL. */
static const struct metadata *next_of_kind(const struct trace_segment *segment,
					   const struct metadata *entry)
{
	for (const struct metadata *next = entry + 1;
	     next < segment->metadata + segment->metadata_count; next++) {
		if (!strcmp(next->kind, entry->kind))
			return next;
	}
	return NULL;
}

static void text_name(struct buffer *out, size_t indent, const char *name)
{
	size_t start = out->length;

	buffer_printf(out, "%*s", (int)indent, "");
	escape_text(out, name, strlen(name));
	do
		buffer_append_char(out, ' ');
	while (out->length - start < NAME_WIDTH);
}

static void text_items(struct buffer *out, size_t indent, const struct metadata_item *items,
		       size_t count)
{
	for (const struct metadata_item *item = items; item < items + count; item++) {
		if (item->value.state == VALUE_ABSENT)
			continue;
		text_name(out, indent, item->key);
		format_text(out, COLUMN_OF_TYPE(item->type), &item->value);
		buffer_append_char(out, '\n');
	}
}

static void get_type_names(const char *names[static TABLE_COUNT])
{
	for (enum table_id table = 0; table < TABLE_COUNT; table++)
		names[table] = row_types[table].name;
}

static void text_counts(struct buffer *out, const char *title, const char *const *names,
			const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!numbers[i])
			continue;
		buffer_append_string(out, TAKE(title) ?: "");
		text_name(out, 2, names[i]);
		buffer_printf(out, "%" PRIu64 "\n", numbers[i]);
	}
}

/* The entry's id is not printed, because its items hold the same information. */
static void text_listed_entry(struct buffer *out, const struct metadata *entry)
{
	buffer_append_char(out, ' ');
	for (const struct metadata_item *item = entry->items;
	     item < entry->items + entry->item_count; item++) {
		if (item->value.state == VALUE_ABSENT)
			continue;
		buffer_append_char(out, ' ');
		escape_word(out, item->key, strlen(item->key));
		buffer_append_char(out, '=');
		format_word(out, item->type, &item->value);
	}
	buffer_append_char(out, '\n');
}

static void text_metadata(struct buffer *out, const struct trace_segment *segment)
{
	for (size_t i = 0; i < segment->metadata_count; i++) {
		if (!is_first_of_kind(segment, i))
			continue;
		buffer_append_char(out, '\n');
		escape_text(out, segment->metadata[i].kind, strlen(segment->metadata[i].kind));
		buffer_append_string(out, ":\n");
		for (const struct metadata *entry = &segment->metadata[i]; entry;
		     entry = next_of_kind(segment, entry)) {
			if (entry->id)
				text_listed_entry(out, entry);
			else
				text_items(out, 2, entry->items, entry->item_count);
		}
	}
}

void info_append_text(struct buffer *out, const struct row_counts *counts,
		      const struct trace_problems *problems)
{
	const struct trace_summary *summary = problems->summary;
	struct info_overview overview = overview_of(counts, problems);
	const char *type_names[TABLE_COUNT];

	get_type_names(type_names);
	text_items(out, 0, overview.items, OVERVIEW_ITEMS);
	text_counts(out, "\nrows by type:\n", type_names, counts->by_table, TABLE_COUNT);
	text_counts(out, "\nrows by state:\n", counted_states, counts->by_state,
		    COUNTED_STATE_COUNT);
	for (size_t i = 0; i < problems->event_count; i++) {
		buffer_append_string(out, i ? "  " : "\nlosses and gaps:\n  ");
		problems_describe_event(out, problems->events[i]);
		buffer_append_char(out, '\n');
	}
	if (problems->unlisted_events)
		buffer_printf(out, "  and %" PRIu64 " more\n", problems->unlisted_events);
	for (size_t i = 0; i < summary->segment_count; i++) {
		if (i)
			buffer_printf(out, "\n== joined trace %zu ==\n", i + 1);
		text_metadata(out, summary->segments[i]);
	}
}

static void json_items(struct json_writer *json, const struct metadata_item *items, size_t count)
{
	for (const struct metadata_item *item = items; item < items + count; item++)
		format_json_member(json, item->key, COLUMN_OF_TYPE(item->type), &item->value);
}

static void json_counts(struct json_writer *json, const char *key, const char *const *names,
			const uint64_t *numbers, size_t count)
{
	json_open_object(json, key);
	for (size_t i = 0; i < count; i++) {
		if (numbers[i])
			json_uint(json, names[i], numbers[i]);
	}
	json_close_object(json);
}

static void json_entry(struct json_writer *json, const char *key, const struct metadata *entry)
{
	json_open_object(json, key);
	if (entry->id)
		json_string(json, "id", entry->id);
	json_items(json, entry->items, entry->item_count);
	json_close_object(json);
}

static bool is_reserved_key(const struct info_overview *overview, const char *key)
{
	bool is_reserved = false;

	for (size_t i = 0; i < OVERVIEW_ITEMS; i++)
		is_reserved |= !strcmp(key, overview->items[i].key);
	for (size_t i = 0; i < ARRAY_SIZE(other_keys); i++)
		is_reserved |= !strcmp(key, other_keys[i]);
	return is_reserved;
}

/* Adds a key for each kind to the open object. A kind that is a reserved key gets a prefix. */
static void json_metadata(struct json_writer *json, const struct trace_segment *segment,
			  const struct info_overview *overview)
{
	for (size_t i = 0; i < segment->metadata_count; i++) {
		const struct metadata *first = &segment->metadata[i];
		SCOPED_FREE char *key = NULL;

		if (!is_first_of_kind(segment, i))
			continue;
		key = memory_printf("%s%s", is_reserved_key(overview, first->kind) ? "fact_" : "",
				    first->kind);
		if (!first->id && !next_of_kind(segment, first)) {
			json_entry(json, key, first);
			continue;
		}
		json_open_array(json, key);
		for (const struct metadata *entry = first; entry;
		     entry = next_of_kind(segment, entry))
			json_entry(json, NULL, entry);
		json_close_array(json);
	}
}

void info_append_json(struct buffer *out, const struct row_counts *counts,
		      const struct trace_problems *problems)
{
	const struct trace_summary *summary = problems->summary;
	struct info_overview overview = overview_of(counts, problems);
	struct json_writer json = { .out = out };
	const char *type_names[TABLE_COUNT];

	get_type_names(type_names);
	json_open_object(&json, NULL);
	json_items(&json, overview.items, OVERVIEW_ITEMS);
	json_counts(&json, "types", type_names, counts->by_table, TABLE_COUNT);
	json_counts(&json, "states", counted_states, counts->by_state, COUNTED_STATE_COUNT);
	json_open_array(&json, "events");
	for (size_t i = 0; i < problems->event_count; i++)
		row_write_json(&json, problems->events[i]);
	json_close_array(&json);
	json_uint(&json, "unlisted_events", problems->unlisted_events);
	if (summary->segment_count)
		json_metadata(&json, summary->segments[0], &overview);
	if (summary->segment_count > 1) {
		json_open_array(&json, "joined");
		for (size_t i = 1; i < summary->segment_count; i++) {
			json_open_object(&json, NULL);
			json_metadata(&json, summary->segments[i], &overview);
			json_close_object(&json);
		}
		json_close_array(&json);
	}
	json_close_object(&json);
	buffer_append_char(out, '\n');
}
