/*
 * Finds the client ops whose start or end was provably missed, for the self-check.
 *
 * An op that ends without a start may have begun before the recording. But an Objecter gives out
 * tids in order, so once one op is known to have begun while probed, so has every op with a higher
 * tid. An op without an end may be stuck, unless a new op has its address or it got a reply.
 */
#pragma once

#include "tracer/assemble/lru_table.h"
#include "tracer/assemble/self_check.h"

struct client_check {
	struct self_check *checks;
	struct lru_table objecters;
	uint64_t missed_until_ns; /* the end of the last loss; earlier hits are not checked */
};

/* The identity of an op, from a hit of client.start or client.finish. */
struct checked_op {
	uint64_t objecter, client, address, tid;
};

void client_check_init(struct client_check *check, struct self_check *checks);
void client_check_release(struct client_check *check);
void client_check_forget_process(struct client_check *check, uint32_t process);
void client_check_note_loss(struct client_check *check, const struct hit_loss *loss);

void client_check_note_map(struct client_check *check, const struct hit *hit, uint64_t objecter,
			   uint64_t last_tid);
/* For an op's very first hit. REPLACED is the open op that had its address, or NULL. */
void client_check_note_start(struct client_check *check, const struct hit *hit,
			     struct checked_op op, const struct open_op *replaced);
/* For any other hit of client.start. */
void client_check_note_resend(struct client_check *check, const struct hit *hit,
			      struct checked_op op);
/* WAS_SEEN says that the op had a hit of client.start. */
void client_check_note_finish(struct client_check *check, const struct hit *hit,
			      struct checked_op op, bool was_seen);
void client_check_note_reply(struct client_check *check, const struct hit *hit, uint64_t objecter,
			     uint64_t tid);
/* The thread that received a reply has finished the reply's op. */
void client_check_note_used_reply(struct client_check *check, const struct hit *hit,
				  uint64_t objecter);
/* The thread that received this reply went on without finishing or resending the op. */
void client_check_note_unused_reply(struct client_check *check, const struct hit *hit,
				    uint64_t objecter, uint64_t tid);
