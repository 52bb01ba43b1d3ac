#include <errno.h>

#include "tracer/report/compose.h"
#include "tracer/request/request_text.h"

static const struct field outcome_fields[] = {
	{ "side", "side", UNIT_TEXT },
	{ "ops", "ops", UNIT_COUNT },
	{ "done", "done", UNIT_COUNT },
	{ "failed", "failed", UNIT_COUNT },
	{ "resent", "resent", UNIT_COUNT },
	{ "dropped", "dropped", UNIT_COUNT },
	{ "in_flight", "in flight", UNIT_COUNT },
	{ "unknown_end", "unknown end", UNIT_COUNT },
};

static const struct field error_fields[] = {
	{ "side", "side", UNIT_TEXT },	 { "fsid", "cluster", UNIT_CLUSTER },
	{ "result", "result", UNIT_ID }, { "name", "name", UNIT_TEXT },
	{ "op", "op", UNIT_TEXT },	 { "ops", "ops", UNIT_COUNT },
};

/* Clients ask after what may not be there all the time. */
static bool is_routine(int64_t result)
{
	return result == -ENOENT || result == -ENODATA || result == -EEXIST;
}

static void tell_errors(struct document *document, enum side_id side)
{
	const struct top_counts *errors = &document->stats->sides[side].errors;
	RELEASED_BY(buffer_release) struct buffer result = { 0 };
	const struct counted *commonest = NULL;
	uint64_t count = 0;

	for (size_t i = 0; i < errors->count; i++) {
		const struct counted *item = &errors->items[i];

		if (is_routine((int64_t)item->key.number))
			continue;
		count += item->ops;
		commonest = commonest ?: item;
	}
	if (!commonest)
		return;
	result_append(&result, (int64_t)commonest->key.number);
	document_add_finding(
		document,
		(struct finding){
			"errors", SEVERITY_NOTE,
			document_phrase(document, "%c of the %s failed", count,
					op_sides[side].title),
			document_phrase(document,
					"The commonest is %s from %v, %c time%p. ENOENT, ENODATA "
					"and EEXIST are not counted here.",
					buffer_string(&result), commonest->key.name,
					commonest->ops),
			"See: cephtrace replay --errors FILE..." });
}

static void tell(struct document *document)
{
	const struct side_stats *sides = document->stats->sides;
	enum side_id outer = sides[SIDE_CLIENT].rows ? SIDE_CLIENT : SIDE_PRIMARY;

	tell_errors(document, sides[SIDE_PRIMARY].failed > sides[SIDE_CLIENT].failed ? SIDE_PRIMARY
										     : SIDE_CLIENT);
	for (enum side_id side = 0; side < SIDE_COUNT; side++) {
		if (!op_sides[side].is_rados)
			tell_errors(document, side);
	}
	if (sides[outer].resent)
		document_add_finding(
			document,
			(struct finding){
				"resends", SEVERITY_NOTE,
				document_phrase(document, "%c op%p had to be sent again",
						sides[outer].resent),
				"A client resends when a PG's OSDs change, or when it is told to "
				"back off.",
				"Look for OSDs that went down or came up, in the cluster's log." });
}

void compose_outcomes(struct document *document)
{
	const struct report_stats *stats = document->stats;
	struct table *table;

	tell(document);
	table = document_add_table(
		document, (struct table){ "outcomes", "Outcomes", FIELDS(outcome_fields) });
	for (enum side_id id = 0; id < SIDE_COUNT; id++) {
		const struct side_stats *side = &stats->sides[id];

		if (side->rows)
			TABLE_ADD(document, table, value_string(op_sides[id].name),
				  value_uint(side->rows), value_uint(side->by_state[OP_DONE]),
				  value_uint(side->failed),
				  op_sides[id].is_replica ? ABSENT_VALUE : value_uint(side->resent),
				  value_uint(side->by_state[OP_DROPPED]),
				  value_uint(side->by_state[OP_IN_FLIGHT]),
				  value_uint(side->by_state[OP_UNKNOWN_END]));
	}
	table = document_add_table(document,
				   (struct table){ "errors", "Errors", FIELDS(error_fields) });
	for (enum side_id id = 0; id < SIDE_COUNT; id++) {
		const struct top_counts *errors = &stats->sides[id].errors;

		for (size_t i = 0; i < errors->count; i++) {
			const struct counted *item = &errors->items[i];
			int64_t result = (int64_t)item->key.number;

			TABLE_ADD(document, table, value_string(op_sides[id].name),
				  name_value(item->key.cluster), value_int(result),
				  value_string(result_name(result)), name_value(item->key.name),
				  value_uint(item->ops))
				->is_detail = i >= document->top;
		}
	}
}
