/* OSD rows for the tests of printers, filters and summaries. */
#pragma once

#include "schema/row/stage.h"
#include "tests/unit/example_rows.h"

/* The row points into the arrays beside it, so this must not be copied. */
struct osd_example {
	struct row row;
	struct value ops[2][OP_MEMBER_COUNT];
	struct value stages[STAGE_COUNT][SPAN_MEMBER_COUNT];
	struct value peers[4][PEER_MEMBER_COUNT];
	struct value delays[2][SPAN_MEMBER_COUNT];
};

/* Each returns the row in EXAMPLE. They are the three rows of osdtrace's manual. */
struct row *example_op_r(struct osd_example *example);
struct row *example_op_w(struct osd_example *example);
struct row *example_subop_w(struct osd_example *example);
struct row example_timer(void);

/* Adds the stage, or replaces it. */
void example_set_stage(struct osd_example *example, enum stage stage, struct value latency_us);
void example_add_peer(struct osd_example *example, int osd, struct value latency_us);
void example_add_delay(struct osd_example *example, struct value reason, struct value latency_us);
