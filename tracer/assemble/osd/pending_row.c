#include "tracer/assemble/osd/pending_row.h"

#define MAX_PEERS 96
#define NEVER UINT64_MAX

struct gathered {
	struct exchange *items;
	size_t count;
	size_t awaited;
	bool is_cut;
	bool is_untimed; /* what is missing may have been waited for */
	bool is_over_limit;
	bool is_unknown; /* for want of a hit */
};

static void gather_replicas(const struct timeline *timeline, const struct exchange_list *list,
			    struct gathered *found)
{
	const struct mark *sent = timeline_last(timeline, MARKS(WRITES_SENT));
	size_t taken = 0, seen = 0;

	if (!sent)
		return;
	for (size_t i = 0; i < timeline->replica_count; i++) {
		struct exchange *exchange = &found->items[found->count++];

		*exchange = (struct exchange){ .osd = timeline->replicas[i] };
		for (size_t j = 0; list && j < list->count && !exchange->is_answered; j++) {
			const struct exchange *answer = &list->items[j];

			if (answer->osd == exchange->osd &&
			    (!answer->answer_dequeued_ns ||
			     answer->answer_dequeued_ns >= sent->time_ns))
				*exchange = *answer;
		}
		exchange->sent_ns = sent->time_ns;
		seen += exchange->is_answered;
	}
	for (const struct mark *mark = sent; mark < timeline->marks + timeline->count; mark++)
		taken += mark->kind == MARK_PEER_ANSWERED;
	found->awaited = min_u64(taken, found->count) - min_u64(taken, seen);
	found->is_cut = timeline->has_more_replicas;
}

/* Takes those that were sent between the two times; with ROUND, only those that have its tid. */
static void gather_shards(const struct exchange_list *list, uint64_t from_ns, uint64_t to_ns,
			  const struct exchange *round, struct gathered *found)
{
	for (size_t i = 0; list && i < list->count; i++) {
		const struct exchange *exchange = &list->items[i];

		if (exchange->sent_ns < from_ns || exchange->sent_ns > to_ns ||
		    (round && exchange->backend_tid != round->backend_tid))
			continue;
		if (found->count == MAX_PEERS) {
			found->is_cut = found->is_untimed = true;
			return;
		}
		found->items[found->count++] = *exchange;
		found->awaited += !exchange->is_answered;
	}
}

/* When a write's own messages went out, after its last pass through the queue; or 0. */
static uint64_t writes_sent_ns(const struct account *account, const struct exchange_list *own)
{
	for (size_t i = 0; own && i < own->count; i++) {
		if (own->items[i].sent_ns >= account->dequeued_ns)
			return own->items[i].sent_ns;
	}
	return 0;
}

/* When the last answer came to the messages that have ROUND's tid, or NEVER. */
static uint64_t round_end_ns(const struct exchange_list *list, const struct exchange *round)
{
	uint64_t end_ns = 0;

	for (const struct exchange *item = round; item < list->items + list->count; item++) {
		if (item->backend_tid == round->backend_tid)
			end_ns = max_u64(end_ns,
					 item->is_answered ? item->answer_dequeued_ns : NEVER);
	}
	return end_ns;
}

/*
 * A read does not say which write it is for. But a write goes out as soon as its read is answered,
 * and those of a PG go in order. If none was answered by SENT_NS, this is the first.
 */
static const struct exchange *find_read_of_write(const struct exchange_list *reads,
						 uint64_t from_ns, uint64_t sent_ns)
{
	const struct exchange *round = NULL;

	for (size_t i = 0; reads && i < reads->count; i++) {
		const struct exchange *read = &reads->items[i];

		if (read->sent_ns < from_ns || (round && read->backend_tid <= round->backend_tid))
			continue;
		if (round && round_end_ns(reads, read) > sent_ns)
			break;
		round = read;
	}
	return round;
}

static void gather_reads_of_sent_write(const struct account *account,
				       const struct exchange_list *reads, uint64_t sent_ns,
				       struct gathered *found)
{
	const struct exchange *round = find_read_of_write(reads, account->dequeued_ns, sent_ns);
	uint64_t end_ns;

	if (!round || round->sent_ns > sent_ns)
		return;
	end_ns = round_end_ns(reads, round);
	if (end_ns <= sent_ns) {
		gather_shards(reads, account->dequeued_ns, sent_ns, round, found);
		return;
	}
	/*
	 * A write that found its stripe in the cache did not wait: the read is a later write's.
	 * That is unless its answer was missed, as it seems to be if the write has had all of its
	 * own.
	 */
	if (end_ns == NEVER && !(account->has_every_hit && account->history.is_open)) {
		found->is_unknown = found->is_untimed = true;
		found->awaited++;
	}
}

/* A read is sent before the next write leaves the queue, unless an earlier op holds it back. */
static void gather_reads_of_unsent_write(const struct account *account,
					 const struct exchange_list *reads, struct gathered *found)
{
	const struct exchange *round = find_read_of_write(reads, account->dequeued_ns, 0);
	uint64_t until_ns = min_u64(account->next_write_ns, account->history.until_ns);

	if (!round)
		return;
	found->is_cut = round->sent_ns > until_ns;
	for (const struct exchange *read = round; read < reads->items + reads->count; read++)
		found->is_cut |=
			read->backend_tid != round->backend_tid && read->sent_ns <= until_ns;
	found->is_unknown = found->is_cut && !account->has_every_hit;
	if (!found->is_cut)
		gather_shards(reads, account->dequeued_ns, account->history.until_ns, round, found);
}

static bool has_dropped(const struct account *account, const struct peer_tracker *peers,
			const struct exchange_list *list)
{
	uint64_t until_ns = max_u64(peers->dropped_until_ns, list ? list->dropped_until_ns : 0);

	return until_ns && until_ns >= account->dequeued_ns;
}

static void gather_all_shards(const struct account *account, const struct peer_tracker *peers,
			      const struct exchange_list *own, struct gathered *found)
{
	const struct history *history = &account->history;

	found->is_over_limit = has_dropped(account, peers, own);
	if (history->course == COURSE_WRITE && account->dequeued_ns) {
		const struct exchange_list *reads = peers_find(peers, account->object_key);
		uint64_t sent_ns = writes_sent_ns(account, own);

		found->is_over_limit |= has_dropped(account, peers, reads);
		if (sent_ns)
			gather_reads_of_sent_write(account, reads, sent_ns, found);
		else if (history->is_open)
			gather_reads_of_unsent_write(account, reads, found);
	}
	gather_shards(own, history->received_ns, history->until_ns, NULL, found);
	found->is_untimed |= found->is_over_limit;
}

static struct gathered gather(const struct account *account, const struct peer_tracker *peers,
			      struct arena *space)
{
	const struct timeline *timeline = &account->history.timeline;
	const struct exchange_list *own;
	struct gathered found = { 0 };

	if (!account->has_started || !(account->has_shards || timeline->replica_count))
		return found;
	own = peers_find(peers, account->request_key);
	if (account->has_shards) {
		found.items = arena_alloc(space, MAX_PEERS, sizeof(*found.items));
		gather_all_shards(account, peers, own, &found);
	} else {
		found.items = arena_alloc(space, timeline->replica_count, sizeof(*found.items));
		gather_replicas(timeline, own, &found);
		found.is_over_limit = found.awaited && has_dropped(account, peers, own);
	}
	found.is_cut |= found.is_over_limit;
	return found;
}

uint64_t account_unclaimed_read_ns(const struct account *account, const struct peer_tracker *peers)
{
	const struct exchange *read;

	if (!account->history.is_open || !account_may_have_read(account) || !account->dequeued_ns ||
	    writes_sent_ns(account, peers_find(peers, account->request_key)))
		return 0;
	read = find_read_of_write(peers_find(peers, account->object_key), account->dequeued_ns, 0);
	return read ? read->sent_ns : 0;
}

bool account_awaits_peers(const struct account *account, const struct peer_tracker *peers,
			  struct arena *space)
{
	return gather(account, peers, space).awaited;
}

/* The op tracker has no events for shards. */
static void mark_shards(const struct gathered *found, struct history *history)
{
	struct mark sent = { 0 };

	for (size_t i = 0; i < found->count; i++) {
		const struct exchange *exchange = &found->items[i];
		uint64_t answered_ns = exchange->answer_dequeued_ns;

		sent.time_ns = exchange->sent_ns;
		sent.kind = exchange->is_read ? MARK_READS_SENT : MARK_WRITES_SENT;
		sent.count++;
		if (i + 1 == found->count || exchange[1].sent_ns != sent.time_ns) {
			timeline_insert(&history->timeline, sent);
			sent.count = 0;
		}
		history->has_untimed_answer |=
			exchange->is_answered && answered_ns < exchange->sent_ns;
		if (answered_ns > exchange->sent_ns && answered_ns <= history->until_ns)
			timeline_insert(&history->timeline,
					(struct mark){ answered_ns, MARK_PEER_ANSWERED, 0, NULL });
	}
}

static struct value peer_list(const struct gathered *found, struct arena *space)
{
	struct value *items = arena_alloc(space, found->count, PEER_MEMBER_COUNT * sizeof(*items));
	struct value list = value_list(items, found->count);

	for (size_t i = 0; i < found->count; i++) {
		const struct exchange *exchange = &found->items[i];
		struct value *peer = items + i * PEER_MEMBER_COUNT;

		peer[PEER_OSD] = value_int(exchange->osd);
		peer[PEER_LATENCY] = span_us(exchange->sent_ns, exchange->answer_dequeued_ns);
		peer[PEER_QUEUE] =
			span_us(exchange->answer_received_ns, exchange->answer_dequeued_ns);
		peer[PEER_KIND] = peer[PEER_SHARD] = peer[PEER_BACKEND_TID] = ABSENT_VALUE;
		if (!exchange->is_shard)
			continue;
		peer[PEER_KIND] = value_string(exchange->is_read ? KIND_SUB_READ : KIND_SUB_WRITE);
		peer[PEER_SHARD] = value_int(exchange->shard);
		peer[PEER_BACKEND_TID] = value_uint(exchange->backend_tid);
	}
	if (found->is_cut)
		list.state = VALUE_CUT;
	return list;
}

void account_complete(struct account *account, const struct peer_tracker *peers,
		      struct arena *space, struct row *row)
{
	struct gathered found = gather(account, peers, space);
	struct history *history = &account->history;

	account->lost_peers = found.is_over_limit;
	history->has_untimed_answer |= found.is_untimed;
	if (account->has_shards && found.count && history->course == COURSE_READ)
		history->course = COURSE_SHARDED_READ;
	if (account->has_shards && !history->timeline.is_cut && !history->is_untimed)
		mark_shards(&found, history);
	history->has_unseen_shards =
		account->has_shards && account->has_sent && (!found.count || history->is_untimed);
	/* The messages that log a result have no probe. */
	if (found.is_unknown || (account->has_sent && !found.count) ||
	    timeline_last(&history->timeline, MARKS(LOGGING)))
		row->values[COLUMN_PEERS] = UNKNOWN_VALUE;
	else
		row->values[COLUMN_PEERS] = peer_list(&found, space);
	stages_fill(history, space, row);
}

bool account_may_have_read(const struct account *account)
{
	return account->has_started && account->has_shards &&
	       account->history.course == COURSE_WRITE;
}

void account_forget_peers(const struct account *account, uint64_t wanted_from_ns,
			  struct peer_tracker *peers)
{
	if (!account->has_started || !(account->has_shards || account->has_sent))
		return;
	peers_remove(peers, account->request_key, account->history.until_ns);
	if (account_may_have_read(account))
		peers_remove(peers, account->object_key, wanted_from_ns);
}
