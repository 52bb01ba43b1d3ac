/* Makes a row from one hit of any probe, using only the profile. */
#pragma once

#include "tracer/assemble/inputs.h"

/* A top-level field with one of these names also fills the column of that name. */
enum known_field {
	KNOWN_ENTITY,
	KNOWN_CLIENT,
	KNOWN_INCARNATION,
	KNOWN_TID,
	KNOWN_RESULT,
	KNOWN_POOL,
	KNOWN_SEED,
	KNOWN_OSD,
	KNOWN_MDS,
	KNOWN_MDS_OP,
	KNOWN_OP,
	KNOWN_OBJECT,
	KNOWN_PATH,
	KNOWN_FSID,
	KNOWN_FIELD_COUNT,
};

struct probe_layout {
	const struct probe *probe;
	const struct field *known[KNOWN_FIELD_COUNT]; /* NULL if the probe lacks the field */
};

void probe_layout_init(struct probe_layout *layout, const struct probe *probe);

/* A row of TABLE_PROBE without its time. It points into the hit, the profile and ARENA. */
void probe_row_make(struct row *row, const struct probe_layout *layout, const struct hit *hit,
		    struct arena *arena);

/* Appends FIELDS with their types: "tid:uint,ops:[{code:uint}]". */
void probe_fields_describe(const struct field_list *fields, struct buffer *out);
