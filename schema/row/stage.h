/* The names in an osd_op's `stages`. doc/dev/row-details.md defines each. */
#pragma once

#include "schema/row/row.h"

#define STAGES(STAGE)                                       \
	STAGE(THROTTLE, "throttle")                         \
	STAGE(RECEIVE, "recv")                              \
	STAGE(DISPATCH, "dispatch")                         \
	STAGE(QUEUE, "queue")                               \
	STAGE(DELAY, "delay")                               \
	STAGE(OSD, "osd")                                   \
	STAGE(STORE, "store")                               \
	STAGE(PEER_WAIT, "peer_wait")                       \
	STAGE(LOG_COMMIT, "log_commit")                     \
	STAGE(REPLY, "reply")                               \
	STAGE(STORE_PREPARE, "store_prepare")               \
	STAGE(STORE_IO_WAIT, "store_io_wait")               \
	STAGE(STORE_SEQUENCER_WAIT, "store_sequencer_wait") \
	STAGE(STORE_KV_COMMIT, "store_kv_commit")           \
	STAGE(STORE_CALLBACK, "store_callback")

#define STAGE_ID(id, name) STAGE_##id,
enum stage {
	STAGES(STAGE_ID) STAGE_COUNT,
	/* The stages before this sum to the op's latency. The rest subdivide STAGE_STORE. */
	MAIN_STAGE_COUNT = STAGE_STORE_PREPARE,
};
#undef STAGE_ID

extern const char *const stage_names[STAGE_COUNT];

/* STAGE_COUNT if NAME is no stage's. */
enum stage stage_named(const struct value *name);
/* The microseconds of one stage: absent if the op had no such stage. */
struct value row_stage(const struct row *row, enum stage stage);
