/*
 * What a primary sent to other OSDs, and when they answered.
 *
 * An answer is a request of its own at the primary. A replica's has the client's request id. A
 * shard's has only a back-end tid, which the hit of the sending maps to that id.
 */
#pragma once

#include "tracer/assemble/inputs.h"
#include "tracer/assemble/lru_table.h"
#include "tracer/assemble/osd/fields.h"

/* One message and its answer. Times are monotonic, or 0 if they are not known. */
struct exchange {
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

struct exchange_list {
	struct exchange *items;
	size_t count;
	uint64_t dropped_until_ns; /* the time of the last that had to make room in it, or 0 */
};

struct peer_tracker {
	struct recent_table exchanges; /* lists, by request id or by object */
	/* By back-end tid. The many that were answered must not crowd out one that is stuck. */
	struct recent_table rounds, answered_rounds;
	struct recent_table readers; /* by thread */
	uint64_t
		dropped_until_ns; /* the time of the last exchange that went with a list or round */
};

/* The tracker must not move. */
void peer_tracker_init(struct peer_tracker *tracker);
void peer_tracker_release(struct peer_tracker *tracker);

/* Keys of exchange lists. A partial write reads first, and those reads are known by their object.
 */
struct hash_key peers_key_of_request(uint32_t process, const struct osd_fields *fields);
struct hash_key peers_key_of_object(uint32_t process, const struct osd_fields *fields);

void peers_note_reading(struct peer_tracker *tracker, const struct hit *hit,
			const struct osd_fields *fields);
void peers_note_sending(struct peer_tracker *tracker, const struct hit *hit,
			const struct osd_fields *fields);
/* Returns the key of the list that the answer went to; all zero if there is none. */
struct hash_key peers_note_answer(struct peer_tracker *tracker, uint32_t process,
				  const struct osd_fields *fields, uint64_t received_ns,
				  uint64_t dequeued_ns);

/* NULL if there is none. */
const struct exchange_list *peers_find(const struct peer_tracker *tracker, struct hash_key key);
/* Removes the exchanges that were sent up to UNTIL_NS, and all that were with replicas. */
void peers_remove(struct peer_tracker *tracker, struct hash_key key, uint64_t until_ns);

/* Gives a shard's read the id of the client's request, if its primary is traced too. */
void peers_name_read(const struct peer_tracker *tracker, const struct osd_fields *fields,
		     struct value id[static 4]);
