/* How to decode the hits of one probe, in one build of the OSD. */
#pragma once

#include "tracer/assemble/osd/fields.h"

/* Bits of the fields `points`, `last_point` and `access`, from the profile. */
struct osd_constants {
	uint64_t point_delayed, point_started, point_sent_to_peers, point_commit_sent;
	uint64_t access_write, access_pg, access_cache;
};

struct osd_layout {
	const struct field_map *map;
	/* osd.done's fields are also used to read a stuck request. `done` is NULL if absent. */
	const struct profile *profile;
	const struct probe *done;
	const struct field_map *done_map;
	struct osd_constants constants;
};

/* NEEDED is as for field_map_create. */
bool osd_layout_bind(struct osd_layout *layout, const struct profile *profile,
		     const struct probe *probe, uint64_t needed, struct arena *arena,
		     struct error *err);
