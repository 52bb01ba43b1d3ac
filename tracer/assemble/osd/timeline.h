/* What happened to a request, in order: the op tracker's events and our own hits, as marks. */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/hash_map.h"
#include "schema/row/value.h"

#define MAX_MARKS 256
#define MAX_REPLICAS 32

enum mark_kind {
	MARK_QUEUED,
	MARK_REACHED, /* its PG, again after each delay */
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

struct mark {
	uint64_t time_ns; /* monotonic, or 0 if it is not known */
	enum mark_kind kind;
	uint32_t count;
	const char *reason; /* of a delay; NULL if it is not known */
};

/* A zeroed struct is empty. */
struct timeline {
	struct mark *marks;
	size_t count;
	bool is_cut; /* marks are missing after the last */
	/* Those of the last MARK_WRITES_SENT that was an event. */
	uint8_t replica_count;
	bool has_more_replicas;
	int32_t replicas[MAX_REPLICAS];
};

/* The reasons for delays are few, so each is kept once. A zeroed struct is empty. */
struct reasons {
	struct hash_map by_hash;
	struct arena text;
};

void reasons_release(struct reasons *reasons);

void timeline_release(struct timeline *timeline);
void timeline_copy(struct timeline *copy, const struct timeline *timeline);

void timeline_append(struct timeline *timeline, struct mark mark);
/* An event of the op tracker, by its name. Those that bound no stage are left out. */
void timeline_append_event(struct timeline *timeline, const struct value *name, uint64_t time_ns,
			   struct reasons *reasons);
/* Puts MARK before the first that is known to be later. */
void timeline_insert(struct timeline *timeline, struct mark mark);
void timeline_insert_after(struct timeline *timeline, const struct mark *earlier, struct mark mark);

/* NULL if there is none. KINDS has the bit 1 << kind of each that will do. */
const struct mark *timeline_first(const struct timeline *timeline, unsigned kinds);
const struct mark *timeline_last(const struct timeline *timeline, unsigned kinds);

#define MARKS(kind) (1u << MARK_##kind)
