/*
 * The fields of profiles/probes/osd.yaml. A name means the same in every probe and every `case` of
 * that spec, so a hit is flattened into one array, indexed by name. A missing field is unknown.
 */
#pragma once

#include "tracer/assemble/op_list.h"

/* The RECORDS fields must come first, and a stamp's nanoseconds directly after its seconds. */
#define OSD_FIELDS(FIELD)                           \
	FIELD(EVENTS, "events", RECORDS)            \
	FIELD(OPS, "ops", RECORDS)                  \
	FIELD(EXTENTS, "extents", RECORDS)          \
	FIELD(MESSAGES, "messages", RECORDS)        \
	FIELD(TRANSACTION, "transaction", RECORDS)  \
	FIELD(REQUEST, "request", NUMBER)           \
	FIELD(RECEIVED, "received_s", NUMBER)       \
	FIELD(RECEIVED_NS, "received_ns", NUMBER)   \
	FIELD(THROTTLED, "throttled_s", NUMBER)     \
	FIELD(THROTTLED_NS, "throttled_ns", NUMBER) \
	FIELD(ALL_READ, "all_read_s", NUMBER)       \
	FIELD(ALL_READ_NS, "all_read_ns", NUMBER)   \
	FIELD(DEQUEUED, "dequeued_s", NUMBER)       \
	FIELD(DEQUEUED_NS, "dequeued_ns", NUMBER)   \
	FIELD(STAMP, "seconds", NUMBER)             \
	FIELD(STAMP_NS, "nanoseconds", NUMBER)      \
	FIELD(NAME, "name", TEXT)                   \
	FIELD(TRACKED, "tracked", NUMBER)           \
	FIELD(POINTS, "points", NUMBER)             \
	FIELD(LAST_POINT, "last_point", NUMBER)     \
	FIELD(ENTITY, "entity", NUMBER)             \
	FIELD(CLIENT, "client", NUMBER)             \
	FIELD(INCARNATION, "incarnation", NUMBER)   \
	FIELD(TID, "tid", NUMBER)                   \
	FIELD(MESSAGE_TID, "message_tid", NUMBER)   \
	FIELD(TYPE, "type", NUMBER)                 \
	FIELD(SENDER, "sender", NUMBER)             \
	FIELD(OSD, "osd", NUMBER)                   \
	FIELD(FSID, "fsid", TEXT)                   \
	FIELD(CONNECTION, "connection", NUMBER)     \
	FIELD(ACCESS, "access", NUMBER)             \
	FIELD(FLAGS, "flags", NUMBER)               \
	FIELD(ATTEMPT, "attempt", NUMBER)           \
	FIELD(POOL, "pool", NUMBER)                 \
	FIELD(SEED, "seed", NUMBER)                 \
	FIELD(SHARD, "shard", NUMBER)               \
	FIELD(ENCODED, "encoded", NUMBER)           \
	FIELD(OBJECT, "object", TEXT)               \
	FIELD(OBJECT_HASH, "object_hash", NUMBER)   \
	FIELD(NAMESPACE, "namespace", TEXT)         \
	FIELD(SNAPSHOT, "snapshot", NUMBER)         \
	FIELD(FRONT_BYTES, "front_bytes", NUMBER)   \
	FIELD(DATA_BYTES, "data_bytes", NUMBER)     \
	FIELD(BACKEND_TID, "backend_tid", NUMBER)   \
	FIELD(VERSION, "version", NUMBER)           \
	FIELD(CODE, "code", NUMBER)                 \
	FIELD(OFFSET, "offset", NUMBER)             \
	FIELD(LENGTH, "length", NUMBER)             \
	FIELD(RESULT, "result", NUMBER)             \
	FIELD(OUTPUT_BYTES, "output_bytes", NUMBER) \
	FIELD(CONTEXT, "context", NUMBER)           \
	FIELD(SEQUENCER, "sequencer", NUMBER)       \
	FIELD(DURATION, "duration_ns", NUMBER)

#define FIELD_ID(id, name, shape) F_##id,
enum osd_field {
	OSD_FIELDS(FIELD_ID) OSD_FIELD_COUNT,
	RECORD_FIELD_COUNT = F_REQUEST,
};
#undef FIELD_ID

#define NEEDS(id) (1ull << F_##id)

/* The types of Ceph's messages, which are part of its wire protocol. */
enum message_type {
	MESSAGE_CLIENT_OP = 42,
	MESSAGE_SHARD_WRITE = 108,
	MESSAGE_SHARD_WRITE_REPLY = 109,
	MESSAGE_SHARD_READ = 110,
	MESSAGE_SHARD_READ_REPLY = 111,
	MESSAGE_REPLICA_WRITE = 112,
	MESSAGE_REPLICA_REPLY = 113,
};

/* Where the fields are in the hits of one probe, or in one of its records. */
struct field_map {
	size_t width;
	struct field_slot *slots;
	int index_of[OSD_FIELD_COUNT]; /* or -1 */
	uint64_t found;		       /* NEEDS() bits, cases and records included */
	struct op_list_layout ops;     /* set only in the map of F_OPS */
};

/* A flattened hit. Its text and records point into the hit. */
struct osd_fields {
	struct value at[OSD_FIELD_COUNT];
	const struct field_map *maps[RECORD_FIELD_COUNT];
};

/* Fails unless FIELDS has every field in NEEDED, a set of NEEDS() bits. Ignores unknown names. */
const struct field_map *field_map_create(const struct field_list *fields, uint64_t needed,
					 struct arena *arena, struct error *err);

void osd_fields_decode(struct osd_fields *fields, const struct field_map *map,
		       const struct value *values);

/* Makes the text and records unknown, so that FIELDS can outlive the hit. */
void osd_fields_keep_numbers(struct osd_fields *fields);

static inline size_t osd_fields_count(const struct osd_fields *fields, enum osd_field records)
{
	return value_present(&fields->at[records]) ? fields->at[records].length : 0;
}

/* One record as a whole, or one member of it. */
void osd_fields_decode_record(struct osd_fields *record, const struct osd_fields *fields,
			      enum osd_field records, size_t index);
const struct value *osd_fields_member(const struct osd_fields *fields, enum osd_field records,
				      size_t index, enum osd_field member);

/* Nanoseconds since the Unix epoch, or 0 if the stamp is unknown or was never set. */
uint64_t stamp_ns(const struct value *seconds, const struct value *nanoseconds);

static inline uint64_t osd_fields_stamp_ns(const struct osd_fields *fields, enum osd_field stamp)
{
	return stamp_ns(&fields->at[stamp], &fields->at[stamp + 1]);
}

static inline uint64_t osd_fields_event_ns(const struct osd_fields *fields, size_t index)
{
	return stamp_ns(osd_fields_member(fields, F_EVENTS, index, F_STAMP),
			osd_fields_member(fields, F_EVENTS, index, F_STAMP_NS));
}

static inline bool message_makes_row(uint64_t type)
{
	return type == MESSAGE_CLIENT_OP || type == MESSAGE_REPLICA_WRITE ||
	       type == MESSAGE_SHARD_WRITE || type == MESSAGE_SHARD_READ;
}

static inline bool osd_fields_are_erasure_coded(const struct osd_fields *fields)
{
	return value_present(&fields->at[F_SHARD]) && (int8_t)fields->at[F_SHARD].i >= 0;
}
