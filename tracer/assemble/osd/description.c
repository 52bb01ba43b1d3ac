#include "tracer/assemble/osd/description.h"

#include "schema/ceph/ceph_values.h"

#define AT(id) (&fields->at[F_##id])

/* ID is an entity's type, its number, its incarnation and a tid. */
static void fill_request_id(const struct value *id, struct value *values)
{
	values[COLUMN_ENTITY] = ceph_entity(&id[0]);
	values[COLUMN_CLIENT] = id[1];
	values[COLUMN_INCARNATION] = id[2];
	values[COLUMN_TID] = id[3];
}

static void fill_client_op(const struct osd_fields *fields, struct arena *arena, struct row *row)
{
	struct value *values = row->values;

	values[COLUMN_PRIMARY] = ABSENT_VALUE;
	values[COLUMN_ATTEMPTS] = value_present(AT(ATTEMPT)) && AT(ATTEMPT)->i >= 0
					  ? value_uint(AT(ATTEMPT)->u + 1)
					  : UNKNOWN_VALUE;
	if (fields->maps[F_OPS])
		op_list_fill(&fields->maps[F_OPS]->ops, AT(OPS), arena, row);
}

/* A write without a version only rolls the log forward, and the client id in it is stale. */
static void fill_shard_write(const struct osd_fields *fields, struct value *values)
{
	values[COLUMN_BACKEND_TID] = *AT(BACKEND_TID);
	if (value_present(AT(FRONT_BYTES)) && value_present(AT(DATA_BYTES)))
		values[COLUMN_SIZE] = value_uint(AT(FRONT_BYTES)->u + AT(DATA_BYTES)->u);
	/* If the profile cannot decode this message type, the id that was read is all zeroes. */
	if (!value_present(AT(VERSION)))
		fill_request_id((const struct value[4]){ UNKNOWN_VALUE }, values);
	if (!value_present(AT(VERSION)) || AT(VERSION)->u)
		return;
	values[COLUMN_ENTITY] = value_string("osd");
	values[COLUMN_CLIENT] = *AT(SENDER);
	values[COLUMN_INCARNATION] = value_int(0);
	values[COLUMN_TID] = *AT(BACKEND_TID);
}

static void fill_shard_read(const struct osd_fields *fields, const struct peer_tracker *peers,
			    struct arena *arena, struct value *values)
{
	size_t count = osd_fields_count(fields, F_EXTENTS);
	struct value *ops = arena_alloc(arena, count, OP_MEMBER_COUNT * sizeof(*ops)), id[4];
	struct value size = AT(EXTENTS)->state == VALUE_KNOWN ? value_uint(0) : UNKNOWN_VALUE;

	peers_find_request_id(peers, fields, id);
	fill_request_id(id, values);
	values[COLUMN_BACKEND_TID] = *AT(BACKEND_TID);
	for (size_t i = 0; i < count; i++) {
		struct value *op = ops + i * OP_MEMBER_COUNT;

		op[OP_NAME] = value_string("read");
		op[OP_OFFSET] = *osd_fields_member(fields, F_EXTENTS, i, F_OFFSET);
		op[OP_LENGTH] = *osd_fields_member(fields, F_EXTENTS, i, F_LENGTH);
		op[OP_CLASS] = op[OP_METHOD] = ABSENT_VALUE;
		if (!value_present(&op[OP_LENGTH]))
			size = UNKNOWN_VALUE;
		else if (value_present(&size))
			size.u += op[OP_LENGTH].u;
	}
	values[COLUMN_SIZE] = size;
	values[COLUMN_OPS] = *AT(EXTENTS);
	if (value_present(AT(EXTENTS)))
		values[COLUMN_OPS].items = ops;
}

void description_fill(const struct osd_fields *fields, const struct peer_tracker *peers,
		      struct arena *arena, struct row *row)
{
	bool is_replicated = AT(TYPE)->u == MESSAGE_REPLICA_WRITE ||
			     (value_present(AT(SHARD)) && !osd_fields_are_erasure_coded(fields));
	struct value *values = row->values;

	*row = (struct row){ .table = TABLE_OSD_OP };
	fill_request_id(AT(ENTITY), values);
	values[COLUMN_POOL] = *AT(POOL);
	values[COLUMN_PG] = ceph_pg(AT(POOL), AT(SEED));
	values[COLUMN_SHARD] = is_replicated ? ABSENT_VALUE : *AT(SHARD);
	values[COLUMN_PRIMARY] = *AT(SENDER);
	values[COLUMN_BACKEND_TID] = values[COLUMN_ATTEMPTS] = ABSENT_VALUE;
	values[COLUMN_OBJECT] = *AT(OBJECT);
	values[COLUMN_NAMESPACE] = *AT(NAMESPACE);
	values[COLUMN_SNAPSHOT] = ceph_snapshot(AT(SNAPSHOT), arena);
	if (AT(TYPE)->u == MESSAGE_CLIENT_OP)
		fill_client_op(fields, arena, row);
	else if (AT(TYPE)->u == MESSAGE_REPLICA_WRITE)
		values[COLUMN_SIZE] = *AT(DATA_BYTES);
	else if (AT(TYPE)->u == MESSAGE_SHARD_WRITE)
		fill_shard_write(fields, values);
	else
		fill_shard_read(fields, peers, arena, values);
}
