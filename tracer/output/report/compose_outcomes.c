#include <errno.h>

#include "tracer/output/report/compose.h"
#include "tracer/output/request_text.h"

const char *const side_titles[SIDE_COUNT] = { "clients' ops", "ops at their primaries",
					      "ops at replicas and shards", "MDS requests" };

static const struct field request_fields[] = {
	{ "id", "id", UNIT_LABEL },
	{ "fsid", "cluster", UNIT_CLUSTER },
	{ "entity", NULL, UNIT_TEXT },
	{ "client", NULL, UNIT_ID },
	{ "tid", NULL, UNIT_COUNT },
	{ "side", NULL, UNIT_TEXT },
	{ "state", NULL, UNIT_TEXT },
	{ "latency_us", "latency", UNIT_DURATION },
	{ "longest", "longest in", UNIT_LABEL },
	{ "during", "during", UNIT_LABEL },
	{ "time", "start", UNIT_TIME },
	{ "op", "op", UNIT_TEXT },
	{ "osd", "osd", UNIT_ID },
	{ "pg", "pg", UNIT_PG },
	{ "result", NULL, UNIT_ID },
	{ "object", "object", UNIT_TEXT },
};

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

static const char *compose_request_id(struct document *document, const struct request_id *id)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };

	request_id_append(&text, id);
	return document_keep(document, &text);
}

/* A wait for a peer is told by that peer's own bars, and a stage by its parts. */
static bool is_innermost(const struct waterfall *waterfall, const struct bar *bar)
{
	if (bar->kind != BAR_STAGE)
		return bar->kind != BAR_PART;
	if (bar->stage == STAGE_PEER_WAIT)
		return !bar->part->peer_count;
	return bar + 1 == waterfall->bars + waterfall->count || bar[1].depth <= bar->depth ||
	       !duration_known(bar[1].duration_us);
}

/* Either end may have left the message unread. */
static void append_link(struct buffer *out, const struct part *asked)
{
	buffer_append_string(out, STAGE_NETWORK ", ");
	if (asked->side == SIDE_REPLICA && asked->primary != NO_OSD)
		buffer_printf(out, "osd.%d", asked->primary);
	else
		buffer_append_string(out, asked->side == SIDE_REPLICA ? "primary" : "client");
	buffer_printf(out, " and osd.%d", asked->osd);
}

static struct value longest_place(struct document *document, const struct request *request)
{
	RELEASED_BY(waterfall_release) struct waterfall waterfall = { 0 };
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	const struct bar *longest = NULL;

	waterfall_lay_out(&waterfall, request);
	for (const struct bar *bar = waterfall.bars; bar < waterfall.bars + waterfall.count;
	     bar++) {
		if (is_innermost(&waterfall, bar) && duration_known(bar->duration_us) &&
		    (!longest || bar->duration_us > longest->duration_us))
			longest = bar;
	}
	/* The rest of such an op's time is in no row. */
	if (!longest ||
	    longest->duration_us < duration_or_zero(request_head(request)->latency_us) / 10)
		return UNKNOWN_VALUE;
	if (longest->kind == BAR_REMAINDER) {
		append_link(&text, longest->part);
	} else {
		if (longest->kind != BAR_PEER && longest->part->osd != NO_OSD)
			buffer_printf(&text, "osd.%d ", longest->part->osd);
		bar_append_label(&text, longest);
	}
	return value_string(document_keep(document, &text));
}

/* The background work that overlapped it, in each of its OSDs. */
static struct value work_beside(struct document *document, const struct request *request)
{
	const char *text = NULL;

	FOR_EACH_PART(part, request) {
		if (part->beside)
			text = document_phrase(document, "%s%s%v on osd.%i", text ?: "",
					       text ? ", " : "", part->beside, part->osd);
	}
	return text ? value_string(text) : ABSENT_VALUE;
}

static void add_requests(struct document *document, struct table spec, const struct longest *list)
{
	struct table *table = document_add_table(document, spec);

	for (size_t i = 0; i < list->count; i++) {
		const struct part *head = request_head(list->requests[i]);
		const struct request_id *id = &head->id;

		TABLE_ADD(document, table,
			  value_string(id->entity ? compose_request_id(document, id) : NULL),
			  name_value(id->cluster), name_value(id->entity),
			  id->entity ? value_int(id->client) : UNKNOWN_VALUE,
			  id->entity ? value_uint(id->tid) : UNKNOWN_VALUE,
			  value_string(side_names[head->side]),
			  value_string(part_state_names[head->state]),
			  duration_value(head->latency_us),
			  longest_place(document, list->requests[i]),
			  work_beside(document, list->requests[i]), value_uint(head->time_us),
			  name_value(head->op),
			  head->side == SIDE_MDS ? ABSENT_VALUE : osd_value(head->osd),
			  head->side == SIDE_MDS ? ABSENT_VALUE : head->pg, head->result,
			  head->object);
	}
}

static void tell_stuck(struct document *document)
{
	const struct digest *digest = document->digest;
	const struct part *head = request_head(digest->stuck.requests[0]);
	struct value place = longest_place(document, digest->stuck.requests[0]);
	const char *id = compose_request_id(document, &head->id);
	const char *detail =
		document_phrase(document, "The age of the oldest, %s, is unknown.", id);

	if (duration_known(head->latency_us))
		detail = document_phrase(document, "The oldest, %s, had waited for %d%s%s.", id,
					 (double)head->latency_us,
					 place.text ? ", longest in " : "", place.text ?: "");
	if (head->attempts == 0)
		detail = document_phrase(document,
					 "%s Its client had not sent it: the pool may be full "
					 "or paused, or its PG may have no OSD.",
					 detail);
	document_add_finding(
		document,
		(struct finding){
			"stuck", SEVERITY_FAULT,
			document_phrase(
				document,
				"%c op%p had been in flight for over a second when last seen",
				digest->stuck_count),
			detail,
			head->id.entity
				? document_phrase(document, "See: cephtrace show %s FILE...", id)
				: NULL });
}

/* Clients ask after what may not be there all the time. */
static bool is_routine(int64_t result)
{
	return result == -ENOENT || result == -ENODATA || result == -EEXIST;
}

static void tell_errors(struct document *document, enum side side)
{
	const struct top_counts *errors = &document->digest->sides[side].errors;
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
			document_phrase(document, "%c of the %s failed", count, side_titles[side]),
			document_phrase(document,
					"The commonest is %s from %v, %c time%p. ENOENT, ENODATA "
					"and EEXIST are not counted here.",
					buffer_string(&result), commonest->key.name,
					commonest->ops),
			"See: cephtrace replay --errors FILE..." });
}

static void tell_exits(struct document *document)
{
	const struct digest *digest = document->digest;

	document_add_finding(
		document,
		(struct finding){
			"osd_exit", SEVERITY_NOTE,
			document_phrase(document, "%v exited at %t", digest->first_to_exit,
					digest->first_exit_us),
			digest->osd_exits > 1
				? document_phrase(document,
						  "The traces have %c more exit%p of OSDs.",
						  digest->osd_exits - 1)
				: NULL,
			"See: cephtrace replay --events FILE..." });
}

static void tell(struct document *document)
{
	const struct side_digest *sides = document->digest->sides;
	enum side outer = sides[SIDE_CLIENT].rows ? SIDE_CLIENT : SIDE_PRIMARY;

	if (document->digest->stuck.count)
		tell_stuck(document);
	if (document->digest->osd_exits)
		tell_exits(document);
	tell_errors(document, sides[SIDE_PRIMARY].failed > sides[SIDE_CLIENT].failed ? SIDE_PRIMARY
										     : SIDE_CLIENT);
	tell_errors(document, SIDE_MDS);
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
	const struct digest *digest = document->digest;
	struct table *table;

	tell(document);
	add_requests(document,
		     (struct table){ "stuck", "Ops still stuck", "Their latency is their age.",
				     FIELDS(request_fields) },
		     &digest->stuck);
	add_requests(document,
		     (struct table){ "slowest", "The slowest ops",
				     "To draw one: cephtrace show ID FILE...",
				     FIELDS(request_fields) },
		     &digest->slowest);
	table = document_add_table(
		document, (struct table){ "outcomes", "Outcomes", FIELDS(outcome_fields) });
	for (enum side id = 0; id < SIDE_COUNT; id++) {
		const struct side_digest *side = &digest->sides[id];

		if (side->rows)
			TABLE_ADD(document, table, value_string(side_names[id]),
				  value_uint(side->rows), value_uint(side->by_state[PART_DONE]),
				  value_uint(side->failed),
				  id == SIDE_REPLICA ? ABSENT_VALUE : value_uint(side->resent),
				  value_uint(side->by_state[PART_DROPPED]),
				  value_uint(side->by_state[PART_IN_FLIGHT]),
				  value_uint(side->by_state[PART_UNKNOWN_END]));
	}
	table = document_add_table(document,
				   (struct table){ "errors", "Errors", FIELDS(error_fields) });
	for (enum side id = 0; id < SIDE_COUNT; id++) {
		const struct top_counts *errors = &digest->sides[id].errors;

		for (size_t i = 0; i < errors->count; i++) {
			const struct counted *item = &errors->items[i];
			int64_t result = (int64_t)item->key.number;

			TABLE_ADD(document, table, value_string(side_names[id]),
				  name_value(item->key.cluster), value_int(result),
				  value_string(result_name(result)), name_value(item->key.name),
				  value_uint(item->ops))
				->is_detail = i >= document->top;
		}
	}
}
