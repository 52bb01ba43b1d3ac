/* Reads and validates the fields of a profile's probe. */
#pragma once

#include "schema/profile/profile.h"
#include "schema/yaml/yaml_tree.h"

/* Copies what it keeps into ARENA. If NODE is NULL, it succeeds and changes nothing. */
bool probe_fields_load(struct arena *arena, const struct yaml_node *node, struct field_list *list,
		       struct error *err);

const char *field_kind_name(enum field_kind kind);
/* Whether a field's other keys imply this kind, so that `kind` can be omitted. */
bool field_kind_is_implied(enum field_kind kind);
