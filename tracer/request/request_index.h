/*
 * Finds requests by their id. A shard's read that does not know its request is filed under its
 * primary's number for it. The index owns no request.
 */
#pragma once

#include "tracer/request/request.h"

#define REQUEST_MAX_RECORDS 256

struct request_index;

struct request_index *request_index_create(void);
void request_index_destroy(struct request_index *index);

/* The request for PART. If that has no parts it is new, and the caller must give it PART. */
struct request *request_index_get(struct request_index *index, const struct op_record *part);
/* The reads without an id that PRIMARY sent along with PEER's, or NULL. */
struct request *request_index_find_reads(const struct request_index *index,
					 const struct op_record *primary,
					 const struct op_record_peer *peer);
/* It need not be in an index. */
void request_index_remove(struct request *request);
