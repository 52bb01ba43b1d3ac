/* The fields of a probe spec, and their loader. */
#pragma once

#include "schema/profile/profile.h"
#include "schema/yaml/yaml_tree.h"
#include "symgen/compile/spec/path.h"

struct field_spec_list {
	struct field_spec *items;
	size_t count;
};

enum form_kind {
	FORM_PATH,  /* path, max, as, with_names, fields */
	FORM_BYTES, /* path (the data), skip, length or fixed_length, max */
	FORM_CASE,  /* selector, matches, fields */
};

enum field_reading {
	READ_BY_TYPE,
	READ_AS_BYTES, /* from here on, in the order of the words that `as` takes */
	READ_AS_STRING,
	READ_AS_POINTER,
};

/* One alternative for a field. */
struct field_form {
	enum form_kind kind;
	struct path path, skip, length;
	uint32_t fixed_length;
	uint32_t max; /* or 0 for the default */
	enum field_reading as;
	bool with_names;
	const char *selector;
	struct named_number matches[CASE_MAX_VALUES]; /* an enumerator's name, or else a number */
	size_t match_count;
	struct field_spec_list fields;
};

struct field_spec {
	const char *name;
	unsigned line;
	bool is_optional;
	const char *group;	  /* the group to drop if this field does not resolve; or NULL */
	bool follows_previous;	  /* it takes the alternative that the field before it took */
	struct field_form *forms; /* the first that resolves is taken */
	size_t form_count;
};

/* If NODE is NULL, each succeeds and changes nothing. */
bool spec_path_load(struct arena *arena, const struct yaml_node *node, struct path *path,
		    struct error *err);
bool spec_fields_load(struct arena *arena, bool names_enums, const struct yaml_node *node,
		      struct field_spec_list *list, struct error *err);
/* Prepends to LIST the fields of a request id. NODE gives the alternative paths to the id. */
bool spec_request_load(struct arena *arena, const struct yaml_node *node,
		       struct field_spec_list *list, struct error *err);
