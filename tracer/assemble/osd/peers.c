#include "tracer/assemble/osd/peers.h"

#include <stdlib.h>

#define MAX_LISTS 16384
#define MAX_EXCHANGES 512 /* in one list */
#define MAX_IN_ALL_LISTS 65536
#define MAX_THREADS 4096
#define ID_FIELDS 4 /* from F_ENTITY on */

/* The messages that share a back-end tid. */
struct round {
	struct hash_key list;
	struct value id[ID_FIELDS];
	uint64_t sent_ns;
	uint32_t awaited; /* answers */
};

/* The read that a thread is about to send. */
struct reader {
	struct round round;
	struct value object_hash;
};

static void release_list(void *entry)
{
	struct exchange_list *list = entry;

	free(list->items);
	*list = (struct exchange_list){ 0 };
}

static uint64_t time_of(const struct exchange *exchange)
{
	return exchange->sent_ns ?: exchange->answer_dequeued_ns;
}

static void note_evicted_list(void *context, const void *entry)
{
	const struct exchange_list *list = entry;
	struct peer_tracker *tracker = context;

	for (size_t i = 0; i < list->count; i++)
		tracker->dropped_until_ns =
			max_u64(tracker->dropped_until_ns, time_of(&list->items[i]));
}

static void note_evicted_round(void *context, const void *entry)
{
	const struct round *round = entry;
	struct peer_tracker *tracker = context;

	tracker->dropped_until_ns = max_u64(tracker->dropped_until_ns, round->sent_ns);
}

void peer_tracker_init(struct peer_tracker *tracker)
{
	*tracker = (struct peer_tracker){
		.exchanges = { .entry_bytes = sizeof(struct exchange_list),
			       .max_entries = MAX_LISTS,
			       .release = release_list,
			       .max_weight = MAX_IN_ALL_LISTS,
			       .note_evicted = note_evicted_list,
			       .context = tracker },
		.rounds = { .entry_bytes = sizeof(struct round),
			    .max_entries = MAX_LISTS,
			    .note_evicted = note_evicted_round,
			    .context = tracker },
		.answered_rounds = { .entry_bytes = sizeof(struct round),
				     .max_entries = MAX_LISTS },
		.readers = { .entry_bytes = sizeof(struct reader), .max_entries = MAX_THREADS },
	};
}

void peer_tracker_release(struct peer_tracker *tracker)
{
	recent_table_release(&tracker->exchanges);
	recent_table_release(&tracker->rounds);
	recent_table_release(&tracker->answered_rounds);
	recent_table_release(&tracker->readers);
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
	/* No request has such a tid. */
	return (struct hash_key){ process, pg_of(fields), ~fields->at[F_OBJECT_HASH].u };
}

/* Not by process, so that a shard's OSD can look here too. */
static struct hash_key key_of_round(const struct value *primary, const struct osd_fields *fields)
{
	return (struct hash_key){ primary->u, pg_of(fields), fields->at[F_BACKEND_TID].u };
}

static struct round round_of_request(uint32_t process, const struct osd_fields *fields)
{
	struct round round = { .list = peers_key_of_request(process, fields) };

	memcpy(round.id, &fields->at[F_ENTITY], sizeof(round.id));
	return round;
}

static struct hash_key key_of_thread(const struct hit *hit)
{
	return (struct hash_key){ hit->process, hit->thread, 0 };
}

void peers_note_reading(struct peer_tracker *tracker, const struct hit *hit,
			const struct osd_fields *fields)
{
	struct reader *reader = recent_table_get(&tracker->readers, key_of_thread(hit));

	*reader = (struct reader){ round_of_request(hit->process, fields),
				   fields->at[F_OBJECT_HASH] };
}

static void add_exchange(struct peer_tracker *tracker, struct hash_key key, struct exchange added)
{
	struct exchange_list *list = recent_table_get(&tracker->exchanges, key);

	if (list->count == MAX_EXCHANGES) {
		list->dropped_until_ns = time_of(list->items);
		memmove(list->items, list->items + 1, --list->count * sizeof(*list->items));
	}
	*APPEND(list->items, list->count) = added;
	recent_table_weigh(&tracker->exchanges, key, list->count);
}

static struct round *find_round(const struct peer_tracker *tracker, struct hash_key key)
{
	return recent_table_find(&tracker->rounds, key)
		       ?: recent_table_find(&tracker->answered_rounds, key);
}

/* Adds a message to its round. A read that failed on one shard goes on to others under one tid. */
static const struct round *add_to_round(struct peer_tracker *tracker, const struct hit *hit,
					const struct value *primary,
					const struct osd_fields *message)
{
	struct reader *reader = recent_table_find(&tracker->readers, key_of_thread(hit));
	struct hash_key key = key_of_round(primary, message);
	const struct round *earlier = find_round(tracker, key);
	const struct value *hash = &message->at[F_OBJECT_HASH];
	struct round round = { .list = peers_key_of_object(hit->process, message) }, *kept;

	if (earlier && (uint32_t)earlier->list.a != hit->process)
		earlier = NULL;
	if (message->at[F_TYPE].u == MESSAGE_SHARD_WRITE)
		round = round_of_request(hit->process, message);
	else if (reader && value_present(hash) && value_present(&reader->object_hash) &&
		 reader->object_hash.u == hash->u)
		round = reader->round;
	else if (earlier)
		round = *earlier;
	round.awaited = 1 + (earlier ? earlier->awaited : 0);
	round.sent_ns = hit->time_ns;
	kept = recent_table_get(&tracker->rounds, key);
	*kept = round;
	return kept;
}

/* Returns the key of the round's list; all zero if PROCESS has no such round. */
static struct hash_key answer_round(struct peer_tracker *tracker, uint32_t process,
				    struct hash_key key)
{
	struct round *round = find_round(tracker, key);
	struct hash_key list;

	if (!round || (uint32_t)round->list.a != process)
		return (struct hash_key){ 0 };
	list = round->list;
	if (round->awaited && !--round->awaited) {
		*(struct round *)recent_table_get(&tracker->answered_rounds, key) = *round;
		recent_table_remove(&tracker->rounds, key);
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
		add_exchange(tracker,
			     add_to_round(tracker, hit, &fields->at[F_OSD], &message)->list,
			     (struct exchange){ .sent_ns = hit->time_ns,
						.backend_tid = message.at[F_BACKEND_TID].u,
						.osd = (int32_t)message.at[F_OSD].i,
						.shard = (int8_t)message.at[F_SHARD].i,
						.is_shard = true,
						.is_read = is_read });
	}
	recent_table_remove(&tracker->readers, key_of_thread(hit));
}

static void answer(struct exchange *exchange, uint64_t received_ns, uint64_t dequeued_ns)
{
	exchange->answer_received_ns = received_ns;
	exchange->answer_dequeued_ns = dequeued_ns;
	exchange->is_answered = true;
}

struct hash_key peers_note_answer(struct peer_tracker *tracker, uint32_t process,
				  const struct osd_fields *fields, uint64_t received_ns,
				  uint64_t dequeued_ns)
{
	struct exchange replica = { .osd = (int32_t)fields->at[F_SENDER].i };
	struct exchange_list *list;
	struct hash_key key;

	if (!value_present(&fields->at[F_SENDER]))
		return (struct hash_key){ 0 };
	if (fields->at[F_TYPE].u == MESSAGE_REPLICA_REPLY) {
		answer(&replica, received_ns, dequeued_ns);
		add_exchange(tracker, peers_key_of_request(process, fields), replica);
		return peers_key_of_request(process, fields);
	}
	key = answer_round(tracker, process, key_of_round(&fields->at[F_OSD], fields));
	list = recent_table_find(&tracker->exchanges, key);
	for (size_t i = 0; list && i < list->count; i++) {
		struct exchange *exchange = &list->items[i];

		if (!exchange->is_answered && exchange->osd == replica.osd &&
		    exchange->shard == (int8_t)fields->at[F_SHARD].i &&
		    exchange->backend_tid == fields->at[F_BACKEND_TID].u) {
			answer(exchange, received_ns, dequeued_ns);
			return key;
		}
	}
	return (struct hash_key){ 0 };
}

const struct exchange_list *peers_find(const struct peer_tracker *tracker, struct hash_key key)
{
	return recent_table_find(&tracker->exchanges, key);
}

void peers_remove(struct peer_tracker *tracker, struct hash_key key, uint64_t until_ns)
{
	struct exchange_list *list = recent_table_find(&tracker->exchanges, key);
	size_t kept = 0;

	if (!list)
		return;
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i].sent_ns > until_ns)
			list->items[kept++] = list->items[i];
	}
	list->count = kept;
	if (!kept)
		recent_table_remove(&tracker->exchanges, key);
}

void peers_name_read(const struct peer_tracker *tracker, const struct osd_fields *fields,
		     struct value id[static ID_FIELDS])
{
	const struct round *round =
		find_round(tracker, key_of_round(&fields->at[F_SENDER], fields));

	for (size_t i = 0; i < ID_FIELDS; i++)
		id[i] = round ? round->id[i] : UNKNOWN_VALUE;
}
