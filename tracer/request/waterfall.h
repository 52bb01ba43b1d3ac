/*
 * Lays a request out in time: each part, its stages, and the parts that it waited for.
 *
 * Every length is a measured duration. A part starts where its host's clock says, but is moved as
 * far as it takes to lie within the part that waited for it. A row holds only the sum of each
 * stage, so stages follow each other in their usual order.
 */
#pragma once

#include "tracer/request/request.h"

enum bar_kind {
	BAR_PART,
	BAR_STAGE,
	BAR_REMAINDER, /* on the network or unread in a socket, on both sides of a part */
	BAR_PEER,      /* the round trip to a peer that has no part */
	BAR_NOTE,      /* the row of a probe or a span that has the request's id */
};

/* Bars come in the order of a tree: each belongs to the last one before it of less depth. */
struct bar {
	enum bar_kind kind;
	unsigned depth;
	uint64_t start_us;
	uint64_t duration_us;		   /* may be unknown */
	const struct op_record *part;	   /* of a note: that of its process, or NULL */
	const struct op_record_peer *peer; /* only for BAR_PEER */
	enum stage stage;		   /* only for BAR_STAGE */
	const struct value *reason;	   /* of a delay */
	uint64_t gap_us, gap_length_us;	   /* of a remainder: where the part lies within it */
	const struct row *note;
};

struct waterfall {
	struct bar *bars; /* they point into the request */
	size_t count;
	uint64_t start_us, end_us;
	uint64_t moved_us; /* the furthest that a part of another host had to be moved */
};

/* WATERFALL starts zeroed, and may be used again. */
void waterfall_lay_out(struct waterfall *waterfall, const struct request *request);
/* NOTE must outlive the bars. A waterfall that is still zeroed can take notes alone. */
void waterfall_add_note(struct waterfall *waterfall, const struct row *note);
void waterfall_release(struct waterfall *waterfall);
