#include "tracer/assemble/osd/request.h"

#include "tracer/assemble/osd/description.h"

/* A stuck request is read from memory after the tick, so its stamps can be this much later. */
#define MAX_READ_DELAY_NS 60000000000ull

#define AT(id) (&snapshot->fields->at[F_##id])

void request_release(struct osd_request *request)
{
	timeline_release(&request->hits);
	timeline_release(&request->events);
	transaction_ops_release(&request->transaction);
}

uint64_t request_start_stamp_ns(const struct osd_fields *fields)
{
	return history_start_ns(&(struct request_history){
		.received_ns = osd_fields_stamp_ns(fields, F_RECEIVED),
		.throttled_ns = osd_fields_stamp_ns(fields, F_THROTTLED) });
}

/* The monotonic time of a stamp that was taken after the request was queued. */
static uint64_t time_of(const struct osd_state *state, const struct osd_request *request,
			const struct request_snapshot *snapshot, uint64_t stamp_ns)
{
	return wall_clock_to_monotonic(&state->assembly->open.clock, stamp_ns, request->queued_ns,
				       snapshot->time_ns +
					       (snapshot->is_end ? 0 : MAX_READ_DELAY_NS));
}

static uint64_t time_in_messenger(const struct osd_state *state, const struct osd_request *request,
				  const struct request_snapshot *snapshot, enum osd_field stamp)
{
	return monotonic_of(state, osd_fields_stamp_ns(snapshot->fields, stamp),
			    request->queued_ns ?: snapshot->time_ns);
}

static void read_events(struct osd_state *state, const struct osd_request *request,
			const struct request_snapshot *snapshot, struct request_timeline *timeline)
{
	const struct osd_fields *fields = snapshot->fields;

	for (size_t i = 0; i < osd_fields_count(fields, F_EVENTS); i++) {
		uint64_t time_ns =
			time_of(state, request, snapshot, osd_fields_event_ns(fields, i));

		if (!snapshot->is_end && time_ns > snapshot->time_ns)
			break;
		timeline_append_event(timeline, osd_fields_member(fields, F_EVENTS, i, F_NAME),
				      time_ns, &state->reasons);
	}
	timeline->is_cut |= AT(EVENTS)->state != VALUE_KNOWN;
}

/* Without events, the request still says when it last left the queue. */
static void read_stamps(const struct osd_request *request, const struct request_snapshot *snapshot,
			uint64_t dequeued_ns, struct request_timeline *timeline)
{
	timeline_add(timeline, request->queued_ns, MARK_QUEUED);
	if (dequeued_ns && dequeued_ns <= snapshot->time_ns &&
	    !(AT(POINTS)->u & snapshot->constants->point_delayed))
		timeline_add(timeline, dequeued_ns, MARK_REACHED);
	timeline->is_cut = true;
}

/* Fails if a step of the clock was not detected, or has made a stamp ambiguous. */
static bool are_times_sound(const struct request_timeline *events, uint64_t seen_ns)
{
	uint64_t last_ns = 1;

	for (size_t i = 0; i < events->count; i++) {
		const struct timeline_mark *mark = &events->marks[i];

		if (mark->time_ns < last_ns ||
		    (mark->kind == MARK_DONE && mark->time_ns + MAX_DONE_TO_HIT_NS < seen_ns))
			return false;
		last_ns = mark->time_ns;
	}
	return true;
}

/*
 * Whether osd.event saw all of the request's events. It misses those whose call was inlined, which
 * the request's flag points reveal.
 */
static bool has_all_probed_events(const struct osd_state *state,
				  const struct request_snapshot *snapshot,
				  const struct request_timeline *events)
{
	const struct osd_constants *bits = snapshot->constants;
	const struct {
		uint64_t point;
		unsigned kinds;
	} implied[] = {
		{ bits->point_delayed, MARKS(DELAYED) },
		{ bits->point_started, MARKS(STARTED) },
		{ bits->point_sent_to_peers, MARKS(WRITES_SENT) },
		{ bits->point_commit_sent, MARKS(REPLIED) },
	};

	if (!events->count || events->marks[0].kind != MARK_QUEUED ||
	    events->marks[0].time_ns <= missed_until_ns(state, snapshot->process) ||
	    (events->count > 1 && events->marks[1].kind != MARK_REACHED))
		return false;
	for (size_t i = 0; snapshot->is_end && i < ARRAY_SIZE(implied); i++) {
		if ((AT(POINTS)->u & implied[i].point) && !timeline_last(events, implied[i].kinds))
			return false;
	}
	/* A write that went to replicas is committed here too before it is answered. */
	return !timeline_last(events, MARKS(WRITES_SENT)) ||
	       !timeline_last(events, MARKS(REPLIED)) || timeline_last(events, MARKS(COMMITTED));
}

static void fill_history(struct osd_state *state, const struct osd_request *request,
			 const struct request_snapshot *snapshot, enum misreading misreading,
			 struct pending_row *pending)
{
	const struct osd_daemon *daemon = daemon_of(state, snapshot->process);
	struct request_history *history = &pending->history;
	struct request_timeline *timeline = &history->timeline;
	uint64_t dequeued_stamp_ns = osd_fields_stamp_ns(snapshot->fields, F_DEQUEUED);

	pending->dequeued_ns = time_of(state, request, snapshot, dequeued_stamp_ns);
	history->store = request->store;
	history->until_ns = snapshot->time_ns;
	history->is_open = !snapshot->is_end;
	if (AT(TRACKED)->u && value_present(AT(EVENTS)) && misreading != MISREAD_EVENTS) {
		read_events(state, request, snapshot, timeline);
		history->is_untimed = !are_times_sound(timeline, snapshot->time_ns);
	} else if (has_all_probed_events(state, snapshot, &request->events)) {
		timeline_copy(timeline, &request->events);
	} else {
		read_stamps(request, snapshot, pending->dequeued_ns, timeline);
		pending->is_implausible =
			!AT(TRACKED)->u && !request->events.is_cut && daemon->events_live_ns &&
			request->queued_ns > max_u64(daemon->events_live_ns,
						     missed_until_ns(state, snapshot->process));
	}
	pending->is_implausible |= misreading != MISREAD_NOTHING;
	history->is_untimed |= misreading == MISREAD_STAMPS || misreading == MISREAD_POINTS;
	if (history->is_untimed) {
		for (size_t i = 0; i < timeline->count; i++)
			timeline->marks[i].time_ns = 0;
		pending->dequeued_ns = 0;
		return;
	}
	if (pending->dequeued_ns || !dequeued_stamp_ns) {
		history->received_ns = time_in_messenger(state, request, snapshot, F_RECEIVED);
		history->throttled_ns = time_in_messenger(state, request, snapshot, F_THROTTLED);
		history->all_read_ns = time_in_messenger(state, request, snapshot, F_ALL_READ);
	}
	for (size_t i = 0; !timeline->is_cut && i < request->hits.count; i++)
		timeline_insert(timeline, request->hits.marks[i]);
	timeline->is_cut |= request->hits.is_cut;
}

static struct outcome_inputs get_outcome_inputs(const struct osd_state *state,
						const struct osd_request *request,
						const struct request_snapshot *snapshot,
						const struct pending_row *pending)
{
	const struct request_timeline *timeline = &pending->history.timeline;
	uint64_t pass_ns = pending->dequeued_ns;
	/* An evicted request has lost what its earlier hits showed. */
	bool is_remembered =
		request->queued_ns || state->assembly->open.evicted_ns[TABLE_OSD_OP] < pass_ns;
	const struct timeline_mark *stored =
		timeline_last(timeline, MARKS(REACHED) | MARKS(SHARD_STARTED) | MARKS(COMMITTED));

	return (struct outcome_inputs){
		.fields = snapshot->fields,
		.constants = snapshot->constants,
		.answer = request->answer_ns >= pass_ns ? request->answer : ANSWER_NONE,
		.answer_result = request->answer_result,
		.would_see_answer = is_probed(state, snapshot->process, PROBED_ANSWERS) &&
				    pending->has_every_hit && is_remembered,
		.was_submitted = (request->store.submitted_ns > pass_ns && pass_ns) ||
				 (stored && stored->kind != MARK_REACHED && !timeline->is_cut),
		.was_committed = timeline->is_cut
					 ? request->store.committed_ns != 0
					 : timeline_last(timeline, MARKS(COMMITTED)) != NULL,
		.has_every_mark = !timeline->is_cut,
	};
}

static void classify_client_op(const struct outcome_inputs *inputs,
			       const struct request_snapshot *snapshot, struct pending_row *pending,
			       struct row *row)
{
	const struct osd_constants *bits = snapshot->constants;
	struct value is_write = outcome_is_write(inputs);
	struct value *values = row->values;

	values[COLUMN_WRITE] = is_write;
	if (value_present(&is_write))
		values[COLUMN_KIND] = value_string(is_write.u ? KIND_WRITE : KIND_READ);
	pending->has_shards = osd_fields_are_erasure_coded(snapshot->fields);
	pending->has_started = !value_present(AT(POINTS)) || (AT(POINTS)->u & bits->point_started);
	pending->has_sent = AT(POINTS)->u & bits->point_sent_to_peers;
	pending->history.path = is_write.u ? IO_PATH_WRITE : IO_PATH_READ;
	pending->history.copies = outcome_copies(snapshot->fields);
	if (!value_present(AT(POINTS))) {
		pending->has_sent = is_write.u || pending->has_shards;
	} else if (pending->has_shards && is_write.u) {
		pending->has_sent =
			inputs->was_submitted || (AT(POINTS)->u & bits->point_commit_sent);
	} else if (pending->has_shards && AT(LAST_POINT)->u == bits->point_started &&
		   values[COLUMN_RESULT].i >= 0 && outcome_reads_data(snapshot->fields)) {
		pending->has_sent = true;
		pending->history.path = IO_PATH_SHARDED_READ;
	}
}

static void classify_sub_op(const struct osd_request *request, uint64_t type,
			    struct pending_row *pending, struct row *row)
{
	bool is_write = type != MESSAGE_SHARD_READ;

	row->values[COLUMN_WRITE] = value_uint(is_write);
	row->values[COLUMN_KIND] = value_string(is_write ? KIND_SUB_WRITE : KIND_SUB_READ);
	if (is_write)
		row->values[COLUMN_OPS] = request->transaction.list;
	pending->history.path = type == MESSAGE_REPLICA_WRITE ? IO_PATH_REPLICA_WRITE
				: is_write		      ? IO_PATH_SHARD_WRITE
							      : IO_PATH_SHARD_READ;
}

/* A write with no transaction may have waited for a PG log commit that no hit showed. */
static void allow_for_unseen_logging(const struct outcome_inputs *inputs, const struct row *row,
				     struct request_history *history)
{
	const struct timeline_mark *last = timeline_last(&history->timeline, ~MARKS(DONE));
	bool may_lack_mark =
		inputs->answer ? inputs->answer == ANSWER_LOGGED && history->is_untimed
			       : !inputs->would_see_answer || row->values[COLUMN_RESULT].i < 0;

	if (history->path == IO_PATH_WRITE && !history->is_open && may_lack_mark && last &&
	    !history->timeline.is_cut &&
	    (last->kind == MARK_STARTED || last->kind == MARK_REACHED) &&
	    value_is_text(&row->values[COLUMN_STATE], STATE_DONE))
		timeline_insert_after(&history->timeline, last,
				      (struct timeline_mark){ 0, MARK_LOGGING, 0, NULL });
}

static void fill_origin(struct osd_state *state, const struct request_snapshot *snapshot,
			enum misreading misreading, struct row *row)
{
	const struct osd_daemon *daemon = daemon_of(state, snapshot->process);
	uint64_t start_ns =
		misreading == MISREAD_STAMPS ? 0 : request_start_stamp_ns(snapshot->fields);

	row->values[COLUMN_PID] = daemon->pid;
	row->values[COLUMN_OSD] = daemon->osd;
	row->values[COLUMN_FSID] = daemon->fsid;
	if (!start_ns) {
		row->values[COLUMN_SEEN_AT] =
			open_ops_wall_time(&state->assembly->open, snapshot->time_ns);
		return;
	}
	row->values[COLUMN_TIME] = value_uint(start_ns / 1000);
	row->values[COLUMN_SEEN_AT] = ABSENT_VALUE;
}

void request_begin_row(struct osd_state *state, const struct osd_request *request,
		       const struct request_snapshot *snapshot, struct pending_row *pending,
		       struct row *row)
{
	enum misreading misreading =
		plausibility_find_misreading(&state->assembly->open.clock, snapshot);
	struct outcome_inputs inputs;

	description_fill(snapshot->fields, &state->peers, &state->assembly->row_arena, row);
	fill_origin(state, snapshot, misreading, row);
	*pending = (struct pending_row){
		.request_key = peers_key_of_request(snapshot->process, snapshot->fields),
		.object_key = peers_key_of_object(snapshot->process, snapshot->fields),
	};
	fill_history(state, request, snapshot, misreading, pending);
	pending->has_every_hit = missed_until_ns(state, snapshot->process) < pending->dequeued_ns;
	inputs = get_outcome_inputs(state, request, snapshot, pending);
	if (snapshot->is_end) {
		struct request_outcome outcome =
			misreading == MISREAD_POINTS
				? (struct request_outcome){ STATE_DONE, UNKNOWN_VALUE }
				: outcome_of(&inputs);

		daemon_of(state, snapshot->process)->has_misread_stamps =
			misreading == MISREAD_STAMPS;
		row->values[COLUMN_STATE] = value_string(outcome.state);
		row->values[COLUMN_RESULT] = outcome.result;
	}
	if (AT(TYPE)->u == MESSAGE_CLIENT_OP)
		classify_client_op(&inputs, snapshot, pending, row);
	else
		classify_sub_op(request, AT(TYPE)->u, pending, row);
	pending->history.expects_store_times =
		row->values[COLUMN_WRITE].u &&
		(is_probed(state, snapshot->process, PROBED_STORE) ||
		 is_unavailable(state, snapshot->process, PROBED_STORE));
	pending->history.hides_shard_waits =
		pending->has_shards && pending->has_started &&
		is_unavailable(state, snapshot->process, PROBED_SHARDS);
	allow_for_unseen_logging(&inputs, row, &pending->history);
}
