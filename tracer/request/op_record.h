/*
 * A part: what one row says about a request, as its client, its primary or a replica saw it, in a
 * form that is small and quick to use. It is one block of its maker's spares.
 */
#pragma once

#include "schema/row/names.h"
#include "schema/row/stage.h"
#include "tracer/request/spares.h"

/* Durations are below these two. A longer one can only be corrupt, and counts as unknown. */
#define DURATION_UNKNOWN (1ull << 48)
#define DURATION_ABSENT (2 * DURATION_UNKNOWN)
#define NO_OSD (-1)
#define PART_MAX_RECORDS 512 /* of each list; a recorder writes far fewer */

enum op_record_state {
	OP_DONE,
	OP_DROPPED,
	OP_IN_FLIGHT,
	OP_UNKNOWN_END,
};

extern const char *const op_record_state_names[OP_UNKNOWN_END + 1];

/* A zeroed one, but for its cluster, is unknown. */
struct request_id {
	const struct value *cluster, *entity; /* names */
	int64_t client, incarnation;
	uint64_t tid;
};

struct op_record_peer {
	uint64_t latency_us, queue_us, backend_tid;
	const struct op_record *own; /* its part of the request, or NULL; see request_match_peers */
	int32_t osd, shard;
	bool reads, has_backend_tid;
};

struct op_record_delay {
	const struct value *reason;
	uint64_t latency_us;
};

/* What is wanted once its request is whole comes first, in few lines of the CPU's cache. */
struct op_record {
	struct op_record *next;
	const struct op_side *side;
	uint8_t state;
	bool write, moves_data, has_backend_tid;
	bool asks_shards; /* a peer `reads` */
	bool is_measured; /* its latency is that of an answered op, and so belongs in statistics */
	uint16_t peer_count;
	bool counts_in_rates; /* like `origin`, set by a report */
	uint16_t origin;      /* see rates.h; 0 until a report sets it */
	int32_t osd, mds;
	int32_t primary, shard;
	int32_t attempts; /* -1 if unknown */
	uint32_t pid;	  /* 0 if unknown */
	uint32_t bytes;	  /* of the allocation */
	uint64_t time_us; /* its start; if the latency is unknown, perhaps only when it was seen */
	uint64_t latency_us;
	uint64_t *stages; /* STAGE_COUNT durations; NULL if they are not known */
	struct op_record_peer *peers;
	struct spares *spares;	  /* that it goes back to */
	const struct value *host; /* a name */
	struct request_id id;
	uint64_t backend_tid;
	struct value size, pool, pg, result;
	struct value object;	 /* or path; absent at a replica */
	struct value namespace;	 /* absent for the default one */
	uint64_t namespace_hash; /* of all its bytes; 0 for the default one */
	uint64_t cut_hash; /* of all the bytes of an object's name that is cut here; otherwise 0 */
	const struct value *comm; /* a name */
	const struct value *op;	  /* the name of the op that tells most; NULL at a replica */
	const struct value *stuck_in;
	const struct value *beside; /* the name of background work in its OSD; see background.h */
	struct op_record_delay *delays;
	int32_t *acting;
	uint16_t delay_count, acting_count;
};

/* Starts zeroed, and must outlive its parts. */
struct op_record_maker {
	struct names names;
	struct spares spares;
	size_t object_bytes; /* longer names are cut; 0 for NAME_MAX_BYTES */
};

/* NULL for a row that is no op. */
struct op_record *op_record_make(struct op_record_maker *maker, const struct row *row);
void op_record_maker_release(struct op_record_maker *maker);

/* Later times count as this one, so that adding a duration cannot overflow. */
#define LATEST_TIME_US (1ull << 60)

static inline uint64_t duration_of(const struct value *value)
{
	return value_present(value) ? min_u64(value->u, DURATION_UNKNOWN) : DURATION_UNKNOWN;
}

static inline bool duration_known(uint64_t duration_us)
{
	return duration_us < DURATION_UNKNOWN;
}

static inline uint64_t duration_or_zero(uint64_t duration_us)
{
	return duration_us % DURATION_UNKNOWN;
}

static inline struct value duration_value(uint64_t duration_us)
{
	return duration_known(duration_us) ? value_uint(duration_us) : UNKNOWN_VALUE;
}

static inline struct value osd_value(int32_t osd)
{
	return osd < 0 ? UNKNOWN_VALUE : value_int(osd);
}

static inline bool op_record_is_open(const struct op_record *part)
{
	return part->state >= OP_IN_FLIGHT;
}

/* 0 if unknown: op_record_make sees to that. */
static inline uint64_t op_record_size_bytes(const struct op_record *part)
{
	return part->size.u;
}

static inline uint64_t op_record_end_us(const struct op_record *part)
{
	return part->time_us + duration_or_zero(part->latency_us);
}

/* As in a row of an OSD. */
static inline const char *op_record_kind(const struct op_side *side, bool write)
{
	if (side->is_replica)
		return write ? KIND_SUB_WRITE : KIND_SUB_READ;
	return write ? KIND_WRITE : KIND_READ;
}
