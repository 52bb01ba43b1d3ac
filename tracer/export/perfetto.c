#include "tracer/export/perfetto.h"

#include <inttypes.h>

#include "tracer/format/value_format.h"
#include "tracer/request/request_text.h"

#define MAX_DEPTH 8

struct lane {
	uint64_t free_from_us;
	uint32_t thread;
};

struct track {
	uint32_t process;
	struct lane *lanes; /* a heap, with the one that is free first on top */
	size_t lane_count;
};

struct slice {
	uint32_t process, thread;
	uint64_t start_us, end_us;
};

struct perfetto {
	struct buffer *out;
	struct buffer text;
	struct hash_map tracks;
	struct waterfall waterfall;
	uint32_t next_id; /* of a process or a thread: they share their numbers */
	uint64_t flows, left_out;
	bool has_event;
};

struct perfetto *perfetto_begin(struct buffer *out)
{
	struct perfetto *perfetto = NEW(struct perfetto);

	perfetto->out = out;
	perfetto->next_id = 1;
	buffer_append_string(out, "{\"traceEvents\":[");
	return perfetto;
}

void perfetto_destroy(struct perfetto *perfetto)
{
	struct track *track;

	for (size_t position = 0; (track = hash_map_next(&perfetto->tracks, &position));) {
		free(track->lanes);
		free(track);
	}
	hash_map_release(&perfetto->tracks);
	waterfall_release(&perfetto->waterfall);
	buffer_release(&perfetto->text);
	free(perfetto);
}

static void begin_event(struct perfetto *perfetto, const char *phase, const struct slice *slice)
{
	buffer_printf(perfetto->out, "%s\n{\"ph\":\"%s\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32,
		      perfetto->has_event ? "," : "", phase, slice->process, slice->thread);
	perfetto->has_event = true;
}

/* Appends `text` as a member of the event, and empties it. */
static void append_text(struct perfetto *perfetto, const char *key)
{
	struct value text = value_text(perfetto->text.bytes, perfetto->text.length);

	format_json_member(perfetto->out, key, COLUMN_OF_TYPE(TYPE_TEXT), &text);
	perfetto->text.length = 0;
}

static void name_track(struct perfetto *perfetto, const char *kind, const struct slice *slice)
{
	begin_event(perfetto, "M", slice);
	buffer_printf(perfetto->out, ",\"name\":\"%s_name\",\"args\":{", kind);
	append_text(perfetto, "name");
	buffer_append_string(perfetto->out, "}}");
}

/* Its name is in `text`, but for its host, which may be NULL. */
static struct track *add_track(struct perfetto *perfetto, struct hash_key key,
			       const struct value *host)
{
	struct track *track = NEW(struct track);

	track->process = perfetto->next_id++;
	hash_map_put(&perfetto->tracks, key, track);
	if (host) {
		buffer_append_string(&perfetto->text, " on ");
		format_text(&perfetto->text, COLUMN_OF_TYPE(TYPE_TEXT), host);
	}
	name_track(perfetto, "process", &(struct slice){ track->process, track->process, 0, 0 });
	return track;
}

static struct track *track_of(struct perfetto *perfetto, const struct op_record *part)
{
	bool is_osd = part->side == SIDE_PRIMARY || part->side == SIDE_REPLICA;
	struct hash_key key = { name_serial(part->id.cluster),
				is_osd ? 0 : 1 + name_serial(part->id.entity),
				(uint64_t)(is_osd ? part->osd : part->id.client) };
	struct track *track = hash_map_get(&perfetto->tracks, key);

	if (track)
		return track;
	if (is_osd)
		buffer_printf(&perfetto->text, part->osd == NO_OSD ? "osd.-" : "osd.%" PRId32,
			      part->osd);
	else
		bar_append_label(&perfetto->text, &(struct bar){ BAR_PART, .part = part });
	return add_track(perfetto, key, part->host);
}

static struct track *track_of_probes(struct perfetto *perfetto, const struct value *values)
{
	const struct value *host = &values[COLUMN_HOST], *pid = &values[COLUMN_PID];
	struct hash_key key = { UINT64_MAX, value_present(host) ? text_hash(0, host) : 0,
				value_present(pid) ? pid->u : 0 };
	struct track *track = hash_map_get(&perfetto->tracks, key);

	if (track)
		return track;
	buffer_append_string(&perfetto->text, "probes in ");
	format_text(&perfetto->text, &columns[COLUMN_COMM], &values[COLUMN_COMM]);
	buffer_append_char(&perfetto->text, '[');
	format_word(&perfetto->text, TYPE_UINT, pid);
	buffer_append_char(&perfetto->text, ']');
	return add_track(perfetto, key, value_present(host) ? host : NULL);
}

static void sift_down(struct lane *heap, size_t count, struct lane lane)
{
	size_t hole = 0, child;

	for (; (child = 2 * hole + 1) < count; hole = child) {
		child += child + 1 < count &&
			 heap[child + 1].free_from_us < heap[child].free_from_us;
		if (heap[child].free_from_us >= lane.free_from_us)
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = lane;
}

/* A microsecond lies between two ops of a lane, so that one of no length cannot seem nested. */
static void choose_lane(struct perfetto *perfetto, struct track *track, struct slice *slice)
{
	struct lane lane = { slice->end_us + 1, 0 };
	size_t hole = track->lane_count;

	slice->process = track->process;
	if (hole && track->lanes[0].free_from_us <= slice->start_us) {
		slice->thread = lane.thread = track->lanes[0].thread;
		sift_down(track->lanes, track->lane_count, lane);
		return;
	}
	slice->thread = lane.thread = perfetto->next_id++;
	*APPEND(track->lanes, track->lane_count) = lane;
	for (; hole && lane.free_from_us < track->lanes[(hole - 1) / 2].free_from_us;
	     hole = (hole - 1) / 2)
		track->lanes[hole] = track->lanes[(hole - 1) / 2];
	track->lanes[hole] = lane;
	buffer_printf(&perfetto->text, "lane %zu", track->lane_count);
	name_track(perfetto, "thread", slice);
}

static void begin_slice(struct perfetto *perfetto, const char *category, const struct slice *slice)
{
	begin_event(perfetto, "X", slice);
	buffer_printf(perfetto->out, ",\"cat\":\"%s\",\"ts\":%" PRIu64 ",\"dur\":%" PRIu64,
		      category, slice->start_us, slice->end_us - slice->start_us);
	append_text(perfetto, "name");
}

static void append_arguments(struct perfetto *perfetto, const struct op_record *part)
{
	const struct {
		enum column_id id;
		struct value value;
	} arguments[] = {
		{ COLUMN_TIME, value_uint(part->time_us) },
		{ COLUMN_STATE, value_string(op_record_state_names[part->state]) },
		{ COLUMN_COMM, name_value(part->comm) },
		{ COLUMN_PG, part->pg },
		{ part->side == SIDE_MDS ? COLUMN_PATH : COLUMN_OBJECT, part->object },
		{ COLUMN_SIZE, part->size },
		{ COLUMN_RESULT, part->result },
		{ COLUMN_ATTEMPTS, osd_value(part->attempts) },
	};

	buffer_append_string(perfetto->out, ",\"args\":{");
	request_id_append(&perfetto->text,
			  part->id.entity ? &part->id : &perfetto->waterfall.bars->part->id);
	append_text(perfetto, "id");
	for (size_t i = 0; i < ARRAY_SIZE(arguments); i++) {
		const struct column *column = &columns[arguments[i].id];

		if (value_present(&arguments[i].value))
			format_json_member(perfetto->out, column->name, column,
					   &arguments[i].value);
	}
	buffer_append_string(perfetto->out, "}}");
}

static bool has_inner_part(const struct waterfall *waterfall, const struct bar *outer)
{
	for (const struct bar *bar = outer + 1;
	     bar < waterfall->bars + waterfall->count && bar->depth > outer->depth; bar++) {
		if (bar->kind == BAR_PART && duration_known(bar->duration_us))
			return true;
	}
	return false;
}

/* A slice that a flow enters and leaves takes it over. Any number of others can then end it. */
static void append_flow(struct perfetto *perfetto, bool enters, bool leaves)
{
	perfetto->flows += !enters && leaves;
	if (enters || leaves)
		buffer_printf(perfetto->out, ",\"bind_id\":\"0x%" PRIx64 "\"%s%s", perfetto->flows,
			      enters ? ",\"flow_in\":true" : "",
			      leaves ? ",\"flow_out\":true" : "");
}

static void add_part(struct perfetto *perfetto, const struct bar *bar, struct slice *slice,
		     const struct slice *waiter)
{
	const struct op_record *part = bar->part;

	choose_lane(perfetto, track_of(perfetto, part), slice);
	if (part->side == SIDE_PRIMARY || part->side == SIDE_REPLICA || !part->op)
		buffer_append_string(&perfetto->text, op_record_kind(part->side, part->write));
	else
		format_text(&perfetto->text, COLUMN_OF_TYPE(TYPE_TEXT), part->op);
	begin_slice(perfetto, side_names[part->side], slice);
	append_flow(perfetto, waiter && waiter->process, has_inner_part(&perfetto->waterfall, bar));
	append_arguments(perfetto, part);
}

void perfetto_add(struct perfetto *perfetto, const struct request *request)
{
	struct waterfall *waterfall = &perfetto->waterfall;
	struct slice open[MAX_DEPTH] = { 0 };

	waterfall_lay_out(waterfall, request);
	for (const struct bar *bar = waterfall->bars; bar < waterfall->bars + waterfall->count;
	     bar++) {
		const struct slice *outer = bar->depth ? &open[bar->depth - 1] : NULL;
		struct slice *slice = &open[bar->depth];

		*slice = (struct slice){ 0, 0, bar->start_us, bar->start_us + bar->duration_us };
		perfetto->left_out += bar->kind == BAR_PART && !duration_known(bar->duration_us);
		if (bar->kind == BAR_PART && duration_known(bar->duration_us)) {
			add_part(perfetto, bar, slice, outer);
		} else if (bar->kind == BAR_STAGE && outer && outer->process && bar->duration_us &&
			   duration_known(bar->duration_us) && slice->end_us <= outer->end_us) {
			slice->process = outer->process;
			slice->thread = outer->thread;
			bar_append_label(&perfetto->text, bar);
			begin_slice(perfetto, "stage", slice);
			buffer_append_char(perfetto->out, '}');
		}
	}
}

void perfetto_add_probe(struct perfetto *perfetto, const struct row *row)
{
	static const enum column_id arguments[] = { COLUMN_TIME, COLUMN_STATE, COLUMN_OSD,
						    COLUMN_PG,	 COLUMN_OP,    COLUMN_THREAD,
						    COLUMN_END,	 COLUMN_FIELDS };
	uint64_t start_us = min_u64(row_time_us(row), LATEST_TIME_US);
	uint64_t latency_us = duration_of(&row->values[COLUMN_LATENCY]);
	struct slice slice = { 0, 0, start_us, start_us + duration_or_zero(latency_us) };

	choose_lane(perfetto, track_of_probes(perfetto, row->values), &slice);
	format_text(&perfetto->text, &columns[COLUMN_PROBE], &row->values[COLUMN_PROBE]);
	if (duration_known(latency_us)) {
		begin_slice(perfetto, table_names[row->table], &slice);
	} else {
		begin_event(perfetto, "i", &slice);
		buffer_printf(perfetto->out, ",\"s\":\"t\",\"cat\":\"%s\",\"ts\":%" PRIu64,
			      table_names[row->table], start_us);
		append_text(perfetto, "name");
	}
	buffer_append_string(perfetto->out, ",\"args\":{");
	for (size_t i = 0; i < ARRAY_SIZE(arguments); i++) {
		const struct column *column = &columns[arguments[i]];

		if (value_present(&row->values[arguments[i]]))
			format_json_member(perfetto->out, column->name, column,
					   &row->values[arguments[i]]);
	}
	buffer_append_string(perfetto->out, "}}");
}

void perfetto_end(struct perfetto *perfetto)
{
	buffer_append_string(perfetto->out, "\n]}\n");
}

uint64_t perfetto_left_out(const struct perfetto *perfetto)
{
	return perfetto->left_out;
}
