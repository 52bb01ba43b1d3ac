/*
 * mds_op rows, from the hits of bpf/kernel_mds.bpf.c.
 *
 * A request that modifies metadata gets two replies. Its caller resumes at the unsafe reply, which
 * ends the op's latency. The row waits for the safe reply, which follows the MDS's journal write.
 */
#include <errno.h>

#include "schema/ceph/mds_ops.h"
#include "tracer/assemble/kernel/requests.h"

/* Bits of r_req_flags. They are macros, so BTF does not have them. */
#define REQUEST_ABORTED (1 << 2)
#define REQUEST_GOT_UNSAFE (1 << 3)
#define REQUEST_GOT_SAFE (1 << 4)
#define REQUEST_ASYNC (1 << 8)
/* The kernel's own code for a wait that a signal ended. */
#define ERROR_RESTART (-512)

static struct hash_key key_of(uint64_t owner, uint64_t tid)
{
	return (struct hash_key){ 0, owner, tid };
}

/* Builds a path from length-prefixed names, which come leaf first. Each prefix becomes a slash. */
static struct value join_names(struct cursor names, size_t length, bool is_whole,
			       struct arena *arena)
{
	char *text = arena_alloc(arena, length, 1), *start = text + length;
	uint8_t name_length;

	while (start > text) {
		if (!record_take(&names, &name_length, 1) || name_length >= start - text ||
		    !record_take(&names, start -= name_length, name_length))
			return UNKNOWN_VALUE;
		*--start = '/';
	}
	if (!length)
		return value_string(is_whole ? "/" : NULL);
	return is_whole ? value_text(text, length) : value_text(text + 1, length - 1);
}

static struct value take_path(struct cursor *record, struct kernel_path path, struct arena *arena)
{
	const char *bytes = cursor_bytes(record, path.length);

	if (!bytes || path.form == PATH_NONE)
		return UNKNOWN_VALUE;
	if (path.form == PATH_TEXT)
		return path.length ? value_text(bytes, path.length) : value_string("/");
	return join_names(cursor_over(bytes, path.length), path.length, path.form == PATH_WHOLE,
			  arena);
}

static bool decode(struct kernel_state *state, const struct hit *hit,
		   struct kernel_mds_hit *request, struct row *row)
{
	struct cursor record = cursor_over(hit->record, hit->record_bytes);
	struct arena *arena = &state->assembly->row_arena;
	struct value *values = row->values;

	if (!record_take(&record, request, sizeof(*request)) || !request->request.tid)
		return false;
	kernel_row_begin(state, TABLE_MDS_OP, &request->request, row);
	values[COLUMN_OP] = value_string(mds_op_name(request->op)
						 ?: arena_printf(arena, "0x%04x", request->op));
	values[COLUMN_WRITE] = value_uint((request->op & MDS_OP_CHANGES) != 0);
	values[COLUMN_ASYNC] = value_uint((request->flags & REQUEST_ASYNC) != 0);
	values[COLUMN_PATH] = take_path(&record, request->path, arena);
	values[COLUMN_NEW_PATH] = ABSENT_VALUE;
	if (request->old_path.form != PATH_NONE) {
		values[COLUMN_NEW_PATH] = values[COLUMN_PATH];
		values[COLUMN_PATH] = take_path(&record, request->old_path, arena);
	}
	/* Once a rename is answered, its dentries no longer have the names that it was given. */
	if ((request->op == MDS_OP_RENAME || request->op == MDS_OP_RENAME_SNAPSHOT) &&
	    (request->flags & REQUEST_GOT_UNSAFE))
		values[COLUMN_PATH] = values[COLUMN_NEW_PATH] = UNKNOWN_VALUE;
	if (request->mds >= 0)
		values[COLUMN_MDS] = value_int(request->mds);
	/* The kernel resets r_attempts when a request is forwarded or its session is closed. */
	if (!request->forwards &&
	    (request->request.attempts ||
	     kernel_request_is_recent(state, TABLE_MDS_OP, &request->request)))
		values[COLUMN_ATTEMPTS] = value_uint(request->request.attempts);
	return true;
}

static bool find_open_op(struct kernel_state *state, const struct hit *hit,
			 const struct kernel_mds_hit *request, bool can_be_first, struct row *row,
			 struct open_op **op, struct error *err)
{
	return kernel_request_open_op(state, hit,
				      key_of(request->request.owner, request->request.tid),
				      &request->request, can_be_first, row, op, err);
}

static struct value since_start(const struct open_op *op, const struct hit *hit)
{
	return op->start_known && hit->time_ns >= op->first_seen_ns
		       ? value_uint((hit->time_ns - op->first_seen_ns) / 1000)
		       : UNKNOWN_VALUE;
}

static struct value error_of(const struct kernel_mds_hit *request)
{
	return value_int(request->request.result == ERROR_RESTART ? -EINTR
								  : request->request.result);
}

bool kernel_mds_feed_try(struct kernel_state *state, const struct hit *hit, struct error *err)
{
	struct kernel_mds_hit request;
	struct open_op *op;
	struct row row;

	if (!decode(state, hit, &request, &row))
		return true;
	if (!find_open_op(state, hit, &request, !request.request.attempts && !request.forwards,
			  &row, &op, err))
		return false;
	if (!op)
		return true;
	open_ops_note_alive(&state->assembly->open, op, hit);
	/* A request that failed before its first try was never registered: it ends here. */
	if (request.request.result >= 0 || (request.flags & REQUEST_ABORTED) ||
	    request.request.attempts)
		return true;
	op->row->values[COLUMN_RESULT] = error_of(&request);
	return open_ops_end(&state->assembly->open, op, op->identity, hit, op->row, err);
}

bool kernel_mds_feed_found(struct kernel_state *state, const struct hit *hit, struct error *err)
{
	struct kernel_mds_hit request;
	struct open_op *op;
	struct row row;

	if (!decode(state, hit, &request, &row))
		return true;
	if (!kernel_request_open_found(state, hit,
				       key_of(request.request.owner, request.request.tid),
				       &request.request, &row, &op, err))
		return false;
	/* The caller resumed at an unsafe reply that was not seen. */
	if (op && (request.flags & REQUEST_GOT_UNSAFE) && !op->answered_ns)
		op->answered_ns = op->first_seen_ns;
	return true;
}

static struct open_op *find_by_message(struct kernel_state *state, const struct hit *hit,
				       struct kernel_mds_message *message)
{
	struct cursor record = cursor_over(hit->record, hit->record_bytes);

	*message = (struct kernel_mds_message){ 0 };
	if (!record_take(&record, message, sizeof(*message)) || !message->tid)
		return NULL;
	return open_ops_find(&state->assembly->open, key_of(message->owner, message->tid));
}

bool kernel_mds_feed_send(struct kernel_state *state, const struct hit *hit, struct error *err)
{
	struct kernel_mds_message message;
	struct open_op *op = find_by_message(state, hit, &message);

	(void)err;
	if (!op)
		return true;
	op->row->values[COLUMN_MDS] = value_int(message.mds);
	op->row->values[COLUMN_ATTEMPTS].u += value_present(&op->row->values[COLUMN_ATTEMPTS]);
	open_ops_note_alive(&state->assembly->open, op, hit);
	return true;
}

static struct hash_key key_of_thread(const struct hit *hit)
{
	return (struct hash_key){ hit->thread, 0, 0 };
}

static void note_answer_of_evicted(struct kernel_state *state, const struct hit *hit,
				   const struct kernel_mds_message *message)
{
	struct evicted_op *evicted = evicted_ops_find(&state->assembly->open.evicted,
						      key_of(message->owner, message->tid));

	if (evicted && !evicted->answered_ns)
		evicted->answered_ns = hit->time_ns;
}

bool kernel_mds_feed_reply(struct kernel_state *state, const struct hit *hit, struct error *err)
{
	struct kernel_mds_message message;
	struct open_op *op = find_by_message(state, hit, &message);
	struct value *values = op ? op->row->values : NULL;

	(void)err;
	/* If the kernel accepts a safe reply, this thread's next hit ends the request. */
	if (message.is_safe) {
		*(struct kernel_mds_message *)lru_table_get(&state->safe_replies,
							    key_of_thread(hit)) = message;
		return true;
	}
	if (!op)
		note_answer_of_evicted(state, hit, &message);
	if (!op || op->answered_ns ||
	    (value_present(&values[COLUMN_MDS]) && values[COLUMN_MDS].i != message.mds))
		return true;
	values[COLUMN_RESULT] = value_int(message.result);
	values[COLUMN_UNSAFE] = since_start(op, hit);
	open_ops_note_alive(&state->assembly->open, op, hit);
	op->answered_ns = hit->time_ns;
	return true;
}

static void fill_end(struct kernel_state *state, const struct hit *hit,
		     const struct kernel_mds_hit *request, const struct row *seen,
		     struct open_op *op)
{
	const struct kernel_mds_message *reply =
		lru_table_find(&state->safe_replies, key_of_thread(hit));
	struct value *values = op->row->values, *counted = &values[COLUMN_ATTEMPTS];

	if (op->start_known && op->answered_ns > op->first_seen_ns)
		values[COLUMN_UNSAFE] = value_uint((op->answered_ns - op->first_seen_ns) / 1000);
	if (request->flags & REQUEST_GOT_SAFE)
		values[COLUMN_SAFE] = since_start(op, hit);
	if (request->request.result < 0)
		values[COLUMN_RESULT] = error_of(request);
	else if (!(request->flags & REQUEST_GOT_SAFE))
		values[COLUMN_RESULT] = UNKNOWN_VALUE;
	else if (reply && reply->owner == request->request.owner &&
		 reply->tid == request->request.tid)
		values[COLUMN_RESULT] = value_int(reply->result);
	if (request->mds >= 0)
		values[COLUMN_MDS] = value_int(request->mds);
	if (request->request.start_ns <= state->missed_until_ns[TABLE_MDS_OP] &&
	    value_present(counted))
		*counted = seen->values[COLUMN_ATTEMPTS].u >= counted->u
				   ? seen->values[COLUMN_ATTEMPTS]
				   : UNKNOWN_VALUE;
}

bool kernel_mds_feed_end(struct kernel_state *state, const struct hit *hit, struct error *err)
{
	struct kernel_mds_hit request;
	struct open_op *op;
	struct row row;

	if (!decode(state, hit, &request, &row))
		return true;
	kernel_request_note_end(state, TABLE_MDS_OP,
				key_of(request.request.owner, request.request.tid),
				&request.request);
	if (!find_open_op(state, hit, &request, false, &row, &op, err))
		return false;
	if (!op)
		return true;
	fill_end(state, hit, &request, &row, op);
	/* The caller resumed at an unsafe reply that was not seen. */
	if ((request.flags & REQUEST_GOT_UNSAFE) && !op->answered_ns)
		op->answered_ns = op->first_seen_ns;
	/* When a session is closed, the kernel drops its requests that have no safe reply yet. */
	return open_ops_end_as(&state->assembly->open, op,
			       (request.flags & REQUEST_GOT_SAFE) || request.request.result < 0
				       ? STATE_DONE
				       : STATE_DROPPED,
			       hit, op->row, err);
}
