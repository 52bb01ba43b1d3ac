/*
 * A node of a parsed YAML or JSON file, and typed access to it. yaml_tree.h builds the nodes.
 * Errors read "FILE:LINE: KEY: what is wrong".
 */
#pragma once

#include "schema/base/error.h"

enum yaml_kind {
	YAML_NULL, /* no value, or a bare ~ or null */
	YAML_SCALAR,
	YAML_SEQUENCE,
	YAML_MAPPING,
};

struct yaml_node {
	enum yaml_kind kind;
	unsigned line; /* from 1; a mapping's value has the line of its key */
	const char *file;
	/* The key of this value. A sequence's items have the sequence's key. NULL at the top. */
	const char *key;
	const char *text; /* of a scalar */
	/* A sequence's items or a mapping's values, in the file's order. */
	const struct yaml_node *items;
	size_t count;
};

/* The item of PARENT after PREVIOUS, or the first if PREVIOUS is NULL. NULL at the end. */
static inline const struct yaml_node *yaml_next(const struct yaml_node *parent,
						const struct yaml_node *previous)
{
	size_t index = previous ? (size_t)(previous - parent->items) + 1 : 0;

	return parent && index < parent->count ? &parent->items[index] : NULL;
}

/* PARENT may be NULL. */
#define YAML_FOR_EACH(item, parent) \
	for (const struct yaml_node *(item) = NULL; ((item) = yaml_next(parent, item));)

/* Sets ERR to a message about NODE, and returns false. */
bool yaml_error(const struct yaml_node *node, struct error *err, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* NULL if NODE is NULL, is not a mapping or lacks the key. */
const struct yaml_node *yaml_get(const struct yaml_node *node, const char *key);

/* Checks that DOCUMENT's `format` is EXPECTED, such as "cephtrace-profile/1". Call it first. */
bool yaml_check_format(const struct yaml_node *document, const char *expected, struct error *err);

/*
 * The functions below take a NULL node for a missing key. They then succeed and leave *VALUE
 * unchanged, so the caller sets the default first. A list of words is one string with single
 * spaces, such as "name function".
 */
bool yaml_check_kind(const struct yaml_node *node, enum yaml_kind kind, struct error *err);
/* NODE must be a mapping that has all the REQUIRED keys, and no others but OPTIONAL ones. */
bool yaml_check_keys(const struct yaml_node *node, const char *required, const char *optional,
		     struct error *err);
/* The text of any scalar that is not empty. The tree owns it. */
bool yaml_string(const struct yaml_node *node, const char **value, struct error *err);
/* One of WORDS; *VALUE is its index among them. */
bool yaml_choice(const struct yaml_node *node, const char *words, size_t *value, struct error *err);
/* Decimal or 0x hexadecimal, with an optional sign, from MIN to MAX. */
bool yaml_integer(const struct yaml_node *node, int64_t min, int64_t max, int64_t *value,
		  struct error *err);
/* true, yes or on; false, no or off; in upper or lower case. */
bool yaml_bool(const struct yaml_node *node, bool *value, struct error *err);

/* For a key that takes a number or a name: whether NODE starts like an integer. */
bool yaml_is_numeric(const struct yaml_node *node);
/* For a key that takes one value or a list: wraps a single value. NULL gives an empty sequence. */
struct yaml_node yaml_as_sequence(const struct yaml_node *node);
