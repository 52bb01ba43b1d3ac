#include "tracer/assemble/osd/pending_row.h"

#define MAX_PEERS 96
#define NEVER UINT64_MAX

struct gathered_peers {
	struct subop_round_trip *items;
	size_t count;
	size_t awaited;
	bool is_cut;
	bool is_untimed; /* the request may have waited for a peer that is not in `items` */
	bool is_over_limit;
	bool is_unknown; /* a hit is missing */
};

static void gather_replicas(const struct request_timeline *timeline,
			    const struct round_trip_list *list, struct gathered_peers *found)
{
	const struct timeline_mark *sent = timeline_last(timeline, MARKS(WRITES_SENT));
	size_t taken = 0, seen = 0;

	if (!sent)
		return;
	for (size_t i = 0; i < timeline->replica_count; i++) {
		struct subop_round_trip *trip = &found->items[found->count++];

		*trip = (struct subop_round_trip){ .osd = timeline->replicas[i] };
		for (size_t j = 0; list && j < list->count && !trip->is_answered; j++) {
			const struct subop_round_trip *answer = &list->items[j];

			if (answer->osd == trip->osd &&
			    (!answer->answer_dequeued_ns ||
			     answer->answer_dequeued_ns >= sent->time_ns))
				*trip = *answer;
		}
		trip->sent_ns = sent->time_ns;
		seen += trip->is_answered;
	}
	for (const struct timeline_mark *mark = sent; mark < timeline->marks + timeline->count;
	     mark++)
		taken += mark->kind == MARK_PEER_ANSWERED;
	found->awaited = min_u64(taken, found->count) - min_u64(taken, seen);
	found->is_cut = timeline->has_more_replicas;
}

/* Adds the round trips sent between the two times. If BATCH is set, only those with its tid. */
static void gather_shards(const struct round_trip_list *list, uint64_t from_ns, uint64_t to_ns,
			  const struct subop_round_trip *batch, struct gathered_peers *found)
{
	for (size_t i = 0; list && i < list->count; i++) {
		const struct subop_round_trip *trip = &list->items[i];

		if (trip->sent_ns < from_ns || trip->sent_ns > to_ns ||
		    (batch && trip->backend_tid != batch->backend_tid))
			continue;
		if (found->count == MAX_PEERS) {
			found->is_cut = found->is_untimed = true;
			return;
		}
		found->items[found->count++] = *trip;
		found->awaited += !trip->is_answered;
	}
}

/* When the write sent its subops, after it last left the queue; or 0. */
static uint64_t writes_sent_ns(const struct pending_row *pending, const struct round_trip_list *own)
{
	for (size_t i = 0; own && i < own->count; i++) {
		if (own->items[i].sent_ns >= pending->dequeued_ns)
			return own->items[i].sent_ns;
	}
	return 0;
}

/* When the last answer came to the subops that share BATCH's tid, or NEVER. */
static uint64_t batch_end_ns(const struct round_trip_list *list,
			     const struct subop_round_trip *batch)
{
	uint64_t end_ns = 0;

	for (const struct subop_round_trip *item = batch; item < list->items + list->count;
	     item++) {
		if (item->backend_tid == batch->backend_tid)
			end_ns = max_u64(end_ns,
					 item->is_answered ? item->answer_dequeued_ns : NEVER);
	}
	return end_ns;
}

/*
 * A shard read does not say which write it is for. But a write is sent as soon as its read is
 * answered, and a PG's writes are sent in order. So this returns the last read that was answered by
 * SENT_NS, or else the first read.
 */
static const struct subop_round_trip *find_read_of_write(const struct round_trip_list *reads,
							 uint64_t from_ns, uint64_t sent_ns)
{
	const struct subop_round_trip *batch = NULL;

	for (size_t i = 0; reads && i < reads->count; i++) {
		const struct subop_round_trip *read = &reads->items[i];

		if (read->sent_ns < from_ns || (batch && read->backend_tid <= batch->backend_tid))
			continue;
		if (batch && batch_end_ns(reads, read) > sent_ns)
			break;
		batch = read;
	}
	return batch;
}

static void gather_reads_of_sent_write(const struct pending_row *pending,
				       const struct round_trip_list *reads, uint64_t sent_ns,
				       struct gathered_peers *found)
{
	const struct subop_round_trip *batch =
		find_read_of_write(reads, pending->dequeued_ns, sent_ns);
	uint64_t end_ns;

	if (!batch || batch->sent_ns > sent_ns)
		return;
	end_ns = batch_end_ns(reads, batch);
	if (end_ns <= sent_ns) {
		gather_shards(reads, pending->dequeued_ns, sent_ns, batch, found);
		return;
	}
	/*
	 * The write was sent before this read was answered, so the write's stripe was cached and
	 * the read belongs to a later write. An unanswered read may still be this write's, if the
	 * answer's hit was lost or has not arrived yet.
	 */
	if (end_ns == NEVER && !(pending->has_every_hit && pending->history.is_open)) {
		found->is_unknown = found->is_untimed = true;
		found->awaited++;
	}
}

/* A write sends its shard read before the next write is dequeued, unless an older op blocks it. */
static void gather_reads_of_unsent_write(const struct pending_row *pending,
					 const struct round_trip_list *reads,
					 struct gathered_peers *found)
{
	const struct subop_round_trip *batch = find_read_of_write(reads, pending->dequeued_ns, 0);
	uint64_t until_ns = min_u64(pending->next_write_ns, pending->history.until_ns);

	if (!batch)
		return;
	found->is_cut = batch->sent_ns > until_ns;
	for (const struct subop_round_trip *read = batch; read < reads->items + reads->count;
	     read++)
		found->is_cut |=
			read->backend_tid != batch->backend_tid && read->sent_ns <= until_ns;
	found->is_unknown = found->is_cut && !pending->has_every_hit;
	if (!found->is_cut)
		gather_shards(reads, pending->dequeued_ns, pending->history.until_ns, batch, found);
}

static bool has_dropped(const struct pending_row *pending, const struct peer_tracker *peers,
			const struct round_trip_list *list)
{
	uint64_t until_ns = max_u64(peers->dropped_until_ns, list ? list->dropped_until_ns : 0);

	return until_ns && until_ns >= pending->dequeued_ns;
}

static void gather_all_shards(const struct pending_row *pending, const struct peer_tracker *peers,
			      const struct round_trip_list *own, struct gathered_peers *found)
{
	const struct request_history *history = &pending->history;

	found->is_over_limit = has_dropped(pending, peers, own);
	if (history->path == IO_PATH_WRITE && pending->dequeued_ns) {
		const struct round_trip_list *reads = peers_find(peers, pending->object_key);
		uint64_t sent_ns = writes_sent_ns(pending, own);

		found->is_over_limit |= has_dropped(pending, peers, reads);
		if (sent_ns)
			gather_reads_of_sent_write(pending, reads, sent_ns, found);
		else if (history->is_open)
			gather_reads_of_unsent_write(pending, reads, found);
	}
	gather_shards(own, history->received_ns, history->until_ns, NULL, found);
	found->is_untimed |= found->is_over_limit;
}

static struct gathered_peers gather(const struct pending_row *pending,
				    const struct peer_tracker *peers, struct arena *arena)
{
	const struct request_timeline *timeline = &pending->history.timeline;
	const struct round_trip_list *own;
	struct gathered_peers found = { 0 };

	if (!pending->has_started || !(pending->has_shards || timeline->replica_count))
		return found;
	own = peers_find(peers, pending->request_key);
	if (pending->has_shards) {
		found.items = arena_alloc(arena, MAX_PEERS, sizeof(*found.items));
		gather_all_shards(pending, peers, own, &found);
	} else {
		found.items = arena_alloc(arena, timeline->replica_count, sizeof(*found.items));
		gather_replicas(timeline, own, &found);
		found.is_over_limit = found.awaited && has_dropped(pending, peers, own);
	}
	found.is_cut |= found.is_over_limit;
	return found;
}

uint64_t pending_row_unclaimed_read_ns(const struct pending_row *pending,
				       const struct peer_tracker *peers)
{
	const struct subop_round_trip *read;

	if (!pending->history.is_open || !pending_row_may_have_read(pending) ||
	    !pending->dequeued_ns ||
	    writes_sent_ns(pending, peers_find(peers, pending->request_key)))
		return 0;
	read = find_read_of_write(peers_find(peers, pending->object_key), pending->dequeued_ns, 0);
	return read ? read->sent_ns : 0;
}

bool pending_row_awaits_peers(const struct pending_row *pending, const struct peer_tracker *peers,
			      struct arena *arena)
{
	return gather(pending, peers, arena).awaited;
}

/* The op tracker has no events for shards. */
static void mark_shards(const struct gathered_peers *found, struct request_history *history)
{
	struct timeline_mark sent = { 0 };

	for (size_t i = 0; i < found->count; i++) {
		const struct subop_round_trip *trip = &found->items[i];
		uint64_t answered_ns = trip->answer_dequeued_ns;

		sent.time_ns = trip->sent_ns;
		sent.kind = trip->is_read ? MARK_READS_SENT : MARK_WRITES_SENT;
		sent.count++;
		if (i + 1 == found->count || trip[1].sent_ns != sent.time_ns) {
			timeline_insert(&history->timeline, sent);
			sent.count = 0;
		}
		history->has_untimed_answer |= trip->is_answered && answered_ns < trip->sent_ns;
		if (answered_ns > trip->sent_ns && answered_ns <= history->until_ns)
			timeline_insert(
				&history->timeline,
				(struct timeline_mark){ answered_ns, MARK_PEER_ANSWERED, 0, NULL });
	}
}

static struct value peer_list(const struct gathered_peers *found, struct arena *arena)
{
	struct value *items = arena_alloc(arena, found->count, PEER_MEMBER_COUNT * sizeof(*items));
	struct value list = value_list(items, found->count);

	for (size_t i = 0; i < found->count; i++) {
		const struct subop_round_trip *trip = &found->items[i];
		struct value *peer = items + i * PEER_MEMBER_COUNT;

		peer[PEER_OSD] = value_int(trip->osd);
		peer[PEER_LATENCY] = span_us(trip->sent_ns, trip->answer_dequeued_ns);
		peer[PEER_QUEUE] = span_us(trip->answer_received_ns, trip->answer_dequeued_ns);
		peer[PEER_KIND] = peer[PEER_SHARD] = peer[PEER_BACKEND_TID] = ABSENT_VALUE;
		if (!trip->is_shard)
			continue;
		peer[PEER_KIND] = value_string(trip->is_read ? KIND_SUB_READ : KIND_SUB_WRITE);
		peer[PEER_SHARD] = value_int(trip->shard);
		peer[PEER_BACKEND_TID] = value_uint(trip->backend_tid);
	}
	if (found->is_cut)
		list.state = VALUE_CUT;
	return list;
}

void pending_row_complete(struct pending_row *pending, const struct peer_tracker *peers,
			  struct arena *arena, struct row *row)
{
	struct gathered_peers found = gather(pending, peers, arena);
	struct request_history *history = &pending->history;

	pending->lost_peers = found.is_over_limit;
	history->has_untimed_answer |= found.is_untimed;
	if (pending->has_shards && found.count && history->path == IO_PATH_READ)
		history->path = IO_PATH_SHARDED_READ;
	if (pending->has_shards && !history->timeline.is_cut && !history->is_untimed)
		mark_shards(&found, history);
	history->has_unseen_shards =
		pending->has_shards && pending->has_sent && (!found.count || history->is_untimed);
	/* No probe sees the subops that write a result to the PG's log. */
	if (found.is_unknown || (pending->has_sent && !found.count) ||
	    timeline_last(&history->timeline, MARKS(LOGGING)))
		row->values[COLUMN_PEERS] = UNKNOWN_VALUE;
	else
		row->values[COLUMN_PEERS] = peer_list(&found, arena);
	stages_fill(history, arena, row);
}

bool pending_row_may_have_read(const struct pending_row *pending)
{
	return pending->has_started && pending->has_shards &&
	       pending->history.path == IO_PATH_WRITE;
}

void pending_row_forget_peers(const struct pending_row *pending, uint64_t wanted_from_ns,
			      struct peer_tracker *peers)
{
	if (!pending->has_started || !(pending->has_shards || pending->has_sent))
		return;
	peers_remove(peers, pending->request_key, pending->history.until_ns);
	if (pending_row_may_have_read(pending))
		peers_remove(peers, pending->object_key, wanted_from_ns);
}
