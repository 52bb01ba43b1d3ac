/*
 * Metadata: what a trace says about its own recording. The store does not interpret it.
 *
 * An entry without an id is the only one of its kind, such as "recording" (host, kernel, clocks).
 * Entries with an id form a list, such as "files" and "targets".
 */
#pragma once

#include "schema/row/row.h"

struct metadata_item {
	const char *key;
	enum column_type type; /* not a list or a map */
	struct value value;
};

struct metadata {
	const char *kind;
	const char *id; /* or NULL */
	const struct metadata_item *items;
	size_t item_count;
};

/* The item of METADATA that has KEY and TYPE, or else an unknown value. */
static inline struct value metadata_value(const struct metadata *metadata, const char *key,
					  enum column_type type)
{
	for (const struct metadata_item *item = metadata->items;
	     item < metadata->items + metadata->item_count; item++) {
		if (item->type == type && value_present(&item->value) && !strcmp(item->key, key))
			return item->value;
	}
	return UNKNOWN_VALUE;
}
