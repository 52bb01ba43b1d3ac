/* Whole ops as an OSD handles them, each with the row that doc/dev/row-details.md asks for. */
#pragma once

#include "tests/unit/fake_osd.h"

/* Threads. */
enum {
	MESSENGER = 1,
	WORKER,
	OTHER_WORKER,
	DISK,
	KV
};

/* Every script's request is received at 1000 us, and has this address and these first stages. */
#define SCRIPT_ADDRESS 0x1000
#define SCRIPT_END_US 100000
#define ARRIVAL "throttle 10, recv 20, dispatch 70, queue 400, "
#define QUEUED_AND_REACHED         \
	{ 1100, "queued_for_pg" }, \
	{                          \
		1500, "reached_pg" \
	}
#define REQUEST(message, ...)                                                              \
	{                                                                                  \
		.type = MESSAGE_##message, .address = SCRIPT_ADDRESS, .received_us = 1000, \
		.tid = 5, __VA_ARGS__                                                      \
	}

struct script {
	const char *name;
	const char *groups;
	const struct fake_hit *hits; /* the first is about the request that makes the row */
	const char *row;	     /* as fake_osd_text gives it */
};

enum script_id {
	REPLICATED_WRITE,
	REPLICA_WRITE,
	LOCAL_READ,
	MISSING_READ,
	BAD_READ,
	LOGGED_WRITE,
	DELAYED_READ,
	SHARDED_WRITE,
	SHARDED_READ,
	PARTIAL_WRITE,
	SHARD_WRITE,
	SHARD_READ,
	UNTRACKED_WRITE,
	UNTRACKED_FAILURE,
	FULL_POOL_WRITE,
	SCRIPT_COUNT,
};

extern const struct script scripts[SCRIPT_COUNT];

/* Records the script from start to end. */
void script_run(struct fake_osd *osd, enum script_id id, const char *groups);
