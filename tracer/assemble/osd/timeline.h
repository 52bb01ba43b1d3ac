/* What happened to a request, in order. Each mark is an event of the op tracker, or a hit. */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/hash_map.h"
#include "schema/row/value.h"

#define MAX_MARKS 256
#define MAX_REPLICAS 32

enum mark_kind {
	MARK_QUEUED,
	MARK_REACHED, /* `reached_pg`, which recurs after each delay */
	MARK_DELAYED,
	MARK_STARTED,
	MARK_WRITES_SENT, /* to `count` peers */
	MARK_READS_SENT,
	MARK_PEER_ANSWERED,
	MARK_SHARD_STARTED,
	MARK_SUBMITTED, /* to the store */
	MARK_COMMITTED,
	MARK_LOGGING, /* a write that changed nothing waits for the PG's log */
	MARK_REPLIED,
	MARK_DONE,
};

struct timeline_mark {
	uint64_t time_ns; /* monotonic, or 0 if it is not known */
	enum mark_kind kind;
	uint32_t count;
	const char *reason; /* of a delay; NULL if it is not known */
};

/* A zeroed struct is empty. */
struct request_timeline {
	struct timeline_mark *marks;
	size_t count;
	bool is_cut; /* marks are missing after the last */
	/* The replicas that the last "waiting for subops" event named. */
	uint8_t replica_count;
	bool has_more_replicas;
	int32_t replicas[MAX_REPLICAS];
};

/* There are few reasons for delays, so each text is stored once. A zeroed struct is empty. */
struct delay_reasons {
	struct hash_map by_hash;
	struct arena text;
};

void reasons_release(struct delay_reasons *reasons);

void timeline_release(struct request_timeline *timeline);
void timeline_copy(struct request_timeline *copy, const struct request_timeline *timeline);

/* Appends a mark that has no count and no reason. */
void timeline_add(struct request_timeline *timeline, uint64_t time_ns, enum mark_kind kind);
void timeline_append(struct request_timeline *timeline, struct timeline_mark mark);
/* Appends the op tracker's event NAME, unless it neither begins nor ends a stage. */
void timeline_append_event(struct request_timeline *timeline, const struct value *name,
			   uint64_t time_ns, struct delay_reasons *reasons);
/* Inserts MARK before the first mark that is known to be later. */
void timeline_insert(struct request_timeline *timeline, struct timeline_mark mark);
void timeline_insert_after(struct request_timeline *timeline, const struct timeline_mark *earlier,
			   struct timeline_mark mark);

/* Each finds a mark of one of KINDS, a set of MARKS() bits. NULL if there is none. */
const struct timeline_mark *timeline_first(const struct request_timeline *timeline, unsigned kinds);
const struct timeline_mark *timeline_last(const struct request_timeline *timeline, unsigned kinds);

#define MARKS(kind) (1u << MARK_##kind)
