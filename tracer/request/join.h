/*
 * Gathers parts into requests, by request id, in bounded memory.
 *
 * At first, requests are kept until JOIN_WINDOW_BYTES of later parts have come, which is about
 * 200,000 rows, so hosts' clocks may differ by as long as that takes. Once that has shown how far
 * they do differ, a request is kept only as long after its end as is needed. Parts that are further
 * apart make separate requests.
 */
#pragma once

#include "tracer/request/request.h"

#define JOIN_WINDOW_BYTES (64u << 20)

struct request_sink {
	/* Takes over REQUEST. */
	void (*take)(void *context, struct request *request);
	void *context;
};

struct join;

struct join *join_create(struct request_sink sink, size_t window_bytes);
void join_destroy(struct join *join);
DEFINE_SCOPED(join, join_destroy)

/* Before the first part: all will be from one host, so there is less to learn. */
void join_expect_one_clock(struct join *join);
/* Takes over PART. */
void join_add(struct join *join, struct op_record *part);
/* Hands on all that is left. */
void join_finish(struct join *join);
