#include "tracer/request/op_record.h"

/* A chunk has its objects' names side by side, in the order of their first rows. */
#define NEXT_OBJECTS_BYTES 256

const char *const op_record_state_names[] = { STATE_DONE, STATE_DROPPED, STATE_IN_FLIGHT,
					      STATE_UNKNOWN_END };

static int32_t id_of(const struct value *value)
{
	return value_present(value) && value->u < INT32_MAX ? (int32_t)value->u : -1;
}

static uint16_t record_count(const struct value *list)
{
	return value_present(list) ? (uint16_t)min_u64(list->length, PART_MAX_RECORDS) : 0;
}

static inline const struct value *name_of(struct op_record_maker *maker, const struct row *row,
					  enum column_id id)
{
	return names_intern(&maker->names, &row->values[id]);
}

static struct value pool_of(const struct row *row)
{
	const struct value *pg = &row->values[COLUMN_PG];

	if (!table_has(row->table, COLUMN_PG))
		return row->values[COLUMN_POOL];
	return value_present(pg) ? value_int(pg_pool(pg->u)) : UNKNOWN_VALUE;
}

static bool is_write(const struct row *row)
{
	const struct value *kind = &row->values[COLUMN_KIND], *write = &row->values[COLUMN_WRITE];

	if (value_present(kind))
		return value_is_text(kind, KIND_WRITE) || value_is_text(kind, KIND_SUB_WRITE);
	return value_present(write) && write->u;
}

static enum op_record_state state_of(const struct value *state)
{
	if (value_is_text(state, STATE_DONE))
		return OP_DONE;
	if (value_is_text(state, STATE_DROPPED))
		return OP_DROPPED;
	return value_is_text(state, STATE_IN_FLIGHT) ? OP_IN_FLIGHT : OP_UNKNOWN_END;
}

/* Hints and guards come before the op that a request is for. */
static const struct value *telling_op(const struct value *ops)
{
	const struct value *found = NULL;

	for (size_t i = 0; i < record_count(ops); i++) {
		const struct value *op = &ops->items[i * OP_MEMBER_COUNT];

		if (value_present(&op[OP_LENGTH]) && !value_is_text(&op[OP_NAME], "cmpext"))
			return op;
		if (!found || !value_present(&found[OP_CLASS]) || value_present(&op[OP_CLASS]))
			found = op;
	}
	return found;
}

/* CLASS.METHOD, or NULL if OP calls none that is known. */
static const struct value *method_of(struct op_record_maker *maker, const struct value *op)
{
	char method[NAME_MAX_BYTES], *end;
	struct value name;

	if (op[OP_CLASS].state != VALUE_KNOWN || op[OP_METHOD].state != VALUE_KNOWN ||
	    !op[OP_CLASS].length || !op[OP_METHOD].length ||
	    op[OP_CLASS].length + op[OP_METHOD].length >= sizeof(method))
		return NULL;
	end = mempcpy(method, op[OP_CLASS].text, op[OP_CLASS].length);
	*end++ = '.';
	end = mempcpy(end, op[OP_METHOD].text, op[OP_METHOD].length);
	name = value_text(method, (size_t)(end - method));
	return names_intern(&maker->names, &name);
}

static void set_op(struct op_record_maker *maker, const struct row *row, struct op_record *part)
{
	const struct value *op = telling_op(&row->values[COLUMN_OPS]);

	if (!op) {
		part->op = name_of(maker, row, COLUMN_OP);
		return;
	}
	part->moves_data = value_present(&op[OP_LENGTH]);
	part->op = method_of(maker, op) ?: names_intern(&maker->names, &op[OP_NAME]);
}

static void set_stages(const struct value *map, uint64_t *stages)
{
	const struct value *span = map->items,
			   *end = span + (size_t)map->length * SPAN_MEMBER_COUNT;

	for (size_t i = 0; i < STAGE_COUNT; i++)
		stages[i] = DURATION_ABSENT;
	for (; span < end; span += SPAN_MEMBER_COUNT) {
		enum stage stage = stage_named(&span[SPAN_NAME]);

		if (stage < STAGE_COUNT)
			stages[stage] = duration_of(&span[SPAN_LATENCY]);
	}
}

static void set_peer(const struct value *members, struct op_record_peer *peer)
{
	peer->latency_us = duration_of(&members[PEER_LATENCY]);
	peer->queue_us = duration_of(&members[PEER_QUEUE]);
	peer->backend_tid = members[PEER_BACKEND_TID].u;
	peer->own = NULL;
	peer->osd = id_of(&members[PEER_OSD]);
	peer->shard = id_of(&members[PEER_SHARD]);
	peer->reads = value_is_text(&members[PEER_KIND], KIND_SUB_READ);
	peer->has_backend_tid = value_present(&members[PEER_BACKEND_TID]);
}

static void set_lists(struct op_record_maker *maker, const struct row *row, struct op_record *part)
{
	const struct value *values = row->values;

	if (part->stages)
		set_stages(&values[COLUMN_STAGES], part->stages);
	part->asks_shards = false;
	for (size_t i = 0; i < part->peer_count; i++) {
		set_peer(&values[COLUMN_PEERS].items[i * PEER_MEMBER_COUNT], &part->peers[i]);
		part->asks_shards |= part->peers[i].reads;
	}
	for (size_t i = 0; i < part->delay_count; i++) {
		const struct value *span = &values[COLUMN_DELAYS].items[i * SPAN_MEMBER_COUNT];

		part->delays[i] =
			(struct op_record_delay){ names_intern(&maker->names, &span[SPAN_NAME]),
						  duration_of(&span[SPAN_LATENCY]) };
	}
	for (size_t i = 0; i < part->acting_count; i++)
		part->acting[i] = id_of(&values[COLUMN_ACTING].items[i]);
}

static struct request_id id_from(struct op_record_maker *maker, const struct row *row)
{
	const struct value *values = row->values;
	struct request_id id = { .cluster = name_of(maker, row, COLUMN_FSID) };

	if (!value_present(&values[COLUMN_CLIENT]) || !value_present(&values[COLUMN_TID]))
		return id;
	id.entity = name_of(maker, row, COLUMN_ENTITY);
	id.client = values[COLUMN_CLIENT].i;
	id.incarnation =
		value_present(&values[COLUMN_INCARNATION]) ? values[COLUMN_INCARNATION].i : 0;
	id.tid = values[COLUMN_TID].u;
	return id;
}

/* Makes room for the lists and the names of the object and its namespace, and copies the names. */
static struct op_record *allocate(struct spares *spares, const struct row *row, struct value object)
{
	const struct value *values = row->values;
	const struct value *in = &values[COLUMN_NAMESPACE];
	struct value namespace = value_present(in) && in->length
					 ? text_shortened(*in, NAME_MAX_BYTES)
					 : ABSENT_VALUE;
	size_t stages = value_present(&values[COLUMN_STAGES]) ? STAGE_COUNT : 0;
	uint16_t peers = record_count(&values[COLUMN_PEERS]);
	uint16_t delays = record_count(&values[COLUMN_DELAYS]);
	uint16_t acting = record_count(&values[COLUMN_ACTING]);
	size_t text = value_present(&object) ? object.length : 0;
	size_t bytes = sizeof(struct op_record) + stages * sizeof(uint64_t) +
		       peers * sizeof(struct op_record_peer) +
		       delays * sizeof(struct op_record_delay) + acting * sizeof(int32_t) + text +
		       namespace.length;
	struct op_record *part = spares_take(spares, bytes);
	uint64_t *lists = (uint64_t *)(part + 1);

	part->spares = spares;
	part->bytes = (uint32_t)bytes;
	part->stages = stages ? lists : NULL;
	part->peers = (struct op_record_peer *)(lists + stages);
	part->delays = (struct op_record_delay *)(part->peers + peers);
	part->acting = (int32_t *)(part->delays + delays);
	part->peer_count = peers;
	part->delay_count = delays;
	part->acting_count = acting;
	part->object = object;
	if (text)
		part->object.text = memcpy(part->acting + acting, object.text, text);
	part->namespace = namespace;
	part->namespace_hash = namespace.length ? text_hash(0, in) : 0;
	if (namespace.length)
		part->namespace.text = memcpy((char *)(part->acting + acting) + text,
					      namespace.text, namespace.length);
	return part;
}

struct op_record *op_record_make(struct op_record_maker *maker, const struct row *row)
{
	const struct value *values = row->values;
	const struct op_side *side = row_side(row);
	const struct value *object;
	struct op_record *part;

	if (!side)
		return NULL;
	object = &values[side->object_column];
	fetch_lines(object->text, NEXT_OBJECTS_BYTES, 1);
	part = allocate(&maker->spares, row,
			side->is_replica
				? ABSENT_VALUE
				: text_shortened(*object, maker->object_bytes ?: NAME_MAX_BYTES));
	part->next = NULL;
	part->beside = NULL;
	part->pid = value_present(&values[COLUMN_PID]) ? (uint32_t)values[COLUMN_PID].u : 0;
	part->id = id_from(maker, row);
	part->time_us = min_u64(row_time_us(row), LATEST_TIME_US);
	part->latency_us = duration_of(&values[COLUMN_LATENCY]);
	part->backend_tid = values[COLUMN_BACKEND_TID].u;
	part->has_backend_tid = value_present(&values[COLUMN_BACKEND_TID]);
	part->size = values[COLUMN_SIZE];
	part->size.u = value_present(&values[COLUMN_SIZE]) ? values[COLUMN_SIZE].u : 0;
	part->pg = values[COLUMN_PG];
	part->pool = pool_of(row);
	part->result = values[COLUMN_RESULT];
	part->host = name_of(maker, row, COLUMN_HOST);
	part->comm = name_of(maker, row, COLUMN_COMM);
	part->cut_hash = part->object.state == VALUE_CUT ? text_hash(0, object) : 0;
	part->origin = 0;
	part->counts_in_rates = false;
	part->stuck_in = name_of(maker, row, COLUMN_STAGE);
	part->osd = id_of(&values[COLUMN_OSD]);
	part->mds = id_of(&values[COLUMN_MDS]);
	part->primary = id_of(&values[COLUMN_PRIMARY]);
	part->shard = id_of(&values[COLUMN_SHARD]);
	part->attempts = id_of(&values[COLUMN_ATTEMPTS]);
	part->side = side;
	part->state = state_of(&values[COLUMN_STATE]);
	part->is_measured = part->state == OP_DONE && duration_known(part->latency_us);
	part->write = is_write(row);
	part->op = NULL;
	part->moves_data = true;
	if (!side->is_replica)
		set_op(maker, row, part);
	set_lists(maker, row, part);
	return part;
}

void op_record_maker_release(struct op_record_maker *maker)
{
	names_release(&maker->names);
	spares_release(&maker->spares);
}
