#include "tracer/assemble/osd/request.h"

#include "tracer/assemble/osd/description.h"

/* A stuck request is read a little after the time that its row is for. */
#define LATEST_PEEK_NS 60000000000ull

#define AT(id) (&sighting->fields->at[F_##id])

void request_release(struct request *request)
{
	timeline_release(&request->hits);
	timeline_release(&request->events);
	transaction_ops_release(&request->transaction);
}

uint64_t request_start_stamp_ns(const struct osd_fields *fields)
{
	return history_start_ns(
		&(struct history){ .received_ns = osd_fields_stamp_ns(fields, F_RECEIVED),
				   .throttled_ns = osd_fields_stamp_ns(fields, F_THROTTLED) });
}

/* For a stamp from after the request was queued. */
static uint64_t time_of(const struct osd_state *state, const struct request *request,
			const struct sighting *sighting, uint64_t stamp_ns)
{
	return wall_clock_to_monotonic(&state->assembly->open.clock, stamp_ns, request->queued_ns,
				       sighting->time_ns + (sighting->is_end ? 0 : LATEST_PEEK_NS));
}

static uint64_t time_in_messenger(const struct osd_state *state, const struct request *request,
				  const struct sighting *sighting, enum osd_field stamp)
{
	return monotonic_of(state, osd_fields_stamp_ns(sighting->fields, stamp),
			    request->queued_ns ?: sighting->time_ns);
}

static void read_events(struct osd_state *state, const struct request *request,
			const struct sighting *sighting, struct timeline *timeline)
{
	const struct osd_fields *fields = sighting->fields;

	for (size_t i = 0; i < osd_fields_count(fields, F_EVENTS); i++) {
		uint64_t time_ns =
			time_of(state, request, sighting, osd_fields_event_ns(fields, i));

		if (!sighting->is_end && time_ns > sighting->time_ns)
			break;
		timeline_append_event(timeline, osd_fields_member(fields, F_EVENTS, i, F_NAME),
				      time_ns, &state->reasons);
	}
	timeline->is_cut |= AT(EVENTS)->state != VALUE_KNOWN;
}

/* Without events, the request still says when it last left the queue. */
static void read_stamps(const struct request *request, const struct sighting *sighting,
			uint64_t dequeued_ns, struct timeline *timeline)
{
	timeline_append(timeline, (struct mark){ request->queued_ns, MARK_QUEUED, 0, NULL });
	if (dequeued_ns && dequeued_ns <= sighting->time_ns &&
	    !(AT(POINTS)->u & sighting->constants->point_delayed))
		timeline_append(timeline, (struct mark){ dequeued_ns, MARK_REACHED, 0, NULL });
	timeline->is_cut = true;
}

/* A step of the clock that was not noticed, or that leaves a stamp with two meanings, shows here.
 */
static bool are_times_sound(const struct timeline *events, uint64_t seen_ns)
{
	uint64_t last_ns = 1;

	for (size_t i = 0; i < events->count; i++) {
		const struct mark *mark = &events->marks[i];

		if (mark->time_ns < last_ns ||
		    (mark->kind == MARK_DONE && mark->time_ns + SLOWEST_END_NS < seen_ns))
			return false;
		last_ns = mark->time_ns;
	}
	return true;
}

/* The request's own flags tell of events that we missed, as where a compiler has inlined the call.
 */
static bool has_own_events(const struct osd_state *state, const struct sighting *sighting,
			   const struct timeline *events)
{
	const struct osd_constants *bits = sighting->constants;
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
	    events->marks[0].time_ns <= missed_until_ns(state, sighting->process) ||
	    (events->count > 1 && events->marks[1].kind != MARK_REACHED))
		return false;
	for (size_t i = 0; sighting->is_end && i < ARRAY_SIZE(implied); i++) {
		if ((AT(POINTS)->u & implied[i].point) && !timeline_last(events, implied[i].kinds))
			return false;
	}
	/* A write that went to replicas is committed here too before it is answered. */
	return !timeline_last(events, MARKS(WRITES_SENT)) ||
	       !timeline_last(events, MARKS(REPLIED)) || timeline_last(events, MARKS(COMMITTED));
}

static void fill_history(struct osd_state *state, const struct request *request,
			 const struct sighting *sighting, enum misreading misreading,
			 struct account *account)
{
	const struct daemon *daemon = daemon_of(state, sighting->process);
	struct history *history = &account->history;
	struct timeline *timeline = &history->timeline;
	uint64_t dequeued_stamp_ns = osd_fields_stamp_ns(sighting->fields, F_DEQUEUED);

	account->dequeued_ns = time_of(state, request, sighting, dequeued_stamp_ns);
	history->store = request->store;
	history->until_ns = sighting->time_ns;
	history->is_open = !sighting->is_end;
	if (AT(TRACKED)->u && value_present(AT(EVENTS)) && misreading != MISREAD_EVENTS) {
		read_events(state, request, sighting, timeline);
		history->is_untimed = !are_times_sound(timeline, sighting->time_ns);
	} else if (has_own_events(state, sighting, &request->events)) {
		timeline_copy(timeline, &request->events);
	} else {
		read_stamps(request, sighting, account->dequeued_ns, timeline);
		account->is_implausible =
			!AT(TRACKED)->u && !request->events.is_cut && daemon->events_live_ns &&
			request->queued_ns > max_u64(daemon->events_live_ns,
						     missed_until_ns(state, sighting->process));
	}
	account->is_implausible |= misreading != MISREAD_NOTHING;
	history->is_untimed |= misreading == MISREAD_STAMPS || misreading == MISREAD_POINTS;
	if (history->is_untimed) {
		for (size_t i = 0; i < timeline->count; i++)
			timeline->marks[i].time_ns = 0;
		account->dequeued_ns = 0;
		return;
	}
	if (account->dequeued_ns || !dequeued_stamp_ns) {
		history->received_ns = time_in_messenger(state, request, sighting, F_RECEIVED);
		history->throttled_ns = time_in_messenger(state, request, sighting, F_THROTTLED);
		history->all_read_ns = time_in_messenger(state, request, sighting, F_ALL_READ);
	}
	for (size_t i = 0; !timeline->is_cut && i < request->hits.count; i++)
		timeline_insert(timeline, request->hits.marks[i]);
	timeline->is_cut |= request->hits.is_cut;
}

static struct evidence gather_evidence(const struct osd_state *state, const struct request *request,
				       const struct sighting *sighting,
				       const struct account *account)
{
	const struct timeline *timeline = &account->history.timeline;
	uint64_t pass_ns = account->dequeued_ns;
	/* What was known of a request that made room for others has gone with it. */
	bool is_remembered =
		request->queued_ns || state->assembly->open.evicted_ns[TABLE_OSD_OP] < pass_ns;
	const struct mark *stored =
		timeline_last(timeline, MARKS(REACHED) | MARKS(SHARD_STARTED) | MARKS(COMMITTED));

	return (struct evidence){
		.fields = sighting->fields,
		.constants = sighting->constants,
		.answer = request->answer_ns >= pass_ns ? request->answer : ANSWER_NONE,
		.answer_result = request->answer_result,
		.saw_any_answer_probe = is_watched(state, sighting->process, WATCH_ANSWERS) &&
					account->has_every_hit && is_remembered,
		.was_submitted = (request->store.submitted_ns > pass_ns && pass_ns) ||
				 (stored && stored->kind != MARK_REACHED && !timeline->is_cut),
		.was_committed = timeline->is_cut
					 ? request->store.committed_ns != 0
					 : timeline_last(timeline, MARKS(COMMITTED)) != NULL,
		.has_every_mark = !timeline->is_cut,
	};
}

static void classify_client_op(const struct evidence *evidence, const struct sighting *sighting,
			       struct account *account, struct row *row)
{
	const struct osd_constants *bits = sighting->constants;
	struct value is_write = outcome_is_write(evidence);
	struct value *values = row->values;

	values[COLUMN_WRITE] = is_write;
	if (value_present(&is_write))
		values[COLUMN_KIND] = value_string(is_write.u ? KIND_WRITE : KIND_READ);
	account->has_shards = osd_fields_are_erasure_coded(sighting->fields);
	account->has_started = !value_present(AT(POINTS)) || (AT(POINTS)->u & bits->point_started);
	account->has_sent = AT(POINTS)->u & bits->point_sent_to_peers;
	account->history.course = is_write.u ? COURSE_WRITE : COURSE_READ;
	account->history.copies = outcome_copies(sighting->fields);
	if (!value_present(AT(POINTS))) {
		account->has_sent = is_write.u || account->has_shards;
	} else if (account->has_shards && is_write.u) {
		account->has_sent =
			evidence->was_submitted || (AT(POINTS)->u & bits->point_commit_sent);
	} else if (account->has_shards && AT(LAST_POINT)->u == bits->point_started &&
		   values[COLUMN_RESULT].i >= 0 && outcome_reads_data(sighting->fields)) {
		account->has_sent = true;
		account->history.course = COURSE_SHARDED_READ;
	}
}

static void classify_sub_op(const struct request *request, uint64_t type, struct account *account,
			    struct row *row)
{
	bool is_write = type != MESSAGE_SHARD_READ;

	row->values[COLUMN_WRITE] = value_uint(is_write);
	row->values[COLUMN_KIND] = value_string(is_write ? KIND_SUB_WRITE : KIND_SUB_READ);
	if (is_write)
		row->values[COLUMN_OPS] = request->transaction.list;
	account->history.course = type == MESSAGE_REPLICA_WRITE ? COURSE_REPLICA_WRITE
				  : is_write			? COURSE_SHARD_WRITE
								: COURSE_SHARD_READ;
}

/* A write that has no transaction may have waited for the log, at a time that was not seen. */
static void allow_for_unseen_logging(const struct evidence *evidence, const struct row *row,
				     struct history *history)
{
	const struct mark *last = timeline_last(&history->timeline, ~MARKS(DONE));
	bool may_lack_mark =
		evidence->answer
			? evidence->answer == ANSWER_LOGGED && history->is_untimed
			: !evidence->saw_any_answer_probe || row->values[COLUMN_RESULT].i < 0;

	if (history->course == COURSE_WRITE && !history->is_open && may_lack_mark && last &&
	    !history->timeline.is_cut &&
	    (last->kind == MARK_STARTED || last->kind == MARK_REACHED) &&
	    value_is_text(&row->values[COLUMN_STATE], STATE_DONE))
		timeline_insert_after(&history->timeline, last,
				      (struct mark){ 0, MARK_LOGGING, 0, NULL });
}

static void fill_origin(struct osd_state *state, const struct sighting *sighting,
			enum misreading misreading, struct row *row)
{
	const struct daemon *daemon = daemon_of(state, sighting->process);
	uint64_t start_ns =
		misreading == MISREAD_STAMPS ? 0 : request_start_stamp_ns(sighting->fields);

	row->values[COLUMN_PID] = daemon->pid;
	row->values[COLUMN_OSD] = daemon->osd;
	row->values[COLUMN_FSID] = daemon->fsid;
	if (!start_ns) {
		row->values[COLUMN_SEEN_AT] =
			open_ops_wall_time(&state->assembly->open, sighting->time_ns);
		return;
	}
	row->values[COLUMN_TIME] = value_uint(start_ns / 1000);
	row->values[COLUMN_SEEN_AT] = ABSENT_VALUE;
}

void request_account(struct osd_state *state, const struct request *request,
		     const struct sighting *sighting, struct account *account, struct row *row)
{
	enum misreading misreading =
		plausibility_find_misreading(&state->assembly->open.clock, sighting);
	struct evidence evidence;

	description_fill(sighting->fields, &state->peers, &state->assembly->row_space, row);
	fill_origin(state, sighting, misreading, row);
	*account = (struct account){
		.request_key = peers_key_of_request(sighting->process, sighting->fields),
		.object_key = peers_key_of_object(sighting->process, sighting->fields),
	};
	fill_history(state, request, sighting, misreading, account);
	account->has_every_hit = missed_until_ns(state, sighting->process) < account->dequeued_ns;
	evidence = gather_evidence(state, request, sighting, account);
	if (sighting->is_end) {
		struct outcome outcome = misreading == MISREAD_POINTS
						 ? (struct outcome){ STATE_DONE, UNKNOWN_VALUE }
						 : outcome_of(&evidence);

		daemon_of(state, sighting->process)->has_misread_stamps =
			misreading == MISREAD_STAMPS;
		row->values[COLUMN_STATE] = value_string(outcome.state);
		row->values[COLUMN_RESULT] = outcome.result;
	}
	if (AT(TYPE)->u == MESSAGE_CLIENT_OP)
		classify_client_op(&evidence, sighting, account, row);
	else
		classify_sub_op(request, AT(TYPE)->u, account, row);
	account->history.expects_store_times =
		row->values[COLUMN_WRITE].u &&
		(is_watched(state, sighting->process, WATCH_STORE) ||
		 is_unavailable(state, sighting->process, WATCH_STORE));
	account->history.hides_shard_waits = account->has_shards && account->has_started &&
					     is_unavailable(state, sighting->process, WATCH_SHARDS);
	allow_for_unseen_logging(&evidence, row, &account->history);
}
