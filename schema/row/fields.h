/*
 * The value of a column of TYPE_FIELDS: named values that bring their own types, and may nest.
 *
 * It is a list of nodes, each followed by its descendants. Files are not trusted, so it is read
 * only through field_nodes_next, which gives a valid tree for any list.
 */
#pragma once

#include "schema/row/value.h"

#define NODE_MAX_DEPTH 16

enum node_member {
	NODE_NAME,   /* absent in a list */
	NODE_TYPE,   /* enum node_type */
	NODE_NUMBER, /* of a record or a list: how many nodes it holds, at any depth */
	NODE_TEXT,   /* a string, or the name of an integer's enumerator */
	NODE_MEMBER_COUNT,
};

/* These numbers are stored in trace files. */
enum node_type {
	NODE_FOREIGN = 0, /* never stored: it stands for a type that this release does not know */
	NODE_UINT = 1,
	NODE_INT = 2,
	NODE_BOOL = 3,
	NODE_DOUBLE = 4,
	NODE_STRING = 5,
	NODE_FLOAT = 6, /* as a double, which was a float in the target */
	NODE_POINTER = 7,
	NODE_LIST = 8,
	NODE_RECORD = 9,
};

/* The nodes of one record or list that have yet to be read. */
struct field_nodes {
	const struct value *next, *end;
	unsigned depth;
};

struct field_node {
	struct value name;
	enum node_type type;
	struct value value; /* of a record or a list, only the state */
	struct value label; /* present if an integer is shown by this name */
	struct field_nodes children;
};

/* The top level of FIELDS, which is a record. It is empty if FIELDS is not present. */
struct field_nodes field_nodes_of(const struct value *fields);
/* Returns false at the end. */
bool field_nodes_next(struct field_nodes *nodes, struct field_node *node);
bool field_nodes_find(struct field_nodes nodes, const char *name, size_t length,
		      struct field_node *node);

static inline bool node_is_container(enum node_type type)
{
	return type == NODE_LIST || type == NODE_RECORD;
}

/* As in the description of a probe: "uint". */
const char *node_type_name(enum node_type type);
