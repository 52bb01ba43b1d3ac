/* Reads, validates and writes the lists of a profile. */
#pragma once

#include "schema/profile/profile_save_fields.h"
#include "schema/yaml/yaml_tree.h"

/* If NODE is NULL, it succeeds and changes nothing. */
bool profile_lists_load(struct profile *profile, const struct yaml_node *node, struct error *err);
/* Writes nothing if the profile has no list. */
void profile_lists_write(struct yaml_writer *parent, const struct field_sharing *sharing,
			 const struct profile *profile);
