#include "tracer/assemble/client/client_check.h"

#define MAX_OBJECTERS 1024
#define ADDRESS_SLOTS 128
#define NO_TID UINT64_MAX

/* What the hits since the last loss have shown of one Objecter. */
struct objecter_state {
	bool is_set_up, has_finished_op;
	bool has_used_reply;	   /* a reply was seen to finish its op */
	uint64_t global_losses;	   /* the self-check's count when this entry was reset */
	uint64_t client;	   /* its global id; 0 until an op is seen */
	uint64_t first_new_tid;	   /* ops from this tid on began while probed; or NO_TID */
	uint64_t highest_tid;	   /* of any op that was seen */
	uint64_t answered_tid;	   /* the highest tid of an untouched op (below) with a reply */
	uint64_t forgotten_tid;	   /* ops up to this tid may have lost their start to eviction */
	uint64_t forgotten_starts; /* count_forgotten_starts when `forgotten_tid` was set */
	/*
	 * The ops from this tid to `highest_tid` are untouched: they began after the last finish or
	 * resend of any op, so none has been cancelled or sent elsewhere. Or NO_TID.
	 */
	uint64_t first_untouched_tid;
	/* Ops that have finished. A later op at the same address must have begun while probed. */
	struct finished_op {
		uint64_t address, tid;
	} finished[ADDRESS_SLOTS];
};

void client_check_init(struct client_check *check, struct self_check *checks)
{
	*check = (struct client_check){
		.checks = checks,
		.objecters = { .entry_bytes = sizeof(struct objecter_state),
			       .max_entries = MAX_OBJECTERS },
	};
}

void client_check_release(struct client_check *check)
{
	lru_table_release(&check->objecters);
}

void client_check_forget_process(struct client_check *check, uint32_t process)
{
	lru_table_remove_all(&check->objecters, process);
}

void client_check_note_loss(struct client_check *check, const struct hit_loss *loss)
{
	check->missed_until_ns = max_u64(check->missed_until_ns, loss->to_ns);
	if (!loss->is_global)
		client_check_forget_process(check, loss->process);
}

static uint64_t missed_until_ns(const struct client_check *check)
{
	return max_u64(check->missed_until_ns, check->checks->missed_until_ns);
}

static uint64_t count_forgotten_starts(const struct client_check *check)
{
	return check->checks->open->overflows[OVERFLOW_LATENCY];
}

static void reset(const struct client_check *check, struct objecter_state *objecter)
{
	*objecter = (struct objecter_state){ .is_set_up = true,
					     .global_losses = check->checks->global_losses,
					     .first_new_tid = NO_TID,
					     .first_untouched_tid = NO_TID,
					     .forgotten_starts = count_forgotten_starts(check) };
}

/* Returns NULL if hits may have been missed at HIT's time, so that HIT cannot be checked. */
static struct objecter_state *get_objecter(struct client_check *check, const struct hit *hit,
					   uint64_t address)
{
	struct objecter_state *objecter;

	if (hit->time_ns <= missed_until_ns(check))
		return NULL;
	objecter = lru_table_get(&check->objecters, (struct hash_key){ hit->process, address, 0 });
	if (!objecter->is_set_up || objecter->global_losses != check->checks->global_losses)
		reset(check, objecter);
	return objecter;
}

static struct finished_op *slot_of(struct objecter_state *objecter, uint64_t address)
{
	return &objecter->finished[hash_key_mix((struct hash_key){ address, 0, 0 }) %
				   ADDRESS_SLOTS];
}

/* A process that reconnects can have another Objecter at the same address. */
static struct objecter_state *get_objecter_of(struct client_check *check, const struct hit *hit,
					      struct checked_op op)
{
	struct objecter_state *objecter = get_objecter(check, hit, op.objecter);
	const struct finished_op *earlier;

	if (!objecter)
		return NULL;
	if (objecter->client && objecter->client != op.client)
		reset(check, objecter);
	objecter->client = op.client;
	if (objecter->forgotten_starts != count_forgotten_starts(check)) {
		objecter->forgotten_starts = count_forgotten_starts(check);
		objecter->forgotten_tid = objecter->highest_tid;
	}
	objecter->highest_tid = max_u64(objecter->highest_tid, op.tid);
	earlier = slot_of(objecter, op.address);
	if (op.address && earlier->address == op.address && earlier->tid < op.tid)
		objecter->first_new_tid = min_u64(objecter->first_new_tid, op.tid);
	return objecter;
}

void client_check_note_map(struct client_check *check, const struct hit *hit, uint64_t address,
			   uint64_t last_tid)
{
	struct objecter_state *objecter = get_objecter(check, hit, address);

	if (!objecter)
		return;
	if (last_tid < objecter->highest_tid)
		reset(check, objecter);
	objecter->first_new_tid = min_u64(objecter->first_new_tid, last_tid + 1);
}

void client_check_note_start(struct client_check *check, const struct hit *hit,
			     struct checked_op op, const struct open_op *replaced)
{
	struct objecter_state *objecter = get_objecter_of(check, hit, op);

	if (!objecter)
		return;
	/*
	 * An OSD map that arrived before the probes were attached may still be unblocking old ops,
	 * which look new. Once any op has finished, that map has been handled.
	 */
	if (objecter->has_finished_op)
		objecter->first_new_tid = min_u64(objecter->first_new_tid, op.tid);
	if (objecter->first_untouched_tid == NO_TID)
		objecter->first_untouched_tid = objecter->highest_tid;
	if (replaced && !replaced->end_unknown_ns &&
	    replaced->last_seen_ns > missed_until_ns(check) &&
	    replaced->identity.number > objecter->answered_tid)
		self_check_count(check->checks, CHECK_CLIENT_ENDS, hit, true);
}

void client_check_note_resend(struct client_check *check, const struct hit *hit,
			      struct checked_op op)
{
	struct objecter_state *objecter = get_objecter_of(check, hit, op);

	if (objecter)
		objecter->first_untouched_tid = objecter->highest_tid + 1;
}

void client_check_note_finish(struct client_check *check, const struct hit *hit,
			      struct checked_op op, bool was_seen)
{
	struct objecter_state *objecter = get_objecter_of(check, hit, op);

	if (!objecter)
		return;
	objecter->has_finished_op = true;
	objecter->first_untouched_tid = objecter->highest_tid + 1;
	*slot_of(objecter, op.address) = (struct finished_op){ op.address, op.tid };
	self_check_count(check->checks, CHECK_CLIENT_ENDS, hit, false);
	if (was_seen || (op.tid >= objecter->first_new_tid && op.tid > objecter->forgotten_tid))
		self_check_count(check->checks, CHECK_CLIENT_STARTS, hit, !was_seen);
}

/*
 * After a backoff, Ceph resends ops without a hit, and discards the replies to their earlier
 * attempts. So once any reply is seen to finish its op, an unused reply is not counted as a fault.
 */
void client_check_note_used_reply(struct client_check *check, const struct hit *hit,
				  uint64_t address)
{
	struct objecter_state *objecter = get_objecter(check, hit, address);

	if (!objecter || objecter->has_used_reply)
		return;
	objecter->has_used_reply = true;
	objecter->answered_tid = 0;
	self_check_withdraw(check->checks, CHECK_CLIENT_ENDS, hit->process);
}

static bool must_finish_on_reply(const struct objecter_state *objecter, uint64_t tid)
{
	return objecter && !objecter->has_used_reply && tid >= objecter->first_untouched_tid &&
	       tid <= objecter->highest_tid;
}

void client_check_note_reply(struct client_check *check, const struct hit *hit, uint64_t address,
			     uint64_t tid)
{
	struct objecter_state *objecter = get_objecter(check, hit, address);

	if (must_finish_on_reply(objecter, tid))
		objecter->answered_tid = max_u64(objecter->answered_tid, tid);
}

void client_check_note_unused_reply(struct client_check *check, const struct hit *hit,
				    uint64_t address, uint64_t tid)
{
	if (must_finish_on_reply(get_objecter(check, hit, address), tid))
		self_check_count(check->checks, CHECK_CLIENT_ENDS, hit, true);
}
