/*
 * A YAML or JSON file as a read-only tree that remembers its lines, for profiles and probe specs.
 *
 * Aliases and `<<` merges are already resolved, keys are unique, and texts are UTF-8 without a NUL.
 * The limits count every alias in full, so a plain recursive walk of a tree is bounded too.
 * Errors read "FILE:LINE: KEY: what is wrong".
 */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/error.h"

#define YAML_MAX_BYTES (4 << 20)       /* of the file, and of all its texts together */
#define YAML_MAX_RUN_BYTES (128 << 10) /* of one value, or of comments in a row */
#define YAML_MAX_NODES 250000	       /* keys and values */
#define YAML_MAX_ITEMS 1024	       /* of a sequence or a mapping; also documents and anchors */
#define YAML_MAX_DEPTH 64

enum yaml_kind {
	YAML_NULL, /* nothing, or a bare ~ or null */
	YAML_SCALAR,
	YAML_SEQUENCE,
	YAML_MAPPING,
};

struct yaml_node {
	enum yaml_kind kind;
	unsigned line; /* from 1; for a mapping's value, that of its key */
	const char *file;
	/* What it stands under. A sequence's items have their sequence's key. NULL at the top. */
	const char *key;
	const char *text; /* of a scalar */
	const struct yaml_node
		*items; /* of a sequence, or a mapping's values, in the file's order */
	size_t count;
};

/* The item of PARENT after PREVIOUS, or without one the first; NULL at the end. */
static inline const struct yaml_node *yaml_next(const struct yaml_node *parent,
						const struct yaml_node *previous)
{
	size_t index = previous ? (size_t)(previous - parent->items) + 1 : 0;

	return parent && index < parent->count ? &parent->items[index] : NULL;
}

/* PARENT may be NULL. */
#define YAML_FOR_EACH(item, parent) \
	for (const struct yaml_node *(item) = NULL; ((item) = yaml_next(parent, item));)

/*
 * Each returns the sequence of the file's documents, of which there is at least one; empty ones
 * are left out. All of it lives in ARENA. NAME is for messages.
 */
const struct yaml_node *yaml_tree_load(struct arena *arena, const char *path, struct error *err);
const struct yaml_node *yaml_tree_parse(struct arena *arena, const char *text, size_t length,
					const char *name, struct error *err);

/* Sets ERR to a message about NODE, and returns false. */
bool yaml_error(const struct yaml_node *node, struct error *err, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* NULL if NODE is NULL, is no mapping or lacks the key. */
const struct yaml_node *yaml_get(const struct yaml_node *node, const char *key);

/* Checks that DOCUMENT's `format` is EXPECTED, such as "cephtrace-profile/1". Call it first. */
bool yaml_check_format(const struct yaml_node *document, const char *expected, struct error *err);

/*
 * The rest take NULL for a key that is absent: they then succeed and leave *VALUE as it is, which
 * is how defaults work. Lists of words have one space between them, as in "name function".
 */
bool yaml_check_kind(const struct yaml_node *node, enum yaml_kind kind, struct error *err);
/* NODE must be a mapping with all the REQUIRED keys, and beside them only OPTIONAL ones. */
bool yaml_check_keys(const struct yaml_node *node, const char *required, const char *optional,
		     struct error *err);
/* Any scalar but an empty one, as it is written. It belongs to the tree. */
bool yaml_string(const struct yaml_node *node, const char **value, struct error *err);
/* One of WORDS; *VALUE is its position among them. */
bool yaml_choice(const struct yaml_node *node, const char *words, size_t *value, struct error *err);
/* Decimal or 0x hexadecimal, with an optional sign, from LEAST to MOST. */
bool yaml_integer(const struct yaml_node *node, int64_t least, int64_t most, int64_t *value,
		  struct error *err);
/* true, yes or on; false, no or off; in any case. */
bool yaml_bool(const struct yaml_node *node, bool *value, struct error *err);

/* Whether NODE is a scalar that starts as an integer does, where a name could stand too. */
bool yaml_is_numeric(const struct yaml_node *node);
/* For "one or a list": a sequence as it is, anything else as a sequence of one, NULL as of none. */
struct yaml_node yaml_as_sequence(const struct yaml_node *node);
