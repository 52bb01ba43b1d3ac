#include "tracer/report/compose.h"
#include "tracer/request/request_text.h"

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
static void append_link(struct buffer *out, const struct op_record *asked)
{
	buffer_append_string(out, STAGE_NETWORK ", ");
	if (asked->side->is_replica && asked->primary != NO_OSD)
		buffer_printf(out, "osd.%d", asked->primary);
	else
		buffer_append_string(out, asked->side->is_replica ? "primary" : "client");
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
		const struct op_record *head = request_head(list->requests[i]);
		const struct request_id *id = &head->id;

		TABLE_ADD(document, table,
			  value_string(id->entity ? compose_request_id(document, id) : NULL),
			  name_value(id->cluster), name_value(id->entity),
			  id->entity ? value_int(id->client) : UNKNOWN_VALUE,
			  id->entity ? value_uint(id->tid) : UNKNOWN_VALUE,
			  value_string(head->side->name),
			  value_string(op_record_state_names[head->state]),
			  duration_value(head->latency_us),
			  longest_place(document, list->requests[i]),
			  work_beside(document, list->requests[i]), value_uint(head->time_us),
			  name_value(head->op),
			  head->side->is_rados ? osd_value(head->osd) : ABSENT_VALUE,
			  head->side->is_rados ? head->pg : ABSENT_VALUE, head->result,
			  head->object);
	}
}

static void tell_stuck(struct document *document)
{
	const struct report_stats *stats = document->stats;
	const struct op_record *head = request_head(stats->stuck.requests[0]);
	struct value place = longest_place(document, stats->stuck.requests[0]);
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
				stats->stuck_count),
			detail,
			head->id.entity
				? document_phrase(document, "See: cephtrace show %s FILE...", id)
				: NULL });
}

static void tell_exits(struct document *document)
{
	const struct report_stats *stats = document->stats;

	document_add_finding(
		document,
		(struct finding){
			"osd_exit", SEVERITY_NOTE,
			document_phrase(document, "%v exited at %t", stats->first_to_exit,
					stats->first_exit_us),
			stats->osd_exits > 1
				? document_phrase(document,
						  "The traces have %c more exit%p of OSDs.",
						  stats->osd_exits - 1)
				: NULL,
			"See: cephtrace replay --events FILE..." });
}

void compose_longest(struct document *document)
{
	const struct report_stats *stats = document->stats;

	if (stats->stuck.count)
		tell_stuck(document);
	if (stats->osd_exits)
		tell_exits(document);
	add_requests(document,
		     (struct table){ "stuck", "Ops still stuck", "Their latency is their age.",
				     FIELDS(request_fields) },
		     &stats->stuck);
	add_requests(document,
		     (struct table){ "slowest", "The slowest ops",
				     "To draw one: cephtrace show ID FILE...",
				     FIELDS(request_fields) },
		     &stats->slowest);
}
