#include "tracer/assemble/kernel/requests.h"

#include "schema/ceph/ceph_values.h"

#define MAX_THREADS 1024
#define MAX_ENDED 16384

void kernel_row_begin(struct kernel_state *state, enum table_id table,
		      const struct kernel_request *request, struct row *row)
{
	struct value fsid = value_text((const char *)request->fsid, sizeof(request->fsid));

	*row = (struct row){ .table = table };
	row->values[COLUMN_ENTITY] = value_string("client");
	row->values[COLUMN_INCARNATION] = value_int(0);
	row->values[COLUMN_TID] = value_uint(request->tid);
	if (request->is_unreadable)
		return;
	row->values[COLUMN_CLIENT] = value_uint(request->client);
	row->values[COLUMN_FSID] = ceph_fsid(&fsid, &state->assembly->row_arena);
}

bool kernel_request_is_recent(const struct kernel_state *state, enum table_id table,
			      const struct kernel_request *request)
{
	return request->start_ns >
	       max_u64(state->missed_until_ns[table], state->assembly->open.evicted_ns[table]);
}

void kernel_count_end(struct kernel_state *state, const struct hit *hit, bool was_missed)
{
	if (hit->time_ns > state->missed_until_ns[TABLE_KERNEL_OP])
		self_check_count(&state->assembly->checks, CHECK_KERNEL_ENDS,
				 &(struct hit){ .time_ns = hit->time_ns }, was_missed);
}

bool kernel_request_open_op(struct kernel_state *state, const struct hit *hit, struct hash_key key,
			    const struct kernel_request *request, bool can_be_first,
			    struct row *row, struct open_op **op, struct error *err)
{
	struct open_ops *table = &state->assembly->open;
	struct op_identity identity = { .key = key, .number = request->start_ns };
	const struct evicted_op *evicted = evicted_ops_find(&table->evicted, key);
	bool was_evicted = evicted && evicted->number == identity.number;
	bool is_first = can_be_first && kernel_request_is_recent(state, row->table, request);

	*op = open_ops_find(table, key);
	if (*op && (*op)->identity.number == identity.number) {
		row->values[COLUMN_PID] = (*op)->row->values[COLUMN_PID];
		row->values[COLUMN_COMM] = (*op)->row->values[COLUMN_COMM];
		return true;
	}
	if (*op && !(*op)->end_unknown_ns && (*op)->table == TABLE_KERNEL_OP)
		kernel_count_end(state, hit, true);
	if (*op && !open_ops_abandon(table, *op, err))
		return false;
	*op = NULL;
	if (was_evicted) {
		row->values[COLUMN_PID] = evicted->pid ? value_uint(evicted->pid) : UNKNOWN_VALUE;
	} else if (hit->selected == SELECTED_NOT ||
		   (hit->selected == SELECTED_PROCESS && !is_first)) {
		return true;
	} else if (is_first) {
		row->values[COLUMN_PID] = hit->pid;
		row->values[COLUMN_COMM] =
			value_text(request->comm, strnlen(request->comm, sizeof(request->comm)));
	}
	if (!open_ops_add(table, identity, hit, is_first, row, err))
		return false;
	*op = table->newest;
	if (request->start_ns && request->start_ns <= hit->time_ns)
		open_ops_set_start(table, *op, request->start_ns);
	return true;
}

static struct hash_key ended_key(struct hash_key key, const struct kernel_request *request)
{
	return (struct hash_key){ request->start_ns, key.b, key.c };
}

void kernel_request_note_end(struct kernel_state *state, enum table_id table, struct hash_key key,
			     const struct kernel_request *request)
{
	if (request->start_ns <= state->walk_ns[table])
		lru_table_get(&state->ended, ended_key(key, request));
}

bool kernel_request_open_found(struct kernel_state *state, const struct hit *hit,
			       struct hash_key key, const struct kernel_request *request,
			       struct row *row, struct open_op **op, struct error *err)
{
	struct open_ops *table = &state->assembly->open;
	struct open_op *known = open_ops_find(table, key);

	*op = NULL;
	if (known && known->identity.number == request->start_ns) {
		/* Its row stays, as a hit made under the client's lock may be newer than this one.
		 */
		open_ops_note_alive(table, known, hit);
		return true;
	}
	if (!request->start_ns || request->start_ns > state->walk_ns[row->table] ||
	    (known && known->identity.number > request->start_ns) ||
	    lru_table_find(&state->ended, ended_key(key, request)))
		return true;
	return kernel_request_open_op(state, hit, key, request, false, row, op, err);
}

void kernel_source_note_walk(void *state, enum table_id table, uint64_t time_ns)
{
	((struct kernel_state *)state)->walk_ns[table] = time_ns;
}

static void *kernel_create(struct assembly *assembly)
{
	struct kernel_state *state = NEW(struct kernel_state);

	state->assembly = assembly;
	state->safe_replies.entry_bytes = sizeof(struct kernel_mds_message);
	state->safe_replies.max_entries = MAX_THREADS;
	state->ended.max_entries = MAX_ENDED;
	return state;
}

static void kernel_destroy(void *context)
{
	struct kernel_state *state = context;

	lru_table_release(&state->safe_replies);
	lru_table_release(&state->ended);
	free(state);
}

static void kernel_note_loss(void *context, const struct hit_loss *loss)
{
	struct kernel_state *state = context;

	for (enum table_id table = 0; table < TABLE_COUNT; table++) {
		if (loss->tables & 1u << table)
			state->missed_until_ns[table] =
				max_u64(state->missed_until_ns[table], loss->to_ns);
	}
}

static kernel_handler *const handlers[KERNEL_PROBE_COUNT] = {
	[KERNEL_OSD_LINK] = kernel_osd_feed_link,   [KERNEL_OSD_FINISH] = kernel_osd_feed_finish,
	[KERNEL_MDS_TRY] = kernel_mds_feed_try,	    [KERNEL_MDS_END] = kernel_mds_feed_end,
	[KERNEL_MDS_SEND] = kernel_mds_feed_send,   [KERNEL_MDS_REPLY] = kernel_mds_feed_reply,
	[KERNEL_OSD_FOUND] = kernel_osd_feed_found, [KERNEL_MDS_FOUND] = kernel_mds_feed_found,
};

bool kernel_source_feed(void *state, enum kernel_probe probe, const struct hit *hit,
			struct error *err)
{
	return !handlers[probe] || handlers[probe](state, hit, err);
}

const struct hit_source kernel_source = {
	.name = "kernel",
	.tables = TABLE_BIT(TABLE_KERNEL_OP) | TABLE_BIT(TABLE_MDS_OP),
	.create = kernel_create,
	.destroy = kernel_destroy,
	.note_loss = kernel_note_loss,
};
