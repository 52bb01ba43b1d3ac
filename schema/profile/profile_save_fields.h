/* Writes a profile's fields. Repeated lists of fields become YAML anchors and aliases. */
#pragma once

#include "schema/profile/profile.h"
#include "schema/yaml/yaml_writer.h"

/* Which field lists repeat the start of an earlier list. A zeroed struct shares nothing. */
struct field_sharing {
	struct shared_list *lists; /* in the order in which they are written */
	size_t count;
	unsigned anchor_count;
};

void field_sharing_plan(struct field_sharing *sharing, const struct profile *profile);
void field_sharing_release(struct field_sharing *sharing);

/* Each writes nothing if its value is empty or absent. */
void ref_write(struct yaml_writer *parent, const char *key, const struct ref *ref);
void named_numbers_write(struct yaml_writer *parent, const char *key, enum yaml_shape shape,
			 const struct named_number *items, size_t count);
void probe_fields_write(struct yaml_writer *parent, const struct field_sharing *sharing,
			const struct probe *probe);
