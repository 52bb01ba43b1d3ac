/*
 * Decides whether a request was answered, and with which result.
 *
 * The request itself does not say. An op that failed early, and one that was dropped, both look
 * like one that succeeded. A result is given only if the inputs allow no other.
 */
#pragma once

#include "tracer/assemble/osd/layout.h"

enum answer_kind {
	ANSWER_NONE,
	ANSWER_SENT,
	ANSWER_LOGGED,	  /* it is sent once the PG's log has it */
	ANSWER_ELSEWHERE, /* the op was passed on to another pool */
};

struct outcome_inputs {
	const struct osd_fields *fields;
	const struct osd_constants *constants;
	/* The rest describes the request's last pass through its PG. */
	enum answer_kind answer;
	struct value answer_result;
	bool would_see_answer; /* all the answer probes were live, and lost no hit */
	bool was_submitted;    /* to the store, or to shards */
	bool was_committed;
	bool has_every_mark;
};

struct request_outcome {
	const char *state;
	struct value result;
};

struct request_outcome outcome_of(const struct outcome_inputs *inputs);

/* Whether a client's op, finished or not, writes. Unknown if its fields could not be read. */
struct value outcome_is_write(const struct outcome_inputs *inputs);
/* Whether a client's op reads data, which in an erasure-coded pool comes from the shards. */
bool outcome_reads_data(const struct osd_fields *fields);
/* Whether the op makes the OSD copy an object, which it fetches as a client of another OSD. */
bool outcome_copies(const struct osd_fields *fields);
