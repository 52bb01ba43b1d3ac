/*
 * Decides whether a request was answered, and with which result.
 *
 * The OpRequest records neither: an op that failed early, or was dropped, looks like one that
 * succeeded. The result is unknown unless the inputs leave only one possibility.
 */
#pragma once

#include "tracer/assemble/osd/layout.h"

enum answer_kind {
	ANSWER_NONE,
	ANSWER_SENT,
	ANSWER_LOGGED,	  /* the reply is sent once the PG log entry is committed */
	ANSWER_ELSEWHERE, /* the op was passed on to another pool */
};

struct outcome_inputs {
	const struct osd_fields *fields;
	const struct osd_constants *constants;
	/* The rest describes the request's last pass through its PG. */
	enum answer_kind answer;
	struct value answer_result;
	bool would_see_answer; /* all PROBED_ANSWERS probes were attached, and no hit was lost */
	bool was_submitted;    /* its transaction went to the object store, or to shards */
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
