#include "tracer/assemble/osd/account.h"

#define MOST_PEERS 96
#define NEVER UINT64_MAX

struct gathered {
	struct exchange *items;
	size_t count;
	size_t awaited;
	bool is_cut;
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
		found->is_cut = found->count == MOST_PEERS;
		if (found->is_cut)
			return;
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

/* SENT_NS is when its writes went out, or 0. */
static void gather_reads_of_write(const struct account *account, const struct exchange_list *reads,
				  uint64_t sent_ns, struct gathered *found)
{
	const struct history *history = &account->history;
	const struct exchange *round = find_read_of_write(reads, account->dequeued_ns, sent_ns);
	uint64_t end_ns;

	if (!round)
		return;
	gather_shards(reads, account->dequeued_ns,
		      !sent_ns && history->is_open ? history->until_ns : sent_ns, round, found);
	/* A write that found its stripe in the cache did not wait: the read is a later write's. */
	end_ns = round_end_ns(reads, round);
	if (sent_ns && end_ns > sent_ns && (end_ns != NEVER || account->has_every_hit))
		found->count = 0;
}

static struct gathered gather(const struct account *account, const struct peer_tracker *peers,
			      struct arena *space)
{
	const struct history *history = &account->history;
	const struct exchange_list *own;
	struct gathered found = { 0 };

	if (!account->has_started || !(account->has_shards || history->timeline.replica_count))
		return found;
	own = peers_find(peers, account->request_key);
	if (!account->has_shards) {
		found.items =
			arena_alloc(space, history->timeline.replica_count, sizeof(*found.items));
		gather_replicas(&history->timeline, own, &found);
		return found;
	}
	found.items = arena_alloc(space, MOST_PEERS, sizeof(*found.items));
	if (history->course == COURSE_WRITE && account->dequeued_ns)
		gather_reads_of_write(account, peers_find(peers, account->object_key),
				      writes_sent_ns(account, own), &found);
	gather_shards(own, history->received_ns, history->until_ns, NULL, &found);
	return found;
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

	if (account->has_shards && found.count && history->course == COURSE_READ)
		history->course = COURSE_SHARDED_READ;
	if (account->has_shards && !history->timeline.is_cut && !history->is_untimed)
		mark_shards(&found, history);
	history->has_unseen_shards =
		account->has_shards && account->has_sent && (!found.count || history->is_untimed);
	/* The messages that log a result have no probe. */
	if ((account->has_sent && !found.count) ||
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
