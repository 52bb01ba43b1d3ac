/* cephtrace export --format ctrace: the selected rows as a trace of their own. */
#include "tracer/analysis/redact.h"
#include "tracer/cmd/export.h"
#include "tracer/cmd/redact_key.h"
#include "tracer/store/writer.h"

struct copy {
	struct trace_writer *writer;
	const struct siphash_key *key; /* or NULL */
	struct arena scratch;
	uint64_t last_us;
};

static bool copy_row(void *context, const struct row *row, struct error *err)
{
	struct copy *copy = context;
	struct row copied;

	arena_reset(&copy->scratch);
	copied = copy->key ? redact_row(*copy->key, row, &copy->scratch) : *row;
	/* Each op comes only once. */
	copied.values[COLUMN_SERIAL] = ABSENT_VALUE;
	copy->last_us = max_u64(copy->last_us, row_time_us(row));
	return trace_writer_add(copy->writer, &copied, err);
}

static void copy_fact(struct copy *copy, const struct fact *fact, const char *recording)
{
	struct fact copied;

	arena_reset(&copy->scratch);
	copied = copy->key ? redact_fact(*copy->key, fact, &copy->scratch) : *fact;
	if (recording)
		copied.id = arena_printf(&copy->scratch, "%s%s%s", recording, fact->id ? "/" : "",
					 fact->id ?: "");
	if (copied.kind)
		trace_writer_set_fact(copy->writer, &copied);
}

/* The facts of different recordings must not replace each other. */
static void copy_facts(struct copy *copy, const struct trace_summary *summary)
{
	bool several = false;

	for (size_t i = 1; i < summary->part_count; i++)
		several |= summary->parts[i]->recording != summary->parts[0]->recording;
	for (size_t i = 0; i < summary->part_count; i++) {
		const struct trace_part *part = summary->parts[i];
		SCOPED_FREE char *recording =
			memory_printf("%016llx", (unsigned long long)part->recording);

		for (size_t j = 0; j < part->fact_count; j++)
			copy_fact(copy, &part->facts[j], several ? recording : NULL);
	}
}

/* The copy is whole in itself, so it has to say that its source was not. */
static bool note_incomplete_source(struct copy *copy, uint64_t time_us, struct error *err)
{
	struct row event = { .table = TABLE_EVENT };

	event.values[COLUMN_TIME] = value_uint(time_us);
	event.values[COLUMN_EVENT] = value_string("incomplete_source");
	event.values[COLUMN_PID] = event.values[COLUMN_AMOUNT] = event.values[COLUMN_DETAIL] =
		ABSENT_VALUE;
	return trace_writer_add(copy->writer, &event, err);
}

static bool finish(struct copy *copy, const struct findings *findings,
		   const struct export_options *options, struct error *err)
{
	struct findings_totals totals = findings_total(findings);
	uint64_t end_us =
		max_u64(copy->last_us, min_u64(totals.last_us, options->filter->until_us - 1));
	bool is_whole =
		totals.complete && !totals.foreign_rows && findings->ending == ENDED_BY_ITSELF;
	const struct fact_item items[] = {
		{ "filtered", TYPE_BOOL,
		  value_uint(!row_filter_is_empty(options->filter) ||
			     findings_source_is_filtered(findings)) },
		{ "redacted", TYPE_BOOL, value_uint(options->redact) },
	};

	copy_facts(copy, findings->summary);
	trace_writer_set_fact(copy->writer,
			      &(struct fact){ "export", NULL, items, ARRAY_SIZE(items) });
	trace_writer_set_lost(copy->writer, totals.lost);
	return (is_whole || note_incomplete_source(copy, end_us, err)) &&
	       trace_writer_finish(copy->writer, end_us, err);
}

bool export_trace(struct input *input, const struct export_options *options, struct error *err)
{
	SCOPED(trace_writer)
	writer = trace_writer_open(options->file.path ?: "-", options->file.force, err);
	struct siphash_key key;
	struct copy copy = { writer, .key = options->redact ? &key : NULL };
	const struct input_consumer consumer = { .sink = { copy_row, &copy },
						 .takes_events = true };
	bool ok = writer &&
		  (!options->redact ||
		   redact_key_load(options->key_path, &options->file, &key, err)) &&
		  input_read(input, &consumer, err) &&
		  finish(&copy, input_findings(input), options, err);

	arena_release(&copy.scratch);
	return ok;
}
