/*
 * An OSD that follows a script. It makes the hits, and answers the remote reads, that requests with
 * the given events would cause. A script's times are microseconds since FAKE_START_NS.
 */
#pragma once

#include "schema/row/stage.h"
#include "tests/unit/rig.h"
#include "tracer/assemble/osd/fields.h"

/* Long after boot, so that a stamp that is off by an hour is still a possible time. */
#define FAKE_START_NS (36000000 * MS)
#define FAKE_OSD 1
#define FAKE_CLIENT 4146
#define FAKE_NS(us) (FAKE_START_NS + 1000ull * (us))

#define OPCODE_READ 0x1201
#define OPCODE_WRITE 0x2201

struct fake_event {
	uint64_t at_us;
	const char *name;
};

/* Its header is read at `received_us`; it is throttled 10 us later, and all read after 30. */
struct fake_request {
	enum message_type type;
	uint64_t address;
	uint64_t received_us;
	const struct fake_event *events; /* from queued_for_pg on */
	uint64_t tid, backend_tid;
	int sender, shard;
	bool is_erasure_coded;
	bool only_rolls_forward;
	unsigned opcode; /* 0 if it was never decoded */
	unsigned flags;
	int op_result;
	bool has_no_output;
};

struct fake_hit {
	uint64_t at_us;
	const char *probe;
	uint32_t thread;
	const struct fake_request *request;
	int64_t number;	   /* the result, the transaction's context, or the type of what is sent */
	const char *event; /* for osd.event */
	/* What the manual says that stages are without this hit, as in "osd 5, store 9," */
	const char *fallback;
};

#define EVENTS(...) ((const struct fake_event[]){ __VA_ARGS__, { 0 } })
#define HITS(...) ((const struct fake_hit[]){ __VA_ARGS__, { 0 } })
#define HIT(at, name, ...)                                                 \
	{                                                                  \
		.at_us = (at), .probe = "osd." name, .thread = __VA_ARGS__ \
	}

struct fake_osd {
	struct rig *rig;
	bool is_untracked;
	int64_t step_ns; /* of the time of day, for stamps later than `step_at_us` */
	uint64_t step_at_us;
	const struct fake_request *in_memory,
		*also_in_memory; /* what a remote read finds, or NULL */
	/* What a wrong profile adds to each field of this name, in osd.done */
	const char *misread_field;
	int64_t misread_by;
	uint64_t now_us;
	unsigned untracked_notes;
	char text[8192];
};

/* Fixtures that make a struct fake_osd the test's state, started with the default groups. */
int fake_osd_setup(void **state);
int fake_osd_teardown(void **state);
#define fake_osd_test(test) cmocka_unit_test_setup_teardown(test, fake_osd_setup, fake_osd_teardown)

#define DEFAULT_GROUPS "timeline in_flight errors store ec"
/* Begins a new recording in which the probes of GROUPS are live. Others' hits are passed over. */
void fake_osd_start(struct fake_osd *osd, const char *groups);
void fake_osd_feed(struct fake_osd *osd, const struct fake_hit *hit);
/* The op tracker lists REQUEST at AT_US. */
void fake_osd_list(struct fake_osd *osd, const struct fake_request *request, uint64_t at_us);
void fake_osd_play(struct fake_osd *osd, const struct fake_hit *hits);
void fake_osd_tick(struct fake_osd *osd, uint64_t at_us);
void fake_osd_finish(struct fake_osd *osd, uint64_t at_us);

/*
 * A row in short: "KIND STATE RESULT LATENCY: STAGE N, ... peers OSD LATENCY/QUEUE, ... delays
 * REASON N, ... at STAGE". Unknown is "?", and a list that is cut ends in "...".
 */
const char *fake_osd_text(struct fake_osd *osd, size_t row);
