/*
 * The row model. The columns and tables here drive the trace file, the filters and every output.
 *
 * A column means the same in every table that has it, so a filter need not know the table. To add
 * one, add a line to COLUMNS with the tables that have it. Outputs keep this order.
 */
#pragma once

#include "schema/base/error.h"
#include "schema/row/value.h"

/* These numbers are stored in trace files. */
enum column_type {
	TYPE_UINT = 1,
	TYPE_INT = 2,
	TYPE_BOOL = 3, /* `u` is 0 or 1 */
	TYPE_FLOAT = 4,
	TYPE_TEXT = 5,
	TYPE_TIME = 6, /* `u` is microseconds since the Unix epoch */
	TYPE_PG = 7,   /* see pg_pack */
	/* Records whose members are not lists. A record of one member shows as a bare value. */
	TYPE_LIST = 8,
	TYPE_MAP = 9,	  /* a list of two-member records, shown as name and value */
	TYPE_FIELDS = 10, /* a list of records that spell out a tree: see fields.h */
};

struct column {
	const char *name;
	enum column_type type;
	unsigned tables;	      /* IN() bits; 0 for a member */
	const struct column *members; /* of a list or map */
	size_t member_count;
};

enum table_id {
	TABLE_CLIENT_OP,
	TABLE_OSD_OP,
	TABLE_KERNEL_OP,
	TABLE_MDS_OP,
	TABLE_STORE_TIMER, /* one reading of one of BlueStore's own timers */
	TABLE_EVENT,	   /* what happened to the recording itself: a loss, a gap */
	TABLE_PROBE,	   /* one hit of a probe of the source "user" */
	TABLE_SPAN,	   /* two such hits that share a key */
	TABLE_OP_SUMMARY,  /* like ops or spans of one second that --min-latency left out */
	TABLE_COUNT,
};

#define IN(table) (1u << TABLE_##table)
#define IN_CLIENTS (IN(CLIENT_OP) | IN(KERNEL_OP))
#define IN_RADOS (IN_CLIENTS | IN(OSD_OP))
#define IN_OPS (IN_RADOS | IN(MDS_OP))
#define IN_PROBES (IN(PROBE) | IN(SPAN))
#define IN_LASTING (IN_OPS | IN(SPAN)) /* what has a start and an end */
#define IN_REQUESTS (IN_OPS | IN_PROBES)
#define IN_SUMMARY IN(OP_SUMMARY)
#define IN_ALL (IN_REQUESTS | IN(STORE_TIMER) | IN(EVENT) | IN_SUMMARY)

/*
 * time     is the op's start. If that was not seen it is unknown, and seen_at says when the op was.
 * serial   is present only on the rows of an op that is written more than once, and is then the
 *          same on all of them and unique in the recording. The last such row is the one that
 *          holds. It is the store's own and is never printed.
 */
#define COLUMNS(SCALAR, NESTED)                                                      \
	SCALAR(TIME, "time", TIME, IN_ALL)                                           \
	SCALAR(SEEN_AT, "seen_at", TIME, IN_LASTING)                                 \
	SCALAR(HOST, "host", TEXT, IN_ALL)                                           \
	SCALAR(PID, "pid", UINT, IN_ALL)                                             \
	SCALAR(COMM, "comm", TEXT, IN_CLIENTS | IN(MDS_OP) | IN_PROBES)              \
	SCALAR(FSID, "fsid", TEXT, IN_ALL)                                           \
	SCALAR(ENTITY, "entity", TEXT, IN_REQUESTS | IN_SUMMARY)                     \
	SCALAR(CLIENT, "client", INT, IN_REQUESTS | IN_SUMMARY)                      \
	SCALAR(INCARNATION, "incarnation", INT, IN_REQUESTS)                         \
	SCALAR(TID, "tid", UINT, IN_REQUESTS)                                        \
	SCALAR(STATE, "state", TEXT, IN_LASTING | IN_SUMMARY)                        \
	SCALAR(LATENCY, "latency_us", UINT, IN_LASTING | IN(STORE_TIMER))            \
	SCALAR(RESULT, "result", INT, IN_REQUESTS | IN_SUMMARY)                      \
	SCALAR(KIND, "kind", TEXT, IN(OSD_OP) | IN_SUMMARY)                          \
	SCALAR(POOL, "pool", INT, IN_RADOS | IN_PROBES | IN_SUMMARY)                 \
	SCALAR(PG, "pg", PG, IN_RADOS | IN_PROBES)                                   \
	SCALAR(SHARD, "shard", INT, IN(OSD_OP) | IN_SUMMARY)                         \
	NESTED(ACTING, "acting", LIST, IN_CLIENTS | IN_SUMMARY, acting)              \
	SCALAR(OSD, "osd", INT, IN_RADOS | IN(STORE_TIMER) | IN_PROBES | IN_SUMMARY) \
	SCALAR(PRIMARY, "primary", INT, IN(OSD_OP) | IN(KERNEL_OP) | IN_SUMMARY)     \
	SCALAR(BACKEND_TID, "backend_tid", UINT, IN(OSD_OP))                         \
	SCALAR(OBJECT, "object", TEXT, IN_RADOS | IN_PROBES)                         \
	SCALAR(NAMESPACE, "namespace", TEXT, IN_RADOS)                               \
	SCALAR(SNAPSHOT, "snapshot", TEXT, IN_RADOS)                                 \
	SCALAR(WRITE, "write", BOOL, IN_OPS | IN_SUMMARY)                            \
	SCALAR(SIZE, "size", UINT, IN_RADOS | IN_SUMMARY)                            \
	SCALAR(ATTEMPTS, "attempts", UINT, IN_OPS | IN_SUMMARY)                      \
	NESTED(OPS, "ops", LIST, IN_RADOS, op)                                       \
	SCALAR(STAGE, "stage", TEXT, IN(OSD_OP))                                     \
	NESTED(STAGES, "stages", MAP, IN(OSD_OP), stage)                             \
	NESTED(PEERS, "peers", LIST, IN(OSD_OP), peer)                               \
	NESTED(DELAYS, "delays", LIST, IN(OSD_OP), delay)                            \
	SCALAR(MDS, "mds", INT, IN(MDS_OP) | IN_PROBES | IN_SUMMARY)                 \
	SCALAR(OP, "op", TEXT, IN(MDS_OP) | IN_PROBES | IN_SUMMARY)                  \
	SCALAR(PATH, "path", TEXT, IN(MDS_OP) | IN_PROBES)                           \
	SCALAR(NEW_PATH, "new_path", TEXT, IN(MDS_OP))                               \
	SCALAR(ASYNC, "async", BOOL, IN(MDS_OP))                                     \
	SCALAR(UNSAFE, "unsafe_us", UINT, IN(MDS_OP))                                \
	SCALAR(SAFE, "safe_us", UINT, IN(MDS_OP))                                    \
	SCALAR(TIMER, "timer", TEXT, IN(STORE_TIMER))                                \
	SCALAR(EVENT, "event", TEXT, IN(EVENT))                                      \
	SCALAR(AMOUNT, "amount", UINT, IN(EVENT))                                    \
	SCALAR(DETAIL, "detail", TEXT, IN(EVENT))                                    \
	SCALAR(CONTAINER, "container", TEXT, IN(EVENT))                              \
	SCALAR(CONTAINER_NAME, "container_name", TEXT, IN(EVENT))                    \
	SCALAR(POD, "pod", TEXT, IN(EVENT))                                          \
	SCALAR(POD_NAMESPACE, "pod_namespace", TEXT, IN(EVENT))                      \
	SCALAR(SERIAL, "serial", UINT, IN_LASTING)                                   \
	SCALAR(THREAD, "thread", UINT, IN_PROBES)                                    \
	SCALAR(PROBE, "probe", TEXT, IN_PROBES | IN_SUMMARY)                         \
	SCALAR(END, "end", TEXT, IN(SPAN))                                           \
	NESTED(FIELDS, "fields", FIELDS, IN_PROBES, node)                            \
	SCALAR(OF, "of", TEXT, IN_SUMMARY)                                           \
	SCALAR(HAS_EXTENT, "has_extent", BOOL, IN_SUMMARY)                           \
	SCALAR(OP_COUNT, "count", UINT, IN_SUMMARY)                                  \
	SCALAR(BYTES, "bytes", UINT, IN_SUMMARY)                                     \
	SCALAR(FIRST_START, "first_start", TIME, IN_SUMMARY)                         \
	SCALAR(LAST_END, "last_end", TIME, IN_SUMMARY)                               \
	SCALAR(SLOWEST_AT, "slowest_at", TIME, IN_SUMMARY)                           \
	NESTED(HISTOGRAM, "histogram", LIST, IN_SUMMARY, bucket)                     \
	NESTED(TIMES, "times", LIST, IN_SUMMARY, times)

#define COLUMN_ID(id, ...) COLUMN_##id,
enum column_id {
	COLUMNS(COLUMN_ID, COLUMN_ID) COLUMN_COUNT
};
#undef COLUMN_ID

/* The members of a record of `ops`. Those that the op does not have are absent. */
enum op_member {
	OP_NAME,
	OP_OFFSET,
	OP_LENGTH,
	OP_CLASS,
	OP_METHOD,
	OP_MEMBER_COUNT,
};

/* The members of a record of `stages` or `delays`. */
enum span_member {
	SPAN_NAME,
	SPAN_LATENCY,
	SPAN_MEMBER_COUNT,
};

/* The members of a record of `peers`. The last three are absent for a replica. */
enum peer_member {
	PEER_OSD,
	PEER_LATENCY,
	PEER_QUEUE, /* the part of the latency that the answer spent in this OSD's queue */
	PEER_KIND,
	PEER_SHARD,
	PEER_BACKEND_TID,
	PEER_MEMBER_COUNT,
};

/* The members of a record of `histogram`. */
enum bucket_member {
	BUCKET_FROM,
	BUCKET_OPS,
	BUCKET_MEMBER_COUNT,
};

/* The members of a record of `times`. doc/dev/row-details.md lists the measures. */
enum times_member {
	TIMES_MEASURE,
	TIMES_NAME,
	TIMES_OSD,
	TIMES_COUNT,
	TIMES_TOTAL,
	TIMES_MIN,
	TIMES_MAX,
	TIMES_DEVIATION,
	TIMES_MEMBER_COUNT,
};

#define KIND_READ "op_r"
#define KIND_WRITE "op_w"
#define KIND_SUB_READ "subop_r"
#define KIND_SUB_WRITE "subop_w"

#define STATE_DONE "done"
#define STATE_IN_FLIGHT "in_flight"
#define STATE_DROPPED "dropped"
#define STATE_UNKNOWN_END "unknown_end"

extern const struct column columns[COLUMN_COUNT];
extern const char *const table_names[TABLE_COUNT];

/* Values of columns that the table lacks are unknown. What they point to is the producer's. */
struct row {
	enum table_id table;
	bool comes_again;   /* from the assembler: a later row of this op will replace it */
	uint64_t recording; /* the id of the one that it was read from, or 0 */
	struct value values[COLUMN_COUNT];
};

/* Where rows go. The row is valid only during the call. */
struct row_sink {
	bool (*write)(void *context, const struct row *row, struct error *err);
	void *context;
};

static inline bool table_has(enum table_id table, enum column_id column)
{
	return columns[column].tables & 1u << table;
}

static inline bool table_is_op(enum table_id table)
{
	return IN_OPS & 1u << table;
}

static inline bool table_is_lasting(enum table_id table)
{
	return IN_LASTING & 1u << table;
}

static inline bool table_is_probe(enum table_id table)
{
	return IN_PROBES & 1u << table;
}

/* Whether the row is of an op or a span that has not finished. */
static inline bool row_is_open(const struct row *row)
{
	const struct value *state = &row->values[COLUMN_STATE];

	return row->table != TABLE_OP_SUMMARY &&
	       (value_is_text(state, STATE_IN_FLIGHT) || value_is_text(state, STATE_UNKNOWN_END));
}

#define EVENT_FAILED_CHECK "failed_check"

/* Whether the event in ROW says that a process, or a part of one, has no probes that work. */
static inline bool event_leaves_untraced(const struct row *row)
{
	const struct value *event = &row->values[COLUMN_EVENT];

	return value_is_text(event, "no_profile") || value_is_text(event, "unprobed") ||
	       value_is_text(event, "no_probe") || value_is_text(event, EVENT_FAILED_CHECK);
}

/* The time that rows are ordered and selected by. */
static inline uint64_t row_time_us(const struct row *row)
{
	const struct value *start = &row->values[COLUMN_TIME];

	return value_present(start) ? start->u : row->values[COLUMN_SEEN_AT].u;
}

static inline uint64_t pg_pack(uint32_t pool, uint32_t seed)
{
	return (uint64_t)pool << 32 | seed;
}

static inline uint32_t pg_pool(uint64_t pg)
{
	return (uint32_t)(pg >> 32);
}

static inline uint32_t pg_seed(uint64_t pg)
{
	return (uint32_t)pg;
}

/* A copy that holds its own text and lists, in one allocation: release it with free(). */
struct row *row_clone(const struct row *row);
