/*
 * The subops that a primary sent to replicas and shards, and when each was answered.
 *
 * An answer is a request of its own at the primary. A replica's answer has the client's request id.
 * A shard's answer has only a back-end tid, which the hit of osd.shards maps to that id.
 */
#pragma once

#include "tracer/assemble/inputs.h"
#include "tracer/assemble/lru_table.h"
#include "tracer/assemble/osd/fields.h"

/* One subop and its answer. Times are monotonic, or 0 if they are not known. */
struct subop_round_trip {
	uint64_t sent_ns;
	uint64_t answer_received_ns;
	uint64_t answer_dequeued_ns;
	uint64_t backend_tid;
	int32_t osd;
	int8_t shard;
	bool is_shard;
	bool is_read;
	bool is_answered;
};

struct round_trip_list {
	struct subop_round_trip *items;
	size_t count;
	uint64_t dropped_until_ns; /* the time of the last item that was evicted, or 0 */
};

struct peer_tracker {
	struct lru_table round_trips; /* a round_trip_list by request id or by object */
	/* By back-end tid. Two tables, so that answered batches cannot evict one that is stuck. */
	struct lru_table batches, answered_batches;
	struct lru_table unsent_reads; /* the shard read that each thread is about to send */
	uint64_t dropped_until_ns;     /* the latest time in an evicted list or batch */
};

/* The tracker must not move. */
void peer_tracker_init(struct peer_tracker *tracker);
void peer_tracker_release(struct peer_tracker *tracker);

/* Keys of `round_trips`. The shard reads before a partial write are listed by object. */
struct hash_key peers_key_of_request(uint32_t process, const struct osd_fields *fields);
struct hash_key peers_key_of_object(uint32_t process, const struct osd_fields *fields);

void peers_note_reading(struct peer_tracker *tracker, const struct hit *hit,
			const struct osd_fields *fields);
void peers_note_sending(struct peer_tracker *tracker, const struct hit *hit,
			const struct osd_fields *fields);
/* Returns the key of the list that recorded the answer, or a zero key. */
struct hash_key peers_note_answer(struct peer_tracker *tracker, uint32_t process,
				  const struct osd_fields *fields, uint64_t received_ns,
				  uint64_t dequeued_ns);

/* NULL if there is none. */
const struct round_trip_list *peers_find(const struct peer_tracker *tracker, struct hash_key key);
/* Removes the round trips that were sent by UNTIL_NS, and all those to replicas. */
void peers_remove(struct peer_tracker *tracker, struct hash_key key, uint64_t until_ns);

/* Gives a shard's read the id of the client's request, if its primary is traced too. */
void peers_find_request_id(const struct peer_tracker *tracker, const struct osd_fields *fields,
			   struct value id[static 4]);
