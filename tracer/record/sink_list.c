#include "tracer/record/sink_list.h"

#include <errno.h>

#include "schema/cli/log.h"

bool sink_list_open(struct sink_list *list, const struct sink_options *options, struct error *err)
{
	list->options = options;
	list->tick_every_ns = UINT64_MAX;
	for (size_t i = 0; i < options->type_count; i++) {
		list->sinks[i] = options->types[i]->open(options, &list->needs, err);
		if (!list->sinks[i])
			return false;
		list->count++;
		list->tick_every_ns =
			min_u64(list->tick_every_ns, options->types[i]->tick_every_ns);
	}
	return true;
}

void sink_list_close(struct sink_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		list->options->types[i]->close(list->sinks[i]);
}

static void note_failure(struct sink_list *list, const struct sink_type *type,
			 const struct error *failure)
{
	if (list->failed)
		return;
	list->failed = type;
	list->failure = *failure;
}

static bool check_failure(const struct sink_list *list, struct error *err)
{
	if (list->failed)
		*err = list->failure;
	return !list->failed;
}

static bool write_row(void *context, const struct row *row, struct error *err)
{
	struct sink_list *list = context;

	list->seen_rows += !row_is_context(row) && !row_is_by_default(row);
	list->selected_rows += !row_is_by_default(row) && sink_options_select(list->options, row);
	for (size_t i = 0; i < list->count; i++) {
		const struct sink_type *type = list->options->types[i];

		if (!type->row(list->sinks[i], row, err))
			note_failure(list, type, err);
	}
	return true;
}

struct row_sink sink_list_input(struct sink_list *list)
{
	return (struct row_sink){ write_row, list };
}

bool sink_list_start(struct sink_list *list, const struct recording_status *status,
		     struct error *err)
{
	for (size_t i = 0; i < list->count && !list->failed; i++) {
		const struct sink_type *type = list->options->types[i];

		if (type->start && !type->start(list->sinks[i], status, err))
			note_failure(list, type, err);
	}
	return check_failure(list, err);
}

bool sink_list_tick(struct sink_list *list, const struct recording_status *status,
		    struct error *err)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct sink_type *type = list->options->types[i];

		if (!type->tick(list->sinks[i], status, err))
			note_failure(list, type, err);
	}
	return check_failure(list, err);
}

bool sink_list_finish(struct sink_list *list, const struct recording_status *status,
		      struct error *err)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct sink_type *type = list->options->types[i];

		if (!type->finish(list->sinks[i], status, err))
			note_failure(list, type, err);
	}
	return check_failure(list, err);
}

bool sink_list_reader_left(const struct sink_list *list)
{
	return list->failed && list->failed->reader_may_leave && list->failure.code == EPIPE;
}

void sink_list_report(const struct sink_list *list, bool had_only_own_probes)
{
	if (!list->seen_rows && had_only_own_probes)
		log_note("no probe was hit: the traced processes did not call those functions");
	else if (!list->seen_rows)
		log_note("no ops were seen: the traced processes were idle; check with `cephtrace "
			 "list` that they "
			 "are the right processes");
	else if (!list->selected_rows)
		log_note("ops were seen, but none matched the filter");
	for (size_t i = 0; i < list->count && list->selected_rows; i++) {
		if (list->options->types[i]->report)
			list->options->types[i]->report(list->sinks[i]);
	}
}
