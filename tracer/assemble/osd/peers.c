#include "tracer/assemble/osd/peers.h"

#include <stdlib.h>

#define MAX_LISTS 16384
#define MAX_ROUND_TRIPS 512 /* in one list */
#define MAX_IN_ALL_LISTS 65536
#define MAX_THREADS 4096
#define ID_FIELDS 4 /* from F_ENTITY on */

/* The subops that share a back-end tid. */
struct subop_batch {
	struct hash_key list;
	struct value id[ID_FIELDS];
	uint64_t sent_ns;
	uint32_t awaited; /* answers that have not come */
};

/* The read that a thread is about to send. */
struct unsent_read {
	struct subop_batch batch;
	struct value object_hash;
};

static void release_list(void *entry)
{
	struct round_trip_list *list = entry;

	free(list->items);
}

static uint64_t time_of(const struct subop_round_trip *trip)
{
	return trip->sent_ns ?: trip->answer_dequeued_ns;
}

static void note_evicted_list(void *context, const void *entry)
{
	const struct round_trip_list *list = entry;
	struct peer_tracker *tracker = context;

	for (size_t i = 0; i < list->count; i++)
		tracker->dropped_until_ns =
			max_u64(tracker->dropped_until_ns, time_of(&list->items[i]));
}

static void note_evicted_batch(void *context, const void *entry)
{
	const struct subop_batch *batch = entry;
	struct peer_tracker *tracker = context;

	tracker->dropped_until_ns = max_u64(tracker->dropped_until_ns, batch->sent_ns);
}

void peer_tracker_init(struct peer_tracker *tracker)
{
	*tracker = (struct peer_tracker){
		.round_trips = { .entry_bytes = sizeof(struct round_trip_list),
				 .max_entries = MAX_LISTS,
				 .release = release_list,
				 .max_weight = MAX_IN_ALL_LISTS,
				 .note_evicted = note_evicted_list,
				 .context = tracker },
		.batches = { .entry_bytes = sizeof(struct subop_batch),
			     .max_entries = MAX_LISTS,
			     .note_evicted = note_evicted_batch,
			     .context = tracker },
		.answered_batches = { .entry_bytes = sizeof(struct subop_batch),
				      .max_entries = MAX_LISTS },
		.unsent_reads = { .entry_bytes = sizeof(struct unsent_read),
				  .max_entries = MAX_THREADS },
	};
}

void peer_tracker_release(struct peer_tracker *tracker)
{
	lru_table_release(&tracker->round_trips);
	lru_table_release(&tracker->batches);
	lru_table_release(&tracker->answered_batches);
	lru_table_release(&tracker->unsent_reads);
}

struct hash_key peers_key_of_request(uint32_t process, const struct osd_fields *fields)
{
	const struct value *at = fields->at;

	return (struct hash_key){ process | (uint64_t)(uint32_t)at[F_INCARNATION].u << 32,
				  at[F_CLIENT].u ^ at[F_ENTITY].u << 56, at[F_TID].u };
}

static uint64_t pg_of(const struct osd_fields *fields)
{
	return pg_pack((uint32_t)fields->at[F_POOL].u, (uint32_t)fields->at[F_SEED].u);
}

struct hash_key peers_key_of_object(uint32_t process, const struct osd_fields *fields)
{
	/* The inverted hash is above any real tid, so this never equals a request's key. */
	return (struct hash_key){ process, pg_of(fields), ~fields->at[F_OBJECT_HASH].u };
}

/* Uses the primary's OSD id, not its process, so that a shard's OSD can compute the same key. */
static struct hash_key key_of_batch(const struct value *primary, const struct osd_fields *fields)
{
	return (struct hash_key){ primary->u, pg_of(fields), fields->at[F_BACKEND_TID].u };
}

static struct subop_batch batch_of_request(uint32_t process, const struct osd_fields *fields)
{
	struct subop_batch batch = { .list = peers_key_of_request(process, fields) };

	memcpy(batch.id, &fields->at[F_ENTITY], sizeof(batch.id));
	return batch;
}

static struct hash_key key_of_thread(const struct hit *hit)
{
	return (struct hash_key){ hit->process, hit->thread, 0 };
}

void peers_note_reading(struct peer_tracker *tracker, const struct hit *hit,
			const struct osd_fields *fields)
{
	struct unsent_read *unsent = lru_table_get(&tracker->unsent_reads, key_of_thread(hit));

	*unsent = (struct unsent_read){ batch_of_request(hit->process, fields),
					fields->at[F_OBJECT_HASH] };
}

static void add_round_trip(struct peer_tracker *tracker, struct hash_key key,
			   struct subop_round_trip added)
{
	struct round_trip_list *list = lru_table_get(&tracker->round_trips, key);

	if (list->count == MAX_ROUND_TRIPS) {
		list->dropped_until_ns = time_of(list->items);
		memmove(list->items, list->items + 1, --list->count * sizeof(*list->items));
	}
	*APPEND(list->items, list->count) = added;
	lru_table_set_weight(&tracker->round_trips, key, list->count);
}

static struct subop_batch *find_batch(const struct peer_tracker *tracker, struct hash_key key)
{
	return lru_table_find(&tracker->batches, key)
		       ?: lru_table_find(&tracker->answered_batches, key);
}

/* Adds a subop to its batch. A read that fails on one shard is retried on others with its tid. */
static const struct subop_batch *add_to_batch(struct peer_tracker *tracker, const struct hit *hit,
					      const struct value *primary,
					      const struct osd_fields *message)
{
	struct unsent_read *unsent = lru_table_find(&tracker->unsent_reads, key_of_thread(hit));
	struct hash_key key = key_of_batch(primary, message);
	const struct subop_batch *earlier = find_batch(tracker, key);
	const struct value *hash = &message->at[F_OBJECT_HASH];
	struct subop_batch batch = { .list = peers_key_of_object(hit->process, message) }, *kept;

	if (earlier && (uint32_t)earlier->list.a != hit->process)
		earlier = NULL;
	if (message->at[F_TYPE].u == MESSAGE_SHARD_WRITE)
		batch = batch_of_request(hit->process, message);
	else if (unsent && value_present(hash) && value_present(&unsent->object_hash) &&
		 unsent->object_hash.u == hash->u)
		batch = unsent->batch;
	else if (earlier)
		batch = *earlier;
	batch.awaited = 1 + (earlier ? earlier->awaited : 0);
	batch.sent_ns = hit->time_ns;
	kept = lru_table_get(&tracker->batches, key);
	*kept = batch;
	return kept;
}

/* Counts an answer. Returns the key of the batch's list, or zero if PROCESS has no such batch. */
static struct hash_key answer_batch(struct peer_tracker *tracker, uint32_t process,
				    struct hash_key key)
{
	struct subop_batch *batch = find_batch(tracker, key);
	struct hash_key list;

	if (!batch || (uint32_t)batch->list.a != process)
		return (struct hash_key){ 0 };
	list = batch->list;
	if (batch->awaited && !--batch->awaited) {
		*(struct subop_batch *)lru_table_get(&tracker->answered_batches, key) = *batch;
		lru_table_remove(&tracker->batches, key);
	}
	return list;
}

void peers_note_sending(struct peer_tracker *tracker, const struct hit *hit,
			const struct osd_fields *fields)
{
	for (size_t i = 0; i < osd_fields_count(fields, F_MESSAGES); i++) {
		struct osd_fields message;
		bool is_read;

		osd_fields_decode_record(&message, fields, F_MESSAGES, i);
		is_read = message.at[F_TYPE].u == MESSAGE_SHARD_READ;
		/* A write without a version only rolls the log forward, and no client waits. */
		if (!value_present(&message.at[F_BACKEND_TID]) ||
		    (!is_read && !message.at[F_VERSION].u))
			continue;
		add_round_trip(
			tracker, add_to_batch(tracker, hit, &fields->at[F_OSD], &message)->list,
			(struct subop_round_trip){ .sent_ns = hit->time_ns,
						   .backend_tid = message.at[F_BACKEND_TID].u,
						   .osd = (int32_t)message.at[F_OSD].i,
						   .shard = (int8_t)message.at[F_SHARD].i,
						   .is_shard = true,
						   .is_read = is_read });
	}
	lru_table_remove(&tracker->unsent_reads, key_of_thread(hit));
}

static void answer(struct subop_round_trip *trip, uint64_t received_ns, uint64_t dequeued_ns)
{
	trip->answer_received_ns = received_ns;
	trip->answer_dequeued_ns = dequeued_ns;
	trip->is_answered = true;
}

struct hash_key peers_note_answer(struct peer_tracker *tracker, uint32_t process,
				  const struct osd_fields *fields, uint64_t received_ns,
				  uint64_t dequeued_ns)
{
	struct subop_round_trip replica = { .osd = (int32_t)fields->at[F_SENDER].i };
	struct round_trip_list *list;
	struct hash_key key;

	if (!value_present(&fields->at[F_SENDER]))
		return (struct hash_key){ 0 };
	if (fields->at[F_TYPE].u == MESSAGE_REPLICA_REPLY) {
		answer(&replica, received_ns, dequeued_ns);
		add_round_trip(tracker, peers_key_of_request(process, fields), replica);
		return peers_key_of_request(process, fields);
	}
	key = answer_batch(tracker, process, key_of_batch(&fields->at[F_OSD], fields));
	list = lru_table_find(&tracker->round_trips, key);
	for (size_t i = 0; list && i < list->count; i++) {
		struct subop_round_trip *trip = &list->items[i];

		if (!trip->is_answered && trip->osd == replica.osd &&
		    trip->shard == (int8_t)fields->at[F_SHARD].i &&
		    trip->backend_tid == fields->at[F_BACKEND_TID].u) {
			answer(trip, received_ns, dequeued_ns);
			return key;
		}
	}
	return (struct hash_key){ 0 };
}

const struct round_trip_list *peers_find(const struct peer_tracker *tracker, struct hash_key key)
{
	return lru_table_find(&tracker->round_trips, key);
}

void peers_remove(struct peer_tracker *tracker, struct hash_key key, uint64_t until_ns)
{
	struct round_trip_list *list = lru_table_find(&tracker->round_trips, key);
	size_t kept = 0;

	if (!list)
		return;
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i].sent_ns > until_ns)
			list->items[kept++] = list->items[i];
	}
	list->count = kept;
	if (!kept)
		lru_table_remove(&tracker->round_trips, key);
}

void peers_find_request_id(const struct peer_tracker *tracker, const struct osd_fields *fields,
			   struct value id[static ID_FIELDS])
{
	const struct subop_batch *batch =
		find_batch(tracker, key_of_batch(&fields->at[F_SENDER], fields));

	for (size_t i = 0; i < ID_FIELDS; i++)
		id[i] = batch ? batch->id[i] : UNKNOWN_VALUE;
}
