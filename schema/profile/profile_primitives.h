/* The smallest elements of a profile's text: names, scalar types and references. */
#pragma once

#include "schema/profile/profile.h"
#include "schema/yaml/yaml_tree.h"

#define NAME_MAX_BYTES 128

enum name_rule {
	NAME_IDENTIFIER, /* fields, constants and enumerators */
	NAME_DOTTED,	 /* probes, sources and groups */
	NAME_ARGUMENT,
};

/* Which types a reference may have. */
enum ref_use {
	REF_ANY,
	REF_INTEGER,
	REF_POINTER,
};

/* The defaults for a probe NAME without `source` or `group`. The caller frees the group. */
const char *probe_default_source(const char *name);
char *probe_default_group(const char *name);

/* Appends the spelling, such as "u32". */
void scalar_type_format(struct scalar_type type, struct buffer *out);

/* Checks TEXT, which is NODE's key or its value, against RULE, and copies it into ARENA. */
bool name_load(struct arena *arena, const struct yaml_node *node, const char *text,
	       enum name_rule rule, const char **name, struct error *err);

/* Gives 0 if NODE is NULL. */
bool size_load(const struct yaml_node *node, uint32_t min, uint32_t max, uint32_t *size,
	       struct error *err);

/* These copy what they keep into ARENA. If NODE is NULL, they succeed and change nothing. */
bool dotted_name_load(struct arena *arena, const struct yaml_node *node, const char **name,
		      struct error *err);
bool named_numbers_load(struct arena *arena, const struct yaml_node *node,
			struct named_number **items, size_t *count, struct error *err);
bool ref_load(struct arena *arena, const struct yaml_node *node, enum ref_use use, struct ref *ref,
	      struct error *err);
