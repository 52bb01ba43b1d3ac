/* The columns of an osd_op that say what was asked, by whom and of which OSD. */
#pragma once

#include "tracer/assemble/osd/peers.h"

/* Starts ROW afresh. Its values point into FIELDS' hit and SPACE. */
void description_fill(const struct osd_fields *fields, const struct peer_tracker *peers,
		      struct arena *space, struct row *row);
