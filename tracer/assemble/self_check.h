/*
 * A recording's check of its own rows. A probe that stands in the wrong place, or a field that is
 * read from one, fails silently: ops just lack a start, an end or their stages.
 *
 * The sources count an op here only if the hits prove it sound or faulty. An op from before the
 * recording, or one that is stuck, proves neither. A check fails if most of the last ops of a
 * process are faulty. That is pending until it is concluded, because a loss or a gap that is noted
 * meanwhile explains the same evidence.
 */
#pragma once

#include "tracer/assemble/open_ops.h"

enum check {
	CHECK_CLIENT_STARTS,
	CHECK_CLIENT_ENDS,
	CHECK_OSD_STARTS,
	CHECK_OSD_ENDS,
	CHECK_OSD_STAGES,
	CHECK_KERNEL_ENDS,
	CHECK_COUNT,
};

/* Set the first member, and zero the rest. */
struct self_check {
	struct open_ops *open;

	struct hash_map processes;
	uint64_t general_losses;
	uint64_t missed_until_ns; /* the end of the last of those */
	bool has_pending;	  /* perhaps: a loss may have withdrawn it */
	size_t failed_processes;  /* of those that have not ended */
	bool has_failed;
};

void self_check_release(struct self_check *checks);

/* Counts one op of the process of HIT, which needs only its time and what names the process. */
void self_check_count(struct self_check *checks, enum check check, const struct hit *hit,
		      bool is_faulty);
/* Forgets the ops that were counted, unless the check has been concluded to fail. */
void self_check_withdraw(struct self_check *checks, enum check check, uint32_t process);
void self_check_note_loss(struct self_check *checks, const struct loss *loss);

/* Writes an event for each pending failure. With IS_LAST, a few ops are enough for one. */
bool self_check_conclude(struct self_check *checks, bool is_last, struct error *err);
bool self_check_end_process(struct self_check *checks, uint32_t process, struct error *err);
/* Writes the events of the processes that have not ended again. */
bool self_check_restate(struct self_check *checks, struct error *err);
/* Where ends go unseen, an open op must not pass for a stuck one. */
void self_check_doubt_open_ops(struct self_check *checks);
