/* Fills the columns of an osd_op that describe the request: its id, PG, object and ops. */
#pragma once

#include "tracer/assemble/osd/peers.h"

/* Initializes ROW. Its values point into the hit behind FIELDS, and into ARENA. */
void description_fill(const struct osd_fields *fields, const struct peer_tracker *peers,
		      struct arena *arena, struct row *row);
