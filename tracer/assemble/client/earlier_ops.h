/* The client ops whose start was not seen: how old they are, and whether a hit is about one. */
#pragma once

#include "tracer/assemble/client/client_row.h"
#include "tracer/assemble/open_ops.h"

/* Whether the op was last sent so long ago that Ceph's stamp of that is precise enough. */
bool client_has_old_stamp(const struct client_layout *layout, const struct hit *hit);
/* Ceph keeps only the time of the last sending. That is a start only if it is the first too. */
void client_set_age(struct open_ops *open, struct open_op *op, const struct client_layout *layout,
		    const struct hit *hit);

/*
 * Finds the open op of a hit. A hit from before its op was read from a list was still in the ring
 * then. The hits tell the whole story of that op, so the reading is dropped. No row has been
 * written from it yet.
 */
struct open_op *client_find_op(struct open_ops *open, struct op_identity identity,
			       const struct hit *hit);
