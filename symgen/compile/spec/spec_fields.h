/* The part of the spec loader that reads paths and fields. */
#pragma once

#include "symgen/compile/spec/spec.h"

/* Given no node, each succeeds and changes nothing. */
bool spec_path_load(struct arena *arena, const struct yaml_node *node, struct path *path,
		    struct error *err);
bool spec_fields_load(struct arena *arena, const struct spec *spec, const struct yaml_node *node,
		      struct field_spec_list *list, struct error *err);
/* Puts the fields of the request id at the paths NODE before those that LIST has. */
bool spec_request_load(struct arena *arena, const struct yaml_node *node,
		       struct field_spec_list *list, struct error *err);

/* NODE as a sequence of alternatives, which must not be empty. */
bool spec_alternatives(const struct yaml_node *node, struct yaml_node *sequence, struct error *err);
