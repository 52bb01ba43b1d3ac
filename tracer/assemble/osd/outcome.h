/*
 * Whether a request was answered, and with what.
 *
 * The request itself does not say. An op that fails early looks like one that succeeded, and so
 * does one that was thrown away. A result is given only where the evidence leaves no other.
 */
#pragma once

#include "tracer/assemble/osd/layout.h"

enum answer_kind {
	ANSWER_NONE,
	ANSWER_SENT,
	ANSWER_LOGGED,	  /* it is sent once the PG's log has it */
	ANSWER_ELSEWHERE, /* the op was passed on to another pool */
};

struct evidence {
	const struct osd_fields *fields;
	const struct osd_constants *constants;
	/* These are of the request's last pass through its PG. */
	enum answer_kind answer;
	struct value answer_result;
	bool saw_any_answer_probe; /* they were all live, and no hit was lost */
	bool was_submitted;	   /* to the store, or to shards */
	bool was_committed;
	bool has_every_mark;
};

struct outcome {
	const char *state;
	struct value result;
};

struct outcome outcome_of(const struct evidence *evidence);

/* For a client's op, finished or not; unknown if its fields could not be read. */
struct value outcome_is_write(const struct evidence *evidence);
/* Whether a client's op reads data, which in an erasure-coded pool comes from the shards. */
bool outcome_reads_data(const struct osd_fields *fields);
/* Whether it makes the OSD copy an object, which the OSD does as a client of another. */
bool outcome_copies(const struct osd_fields *fields);
