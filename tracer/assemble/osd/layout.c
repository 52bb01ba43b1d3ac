#include "tracer/assemble/osd/layout.h"

#define CONSTANT(name)                                      \
	{                                                   \
#name, offsetof(struct osd_constants, name) \
	}

static const struct {
	const char *name;
	size_t offset;
} constants[] = {
	CONSTANT(point_delayed),     CONSTANT(point_started), CONSTANT(point_sent_to_peers),
	CONSTANT(point_commit_sent), CONSTANT(access_write),  CONSTANT(access_pg),
	CONSTANT(access_cache),
};

bool osd_layout_bind(struct osd_layout *layout, const struct profile *profile,
		     const struct probe *probe, uint64_t needed, struct arena *arena,
		     struct error *err)
{
	layout->map = field_map_create(&probe->fields, needed, arena, err);
	layout->profile = profile;
	layout->done = profile_find_probe(profile, "osd.done");
	if (!layout->map || !layout->done)
		return layout->map;
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
		int64_t *number = (int64_t *)((char *)&layout->constants + constants[i].offset);

		if (!profile_find_constant(profile, constants[i].name, number))
			return error_set(err, "constant %s is missing", constants[i].name);
	}
	layout->done_map = field_map_create(&layout->done->fields, 0, arena, err);
	return layout->done_map;
}
