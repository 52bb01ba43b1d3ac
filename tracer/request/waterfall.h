/*
 * Lays a request out in time: each op, its stages, and the ops that it waited for.
 *
 * Every length is a measured duration. An op starts when its host's clock says, but is moved as far
 * as needed to lie within the op that waited for it. A row holds only the sum of each stage, so the
 * stages are drawn in their usual order.
 */
#pragma once

#include "tracer/request/request.h"

enum bar_kind {
	BAR_OP,
	BAR_STAGE,
	BAR_REMAINDER, /* on the network or unread in a socket, before and after an op */
	BAR_PEER,      /* the round trip to a peer that has no row */
	BAR_PROBE,     /* the row of a probe or a span that has the request's id */
};

/* Bars form a tree: a bar's parent is the last earlier bar with a smaller depth. */
struct bar {
	enum bar_kind kind;
	unsigned depth;
	uint64_t start_us;
	uint64_t duration_us;	    /* may be unknown */
	const struct op_record *op; /* for BAR_PROBE: the op of the probe's process, or NULL */
	const struct op_record_peer *peer; /* only for BAR_PEER */
	enum stage stage;		   /* only for BAR_STAGE */
	const struct value *reason;	   /* only for a delay */
	uint64_t gap_us, gap_length_us;	   /* for BAR_REMAINDER: the op's offset and length */
	const struct row *probe_row;	   /* only for BAR_PROBE */
};

struct waterfall {
	struct bar *bars; /* they point into the request */
	size_t count;
	uint64_t start_us, end_us;
	uint64_t moved_us; /* the furthest that another host's op had to be moved */
};

/* WATERFALL starts zeroed, and may be used again. */
void waterfall_lay_out(struct waterfall *waterfall, const struct request *request);
/* PROBE_ROW must outlive the bars. WATERFALL may still be zeroed, if there is no request. */
void waterfall_add_probe(struct waterfall *waterfall, const struct row *probe_row);
void waterfall_release(struct waterfall *waterfall);
