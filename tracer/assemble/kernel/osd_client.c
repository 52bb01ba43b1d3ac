/* kernel_op rows, from the hits of bpf/kernel_osd.bpf.c. */
#include <errno.h>

#include "schema/ceph/ceph_values.h"
#include "schema/ceph/osd_opcodes.h"
#include "tracer/assemble/kernel/requests.h"
#include "tracer/assemble/op_list.h"

struct kernel_osd_record {
	struct kernel_osd_hit hit;
	struct kernel_osd_op ops[KERNEL_MAX_OPS];
	struct cursor texts;
};

static bool record_open(struct kernel_osd_record *record, const struct hit *hit)
{
	record->texts = cursor_over(hit->record, hit->record_bytes);
	return record_take(&record->texts, &record->hit, sizeof(record->hit)) &&
	       record->hit.op_count <= KERNEL_MAX_OPS &&
	       record_take(&record->texts, record->ops,
			   record->hit.op_count * sizeof(*record->ops));
}

static struct value take_text(struct cursor *texts, struct kernel_text text)
{
	struct value value = value_text(cursor_bytes(texts, text.length), text.length);

	if (!value.text || (text.status & ~BLOCK_CUT) != BLOCK_READ)
		return UNKNOWN_VALUE;
	if (text.status & BLOCK_CUT)
		value.state = VALUE_CUT;
	return value;
}

static void fill_ops(struct kernel_osd_record *record, struct arena *arena, struct row *row)
{
	size_t count = record->hit.op_count;
	struct value *ops = arena_alloc(arena, count, OP_MEMBER_COUNT * sizeof(*ops));

	for (size_t i = 0; i < count; i++) {
		const struct kernel_osd_op *from = &record->ops[i];
		struct value *op = ops + i * OP_MEMBER_COUNT;

		op_list_describe(op, value_uint(from->code), value_uint(from->offset),
				 value_uint(from->length), arena);
		if (from->code != OSD_OPCODE_CALL)
			continue;
		op[OP_CLASS] = take_text(&record->texts, from->class_name);
		op[OP_METHOD] = take_text(&record->texts, from->method_name);
	}
	row->values[COLUMN_OPS] = value_list(ops, count);
	if (record->hit.all_op_count > count)
		row->values[COLUMN_OPS].state = VALUE_CUT;
	row->values[COLUMN_SIZE] = op_list_size(&row->values[COLUMN_OPS]);
}

/* A request for a pool that does not exist has no PG. */
static void fill_placement(const struct kernel_osd_hit *hit, struct arena *arena,
			   struct value *values)
{
	struct value osds[KERNEL_MAX_ACTING], seed = value_uint(hit->pg_seed);
	struct value acting = value_list(osds, min_u64(hit->acting_count, KERNEL_MAX_ACTING));

	values[COLUMN_POOL] = value_int(hit->pg_count ? hit->pg_pool : hit->pool);
	values[COLUMN_PRIMARY] = ABSENT_VALUE;
	if (hit->osd >= 0)
		values[COLUMN_OSD] = value_int(hit->osd);
	if (!hit->pg_count)
		return;
	for (size_t i = 0; i < acting.length; i++)
		osds[i] = value_int(hit->acting[i]);
	if (hit->acting_count > KERNEL_MAX_ACTING)
		acting.state = VALUE_CUT;
	values[COLUMN_PG] = ceph_pg(&values[COLUMN_POOL], &seed);
	values[COLUMN_ACTING] = ceph_acting_set(&acting, arena);
	if (acting.length && hit->primary >= 0 && hit->primary != hit->acting[0])
		values[COLUMN_PRIMARY] = value_int(hit->primary);
}

static void fill_row(struct kernel_state *state, struct kernel_osd_record *record, struct row *row)
{
	struct value snapshot = value_uint(record->hit.snapshot);
	struct value flags = value_uint(record->hit.flags);
	struct arena *arena = &state->assembly->row_arena;
	struct value *values = row->values;

	kernel_row_begin(state, TABLE_KERNEL_OP, &record->hit.request, row);
	values[COLUMN_OBJECT] = take_text(&record->texts, record->hit.object);
	values[COLUMN_NAMESPACE] = take_text(&record->texts, record->hit.name_space);
	values[COLUMN_SNAPSHOT] = ceph_snapshot(&snapshot, arena);
	values[COLUMN_WRITE] = ceph_is_write(&flags);
	values[COLUMN_ATTEMPTS] = value_uint(record->hit.request.attempts);
	fill_placement(&record->hit, arena, values);
	fill_ops(record, arena, row);
}

/* A redirect gives the request a new tid, so it is known by its address. */
static struct hash_key key_of(const struct kernel_osd_record *record)
{
	return (struct hash_key){ 0, record->hit.request.owner, 0 };
}

bool kernel_osd_feed_link(struct kernel_state *state, const struct hit *hit, struct error *err)
{
	struct kernel_osd_record record;
	struct open_op *op;
	struct row row;

	if (!record_open(&record, hit))
		return true;
	fill_row(state, &record, &row);
	/* The probe fires before r_attempts is raised. A paused or homeless request is not sent. */
	row.values[COLUMN_ATTEMPTS].u += record.hit.osd >= 0 && !record.hit.is_paused;
	if (!kernel_request_open_op(state, hit, key_of(&record), &record.hit.request,
				    !record.hit.request.attempts, &row, &op, err))
		return false;
	if (op && op->last_seen_ns != hit->time_ns)
		open_ops_update(&state->assembly->open, op, op->identity.number, hit, &row);
	return true;
}

bool kernel_osd_feed_found(struct kernel_state *state, const struct hit *hit, struct error *err)
{
	struct kernel_osd_record record;
	struct open_op *op;
	struct row row;

	if (!record_open(&record, hit))
		return true;
	fill_row(state, &record, &row);
	return kernel_request_open_found(state, hit, key_of(&record), &record.hit.request, &row,
					 &op, err);
}

/* The kernel's result is the reply's data length on success, and is not set on a cancel. */
static struct value result_of(const struct kernel_osd_record *record)
{
	int64_t result = record->hit.request.result, output_bytes = 0;

	if (result < 0)
		return value_int(result);
	if (record->hit.reply_tid != record->hit.request.tid)
		return value_int(-ECANCELED);
	for (size_t i = 0; i < record->hit.op_count; i++)
		output_bytes += record->ops[i].output_bytes;
	return value_int(result == output_bytes ? 0 : result);
}

bool kernel_osd_feed_finish(struct kernel_state *state, const struct hit *hit, struct error *err)
{
	struct kernel_osd_record record;
	struct open_op *op;
	struct row row;

	if (!record_open(&record, hit))
		return true;
	fill_row(state, &record, &row);
	row.values[COLUMN_RESULT] = result_of(&record);
	kernel_count_end(state, hit, false);
	kernel_request_note_end(state, TABLE_KERNEL_OP, key_of(&record), &record.hit.request);
	return kernel_request_open_op(state, hit, key_of(&record), &record.hit.request, false, &row,
				      &op, err) &&
	       (!op || open_ops_end(&state->assembly->open, op, op->identity, hit, &row, err));
}
