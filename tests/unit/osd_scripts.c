#include "tests/unit/osd_scripts.h"

#define CONTEXT 0x7000
#define FULL_TRY 0x800000

/* A peer's answer, which waits in the queue for 100 us. */
#define ANSWER(message, from, round, dequeued_us)                                              \
	(&(const struct fake_request){ .type = MESSAGE_##message##_REPLY,                      \
				       .address = 0x2000 + (from),                             \
				       .received_us = (dequeued_us)-100,                       \
				       .tid = 5,                                               \
				       .backend_tid = (round),                                 \
				       .sender = (from),                                       \
				       .is_erasure_coded = true,                               \
				       .shard = (from)-1,                                      \
				       .events = EVENTS({ (dequeued_us)-50, "queued_for_pg" }, \
							{ dequeued_us, "reached_pg" },         \
							{ (dequeued_us) + 1, "started" }) })

#define STORE_HITS(request, submit_fallback)                                 \
	HIT(2000, "submit", WORKER, request, .fallback = (submit_fallback)), \
		HIT(2200, "io_submitted", WORKER, .number = CONTEXT),        \
		HIT(3000, "io_done", DISK, .number = CONTEXT),               \
		HIT(5000, "committed", KV, .number = CONTEXT)
#define STORE_PARTS                                                                            \
	"store_prepare 200, store_io_wait 800, store_sequencer_wait 0, store_kv_commit 2000, " \
	"store_callback 300,"

static const struct fake_request replicated_write =
	REQUEST(CLIENT_OP, .opcode = OPCODE_WRITE,
		.events = EVENTS(QUEUED_AND_REACHED, { 1600, "started" },
				 { 1900, "waiting for subops from 2,3" }, { 5300, "op_commit" },
				 { 6010, "sub_op_commit_rec" }, { 9010, "sub_op_commit_rec" },
				 { 9050, "commit_sent" }, { 9100, "done" }));

static const struct fake_request replica_write =
	REQUEST(REPLICA_WRITE, .sender = 4,
		.events = EVENTS(QUEUED_AND_REACHED, { 1600, "started" }, { 5300, "commit_sent" },
				 { 5400, "done" }));

#define READ_EVENTS EVENTS(QUEUED_AND_REACHED, { 1600, "started" }, { 8000, "done" })
static const struct fake_request local_read =
	REQUEST(CLIENT_OP, .opcode = OPCODE_READ, .events = READ_EVENTS);
static const struct fake_request bad_read =
	REQUEST(CLIENT_OP, .opcode = OPCODE_READ, .op_result = -5, .events = READ_EVENTS);
static const struct fake_request missing_read = REQUEST(
	CLIENT_OP, .opcode = OPCODE_READ, .events = EVENTS(QUEUED_AND_REACHED, { 1750, "done" }));
static const struct fake_request logged_write =
	REQUEST(CLIENT_OP, .opcode = OPCODE_WRITE, .op_result = -17, .events = READ_EVENTS);
static const struct fake_request full_pool_write =
	REQUEST(CLIENT_OP, .opcode = OPCODE_WRITE, .flags = FULL_TRY,
		.events = EVENTS(QUEUED_AND_REACHED, { 1600, "started" }, { 1800, "done" }));

static const struct fake_request delayed_read = REQUEST(
	CLIENT_OP, .opcode = OPCODE_READ,
	.events = EVENTS(QUEUED_AND_REACHED, { 1510, "waiting for peered" }, { 9510, "reached_pg" },
			 { 9530, "waiting for rw locks" }, { 12530, "reached_pg" },
			 { 13030, "reached_pg" }, { 13070, "started" }, { 14000, "done" }));

#define SHARDED(code, ...)                                                                \
	REQUEST(CLIENT_OP, .opcode = (code), .is_erasure_coded = true, .backend_tid = 70, \
		.events = EVENTS(QUEUED_AND_REACHED, { 1600, "started" }, __VA_ARGS__))
static const struct fake_request sharded_write =
	SHARDED(OPCODE_WRITE, { 1950, "sub_op_started" }, { 5300, "sub_op_committed" },
		{ 9050, "commit_sent" }, { 9100, "done" });
static const struct fake_request sharded_read = SHARDED(OPCODE_READ, { 9100, "done" });
static const struct fake_request partial_write =
	SHARDED(OPCODE_WRITE, { 4250, "sub_op_started" }, { 5300, "sub_op_committed" },
		{ 9050, "commit_sent" }, { 9100, "done" });

#define OF_SHARD .is_erasure_coded = true, .shard = 2, .sender = 4, .backend_tid = 70
static const struct fake_request shard_write =
	REQUEST(SHARD_WRITE, OF_SHARD,
		.events = EVENTS(QUEUED_AND_REACHED, { 1600, "sub_op_started" },
				 { 5300, "sub_op_committed" }, { 5400, "done" }));
static const struct fake_request shard_read =
	REQUEST(SHARD_READ, OF_SHARD, .events = EVENTS(QUEUED_AND_REACHED, { 8000, "done" }));

#define QUEUE(request) HIT(1095, "queued", MESSENGER, &(request))
#define EVENT(at, thread, request, name, ...) \
	HIT(at, "event", thread, &(request), .event = (name), __VA_ARGS__)
#define REPLICATED_ROW                                                                             \
	"op_w done 0 8050: " ARRIVAL "osd 500, store 3300, peer_wait 3710, reply 40, " STORE_PARTS \
	" peers 2 4100/100, 3 7100/100,"

/* clang-format off */
const struct script scripts[SCRIPT_COUNT] = {
	[REPLICATED_WRITE] = { "replicated write", DEFAULT_GROUPS, HITS(
		QUEUE(replicated_write),
		STORE_HITS(&replicated_write, "osd 400, store 3400,"),
		HIT(6020, "done", WORKER, ANSWER(REPLICA, 2, 0, 6000)),
		HIT(9105, "done", WORKER, &replicated_write),
		HIT(9110, "done", WORKER, ANSWER(REPLICA, 3, 0, 9000))),
		REPLICATED_ROW },
	[REPLICA_WRITE] = { "write at a replica", DEFAULT_GROUPS, HITS(
		QUEUE(replica_write),
		STORE_HITS(&replica_write, "osd 100, store 3700,"),
		HIT(5405, "done", WORKER, &replica_write)),
		"subop_w done 0 4300: " ARRIVAL "osd 500, store 3300, " STORE_PARTS },
	[LOCAL_READ] = { "read", DEFAULT_GROUPS, HITS(
		QUEUE(local_read),
		HIT(8005, "done", WORKER, &local_read)),
		"op_r done 0 7000: " ARRIVAL "osd 100, store 6400," },
	[MISSING_READ] = { "read of no object", DEFAULT_GROUPS, HITS(
		QUEUE(missing_read),
		HIT(1700, "answered", WORKER, &missing_read, -2,
		    .fallback = "latency 750, osd 250,"),
		HIT(1755, "done", WORKER, &missing_read)),
		"op_r done -2 700: " ARRIVAL "osd 200," },
	[BAD_READ] = { "read that fails", DEFAULT_GROUPS, HITS(
		QUEUE(bad_read),
		HIT(8005, "done", WORKER, &bad_read)),
		"op_r done -5 7000: " ARRIVAL "osd 100, store 6400," },
	[LOGGED_WRITE] = { "write that fails", DEFAULT_GROUPS, HITS(
		QUEUE(logged_write),
		HIT(1700, "logged", WORKER, &logged_write, -17),
		HIT(1800, "submit", WORKER),
		HIT(1900, "io_done", WORKER, .number = CONTEXT),
		HIT(5000, "committed", KV, .number = CONTEXT),
		HIT(8005, "done", WORKER, &logged_write)),
		"op_w done -17 7000: " ARRIVAL "osd 200, log_commit 6300, peers ?" },
	[DELAYED_READ] = { "delayed read", DEFAULT_GROUPS, HITS(
		QUEUE(delayed_read),
		HIT(14005, "done", WORKER, &delayed_read)),
		"op_r done 0 13000: " ARRIVAL "delay 11500, osd 70, store 930, "
		"delays waiting for peered 8000, waiting for rw locks 3000, requeued 500," },
	[SHARDED_WRITE] = { "erasure-coded write", DEFAULT_GROUPS, HITS(
		QUEUE(sharded_write),
		HIT(1900, "shards", WORKER, &sharded_write, MESSAGE_SHARD_WRITE,
		    .fallback = "peer_wait 3750,"),
		STORE_HITS(&sharded_write, "osd 450, store 3350,"),
		HIT(6020, "done", WORKER, ANSWER(SHARD_WRITE, 2, 71, 6000),
		    .fallback = "peer_wait 3750,"),
		HIT(9105, "done", WORKER, &sharded_write),
		HIT(9110, "done", WORKER, ANSWER(SHARD_WRITE, 3, 71, 9000),
		    .fallback = "peer_wait 3750,")),
		"op_w done 0 8050: " ARRIVAL "osd 500, store 3300, peer_wait 3700, reply 50, "
		STORE_PARTS " peers 2 4100/100, 3 7100/100," },
	[SHARDED_READ] = { "erasure-coded read", DEFAULT_GROUPS, HITS(
		QUEUE(sharded_read),
		HIT(1800, "reading", WORKER, &sharded_read,
		    .fallback = "osd 100, peer_wait 7500,"),
		HIT(1900, "shards", WORKER, &sharded_read, MESSAGE_SHARD_READ,
		    .fallback = "osd 100, peer_wait 7500,"),
		HIT(6020, "done", WORKER, ANSWER(SHARD_READ, 2, 70, 6000),
		    .fallback = "peer_wait 7200,"),
		HIT(9105, "done", WORKER, &sharded_read),
		HIT(9110, "done", WORKER, ANSWER(SHARD_READ, 3, 70, 9000),
		    .fallback = "peer_wait 7200,")),
		"op_r done 0 8100: " ARRIVAL "osd 400, peer_wait 7100, reply 100, "
		"peers 2 4100/100, 3 7100/100," },
	[PARTIAL_WRITE] = { "partial write", DEFAULT_GROUPS, HITS(
		QUEUE(partial_write),
		HIT(1900, "shards", WORKER, &partial_write, MESSAGE_SHARD_READ,
		    .fallback = "osd 2800, peer_wait 3700,"),
		HIT(3020, "done", WORKER, ANSWER(SHARD_READ, 2, 70, 3000),
		    .fallback = "osd 500, peer_wait 6000,"),
		HIT(4200, "shards", WORKER, &partial_write, MESSAGE_SHARD_WRITE,
		    .fallback = "osd 2800, peer_wait 3750,"),
		HIT(4300, "submit", WORKER, &partial_write, .fallback = "osd 650, store 1050,"),
		HIT(4400, "io_done", WORKER, .number = CONTEXT),
		HIT(4450, "done", WORKER, ANSWER(SHARD_READ, 3, 70, 4000),
		    .fallback = "osd 500, peer_wait 6000,"),
		HIT(5000, "committed", KV, .number = CONTEXT),
		HIT(6020, "done", WORKER, ANSWER(SHARD_WRITE, 2, 71, 6000),
		    .fallback = "peer_wait 5850,"),
		HIT(9105, "done", WORKER, &partial_write),
		HIT(9110, "done", WORKER, ANSWER(SHARD_WRITE, 3, 71, 9000),
		    .fallback = "peer_wait 5850,")),
		"op_w done 0 8050: " ARRIVAL "osd 700, store 1000, peer_wait 5800, reply 50, "
		"store_prepare 100, store_io_wait 0, store_sequencer_wait 0, store_kv_commit 600, "
		"store_callback 300, peers 2 1100/100, 3 2100/100, 2 1800/100, 3 4800/100," },
	[SHARD_WRITE] = { "write at a shard", DEFAULT_GROUPS, HITS(
		QUEUE(shard_write),
		STORE_HITS(&shard_write, "osd 100, store 3700,"),
		HIT(5405, "done", WORKER, &shard_write)),
		"subop_w done 0 4300: " ARRIVAL "osd 500, store 3300, " STORE_PARTS },
	[SHARD_READ] = { "read at a shard", DEFAULT_GROUPS, HITS(
		QUEUE(shard_read),
		HIT(8005, "done", WORKER, &shard_read)),
		"subop_r done ? 7000: " ARRIVAL "store 6500," },
	[UNTRACKED_WRITE] = { "untracked write", DEFAULT_GROUPS " untracked", HITS(
		QUEUE(replicated_write),
		EVENT(1100, MESSENGER, replicated_write, "queued_for_pg"),
		EVENT(1500, WORKER, replicated_write, "reached_pg"),
		EVENT(1600, WORKER, replicated_write, "started"),
		EVENT(1900, WORKER, replicated_write, "waiting for subops from 2,3"),
		STORE_HITS(&replicated_write, "osd 400, store 3400,"),
		EVENT(5300, WORKER, replicated_write, "op_commit"),
		EVENT(6010, WORKER, replicated_write, "sub_op_commit_rec",
		      .fallback = "peer_wait 3750,"),
		HIT(6020, "done", WORKER, ANSWER(REPLICA, 2, 0, 6000)),
		EVENT(9010, WORKER, replicated_write, "sub_op_commit_rec",
		      .fallback = "peer_wait 3750,"),
		EVENT(9050, WORKER, replicated_write, "commit_sent"),
		HIT(9105, "done", WORKER, &replicated_write),
		HIT(9110, "done", WORKER, ANSWER(REPLICA, 3, 0, 9000))),
		REPLICATED_ROW },
	[UNTRACKED_FAILURE] = { "untracked read that fails", DEFAULT_GROUPS " untracked", HITS(
		QUEUE(bad_read),
		EVENT(1100, MESSENGER, bad_read, "queued_for_pg"),
		EVENT(1500, WORKER, bad_read, "reached_pg"),
		EVENT(1600, WORKER, bad_read, "started"),
		HIT(8005, "done", WORKER, &bad_read)),
		"op_r done -5 7005: " ARRIVAL "osd 100, store 6405," },
	[FULL_POOL_WRITE] = { "write to a full pool", DEFAULT_GROUPS " results", HITS(
		QUEUE(full_pool_write),
		HIT(1805, "done", WORKER, &full_pool_write),
		HIT(1900, "reply", MESSENGER, &full_pool_write, -28)),
		"op_w done -28 800: " ARRIVAL "osd 300," },
};
/* clang-format on */

void script_run(struct fake_osd *osd, enum script_id id, const char *groups)
{
	fake_osd_start(osd, groups);
	fake_osd_play(osd, scripts[id].hits);
	fake_osd_finish(osd, SCRIPT_END_US);
}
