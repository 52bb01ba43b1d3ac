/* What the files that read and write a profile's text share. Others need only profile.h. */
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

/* For a probe called NAME that does not give them. The caller frees the group. */
const char *probe_default_source(const char *name);
char *probe_default_group(const char *name);
const char *field_kind_name(enum field_kind kind);
/* Whether a field's other keys tell its kind. */
bool field_kind_is_evident(enum field_kind kind);
/* Appends the spelling, such as "u32". */
void scalar_type_format(struct scalar_type type, struct buffer *out);

/*
 * Each loader copies what it keeps into ARENA. Given no node, it succeeds and changes nothing.
 * A name is TEXT, which is NODE's key or its value.
 */
bool name_load(struct arena *arena, const struct yaml_node *node, const char *text,
	       enum name_rule rule, const char **name, struct error *err);
bool named_numbers_load(struct arena *arena, const struct yaml_node *node,
			struct named_number **items, size_t *count, struct error *err);
bool ref_load(struct arena *arena, const struct yaml_node *node, enum ref_use use, struct ref *ref,
	      struct error *err);
bool probe_fields_load(struct arena *arena, const struct yaml_node *node, struct field_list *list,
		       struct error *err);

bool span_load(struct arena *arena, const struct yaml_node *node, struct probe_span *span,
	       struct error *err);
/* Whether SPAN fits the probes of PROFILE, and can be added to its spans. */
bool span_check(const struct profile *profile, const struct probe_span *span, struct error *err);

/* profile_list_load from memory. */
bool profile_list_parse(struct profile_list *list, const char *text, size_t length,
			const char *name, struct error *err);
