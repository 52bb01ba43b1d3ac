#include "tracer/assemble/osd/stages.h"

#include "schema/row/stage.h"

/* For a request that goes back to the queue without saying why. */
#define SILENT_DELAY "requeued"
#define COPYING_DELAY "copying"
#define UNCOUNTED UINT32_MAX

/* What a request is doing, between two marks. */
struct request_activity {
	bool has_reached_pg, is_delayed, is_logging, is_storing;
	bool is_copying, has_stored, has_read_shards;
	uint32_t awaited_reads, awaited_writes;
	const char *reason;
};

struct stage_totals {
	struct value stages[STAGE_COUNT];
	struct value *delays;
	size_t delay_count;
	bool ran_backwards;
	uint64_t store_end_ns;
};

/* Each time is rounded separately, so that consecutive stages add up exactly. */
struct value span_us(uint64_t from_ns, uint64_t to_ns)
{
	return from_ns && to_ns >= from_ns ? value_uint(to_ns / 1000 - from_ns / 1000)
					   : UNKNOWN_VALUE;
}

/* Older messengers stamp a message as received only once they have read all of it. */
uint64_t history_start_ns(const struct request_history *history)
{
	return history->throttled_ns ? min_u64(history->received_ns, history->throttled_ns)
				     : history->received_ns;
}

static void add(struct stage_totals *totals, enum stage stage, struct value span)
{
	struct value *sum = &totals->stages[stage];

	if (sum->state == VALUE_ABSENT || !value_present(&span))
		*sum = span;
	else if (value_present(sum))
		sum->u += span.u;
}

static void add_span(struct stage_totals *totals, enum stage stage, uint64_t from_ns,
		     uint64_t to_ns)
{
	totals->ran_backwards |= to_ns && to_ns < from_ns;
	add(totals, stage, span_us(from_ns, to_ns));
}

static void add_messenger(struct stage_totals *totals, const struct request_history *history,
			  uint64_t queued_ns)
{
	add(totals, STAGE_THROTTLE, span_us(history->received_ns, history->throttled_ns));
	add_span(totals, STAGE_RECEIVE, history->throttled_ns, history->all_read_ns);
	add_span(totals, STAGE_DISPATCH, history->all_read_ns, queued_ns);
}

/* The mark that stands in for MARK_SUBMITTED if the call to the object store was not seen. */
static const struct timeline_mark *mark_before_store(const struct request_history *history)
{
	const struct request_timeline *timeline = &history->timeline;
	unsigned kinds = MARKS(SHARD_STARTED) | MARKS(WRITES_SENT);
	const struct timeline_mark *mark;

	switch (history->path) {
	case IO_PATH_SHARDED_READ:
		return NULL;
	case IO_PATH_SHARD_READ:
		return timeline_last(timeline, MARKS(REACHED));
	case IO_PATH_READ:
		mark = timeline_last(timeline, MARKS(STARTED) | MARKS(REACHED) | MARKS(DELAYED));
		return mark && mark->kind == MARK_STARTED ? mark : NULL;
	default:
		if (history->path == IO_PATH_REPLICA_WRITE ||
		    timeline_last(timeline, MARKS(COMMITTED)))
			kinds |= MARKS(STARTED);
		return timeline_last(timeline, kinds);
	}
}

static void add_implied_marks(struct request_history *history)
{
	struct request_timeline *timeline = &history->timeline;
	const struct timeline_mark *mark =
		timeline_last(timeline, MARKS(SUBMITTED)) ? NULL : mark_before_store(history);
	bool reads = history->path == IO_PATH_SHARDED_READ;

	if (mark) {
		uint64_t time_ns =
			history->copies && mark->kind == MARK_STARTED ? 0 : mark->time_ns;

		timeline_insert_after(timeline, mark,
				      (struct timeline_mark){ time_ns, MARK_SUBMITTED, 0, NULL });
	}
	mark = history->has_unseen_shards
		       ? timeline_last(timeline, reads ? MARKS(STARTED) : MARKS(SHARD_STARTED))
		       : NULL;
	if (mark)
		timeline_insert_after(
			timeline, mark,
			(struct timeline_mark){ mark->time_ns,
						reads ? MARK_READS_SENT : MARK_WRITES_SENT,
						UNCOUNTED, NULL });
}

static void advance(struct request_activity *activity, const struct request_history *history,
		    const struct timeline_mark *mark)
{
	activity->is_copying = history->copies && mark->kind == MARK_STARTED;
	switch (mark->kind) {
	case MARK_REACHED:
		*activity = (struct request_activity){ .has_reached_pg = true };
		break;
	case MARK_DELAYED:
		activity->is_delayed = true;
		activity->reason = mark->reason;
		break;
	case MARK_STARTED:
		activity->is_delayed = false;
		activity->reason = COPYING_DELAY;
		break;
	case MARK_READS_SENT:
		activity->awaited_reads += mark->count;
		activity->has_read_shards = true;
		break;
	case MARK_WRITES_SENT:
		activity->awaited_reads = 0;
		activity->awaited_writes = mark->count;
		break;
	case MARK_PEER_ANSWERED:
		if (activity->awaited_reads)
			activity->awaited_reads--;
		else if (activity->awaited_writes)
			activity->awaited_writes--;
		break;
	case MARK_SUBMITTED:
		activity->is_storing = true;
		break;
	case MARK_COMMITTED:
		activity->is_storing = false;
		activity->has_stored = true;
		break;
	case MARK_LOGGING:
		activity->is_logging = true;
		break;
	default:
		break;
	}
}

static enum stage stage_of(const struct request_activity *activity, enum io_path path)
{
	if (!activity->has_reached_pg)
		return STAGE_QUEUE;
	if (activity->is_delayed || activity->is_copying)
		return STAGE_DELAY;
	if (activity->is_logging)
		return STAGE_LOG_COMMIT;
	if (activity->is_storing)
		return STAGE_STORE;
	if (activity->awaited_reads || (activity->has_stored && activity->awaited_writes))
		return STAGE_PEER_WAIT;
	if (activity->has_stored || (activity->has_read_shards && path == IO_PATH_SHARDED_READ))
		return STAGE_REPLY;
	return STAGE_OSD;
}

static bool is_end(const struct timeline_mark *mark, enum io_path path)
{
	return mark->kind == MARK_REPLIED || mark->kind == MARK_DONE ||
	       (mark->kind == MARK_COMMITTED && path == IO_PATH_SHARD_WRITE);
}

static void add_activity(struct stage_totals *totals, const struct request_activity *activity,
			 enum io_path path, uint64_t from_ns, const struct timeline_mark *next)
{
	enum stage stage = stage_of(activity, path);
	const char *reason = activity->reason;

	if (next->kind == MARK_REACHED && (stage == STAGE_OSD || stage == STAGE_REPLY)) {
		stage = STAGE_DELAY;
		reason = SILENT_DELAY;
	}
	add_span(totals, stage, from_ns, next->time_ns);
	if (stage == STAGE_STORE)
		totals->store_end_ns = next->time_ns;
	if (stage == STAGE_DELAY) {
		struct value *delay = &totals->delays[totals->delay_count++ * SPAN_MEMBER_COUNT];

		delay[SPAN_NAME] = value_string(reason);
		delay[SPAN_LATENCY] = span_us(from_ns, next->time_ns);
	}
}

/* After the last mark of a cut timeline, the request may have been in any of these stages. */
static void add_unseen(struct stage_totals *totals, const struct request_activity *activity,
		       enum io_path path)
{
	add(totals, stage_of(activity, path), UNKNOWN_VALUE);
	add(totals, STAGE_DELAY, UNKNOWN_VALUE);
	add(totals, STAGE_OSD, UNKNOWN_VALUE);
	add(totals, path == IO_PATH_SHARDED_READ ? STAGE_PEER_WAIT : STAGE_STORE, UNKNOWN_VALUE);
	if (path == IO_PATH_WRITE)
		add(totals, STAGE_PEER_WAIT, UNKNOWN_VALUE);
}

/* Returns the time of the request's end, and leaves in ACTIVITY what it was doing then. */
static uint64_t add_marks(struct stage_totals *totals, const struct request_history *history,
			  struct request_activity *activity)
{
	const struct request_timeline *timeline = &history->timeline;
	const struct timeline_mark *queued = timeline_first(timeline, MARKS(QUEUED));
	const struct timeline_mark end = { history->until_ns, MARK_DONE, 0, NULL };
	uint64_t time_ns = queued ? queued->time_ns : 0;

	add_messenger(totals, history, time_ns);
	for (size_t i = 0; i < timeline->count; i++) {
		const struct timeline_mark *mark = &timeline->marks[i];

		if ((queued && mark == queued) ||
		    (mark->kind == MARK_SUBMITTED && mark->time_ns == time_ns &&
		     history->path == IO_PATH_SHARD_READ)) {
			advance(activity, history, mark);
			continue;
		}
		add_activity(totals, activity, history->path, time_ns, mark);
		if (is_end(mark, history->path))
			return mark->time_ns;
		advance(activity, history, mark);
		time_ns = mark->time_ns;
	}
	if (timeline->is_cut)
		add_unseen(totals, activity, history->path);
	else
		add_activity(totals, activity, history->path, time_ns, &end);
	return end.time_ns;
}

static void add_store_stages(struct stage_totals *totals, const struct store_times *times)
{
	add(totals, STAGE_STORE_PREPARE, span_us(times->submitted_ns, times->prepared_ns));
	add(totals, STAGE_STORE_IO_WAIT, span_us(times->prepared_ns, times->io_done_ns));
	add(totals, STAGE_STORE_SEQUENCER_WAIT, span_us(times->io_done_ns, times->in_order_ns));
	add(totals, STAGE_STORE_KV_COMMIT, span_us(times->in_order_ns, times->committed_ns));
	add(totals, STAGE_STORE_CALLBACK, span_us(times->committed_ns, totals->store_end_ns));
}

static struct value stage_map(const struct stage_totals *totals, struct arena *arena)
{
	struct value *items = arena_alloc(arena, STAGE_COUNT, SPAN_MEMBER_COUNT * sizeof(*items));
	size_t count = 0;

	for (size_t i = 0; i < STAGE_COUNT; i++) {
		if (totals->stages[i].state == VALUE_ABSENT)
			continue;
		items[count * SPAN_MEMBER_COUNT + SPAN_NAME] = value_string(stage_names[i]);
		items[count++ * SPAN_MEMBER_COUNT + SPAN_LATENCY] = totals->stages[i];
	}
	return value_list(items, count);
}

static struct value name_of(const struct request_activity *activity, enum io_path path)
{
	enum stage stage = stage_of(activity, path);

	return value_string(stage == STAGE_DELAY && activity->reason ? activity->reason
								     : stage_names[stage]);
}

void stages_fill(struct request_history *history, struct arena *arena, struct row *row)
{
	struct value *values = row->values;
	struct request_activity activity = { 0 };
	struct stage_totals totals = { 0 };
	uint64_t end_ns;

	add_implied_marks(history);
	for (size_t i = 0; i < STAGE_COUNT; i++)
		totals.stages[i] = ABSENT_VALUE;
	totals.delays = arena_alloc(arena, history->timeline.count + 1,
				    SPAN_MEMBER_COUNT * sizeof(*totals.delays));
	end_ns = add_marks(&totals, history, &activity);
	if (history->hides_shard_waits && history->path == IO_PATH_READ &&
	    totals.stages[STAGE_STORE].state != VALUE_ABSENT)
		totals.stages[STAGE_STORE] = UNKNOWN_VALUE;
	if (history->has_untimed_answer ||
	    (history->hides_shard_waits && history->path != IO_PATH_READ))
		totals.stages[STAGE_OSD] = totals.stages[STAGE_PEER_WAIT] =
			totals.stages[STAGE_REPLY] = UNKNOWN_VALUE;
	if (history->expects_store_times && totals.stages[STAGE_STORE].state != VALUE_ABSENT)
		add_store_stages(&totals, &history->store);
	values[COLUMN_STAGES] = stage_map(&totals, arena);
	values[COLUMN_DELAYS] = value_list(totals.delays, totals.delay_count);
	if (history->timeline.is_cut)
		values[COLUMN_DELAYS].state = totals.delay_count ? VALUE_CUT : VALUE_UNKNOWN;
	values[COLUMN_STAGE] = history->is_open ? name_of(&activity, history->path) : ABSENT_VALUE;
	values[COLUMN_LATENCY] =
		totals.ran_backwards ? UNKNOWN_VALUE : span_us(history_start_ns(history), end_ns);
}
