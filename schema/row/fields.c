#include "schema/row/fields.h"

struct field_nodes field_nodes_of(const struct value *fields)
{
	if (!value_present(fields) || !fields->length)
		return (struct field_nodes){ 0 };
	return (struct field_nodes){ fields->items,
				     fields->items + (size_t)fields->length * NODE_MEMBER_COUNT,
				     0 };
}

static void take_children(struct field_nodes *nodes, struct field_node *node)
{
	size_t left = (size_t)(nodes->end - nodes->next) / NODE_MEMBER_COUNT;

	if (node->value.u > left)
		node->value.state = VALUE_CUT;
	node->children = (struct field_nodes){ nodes->next,
					       nodes->next + min_u64(node->value.u, left) *
								     NODE_MEMBER_COUNT,
					       nodes->depth + 1 };
	nodes->next = node->children.end;
	if (nodes->depth < NODE_MAX_DEPTH)
		return;
	node->value = UNKNOWN_VALUE;
	node->children.next = node->children.end;
}

bool field_nodes_next(struct field_nodes *nodes, struct field_node *node)
{
	const struct value *members = nodes->next;

	if (nodes->next == nodes->end)
		return false;
	nodes->next += NODE_MEMBER_COUNT;
	*node = (struct field_node){ .name = members[NODE_NAME], .label = ABSENT_VALUE };
	if (!value_present(&members[NODE_TYPE]) || members[NODE_TYPE].u - 1 >= NODE_RECORD)
		return true;
	node->type = (enum node_type)members[NODE_TYPE].u;
	node->value = members[node->type == NODE_STRING ? NODE_TEXT : NODE_NUMBER];
	if (!value_present(&node->value))
		return true;
	if (node->type == NODE_UINT || node->type == NODE_INT)
		node->label = members[NODE_TEXT];
	else if (node->type == NODE_BOOL)
		node->value.u = node->value.u != 0;
	else if (node_is_container(node->type))
		take_children(nodes, node);
	return true;
}

bool field_nodes_find(struct field_nodes nodes, const char *name, size_t length,
		      struct field_node *node)
{
	while (field_nodes_next(&nodes, node)) {
		if (length && node->name.state == VALUE_KNOWN && node->name.length == length &&
		    !memcmp(node->name.text, name, length))
			return true;
	}
	return false;
}

const char *node_type_name(enum node_type type)
{
	static const char *const names[] = {
		[NODE_FOREIGN] = "unknown", [NODE_UINT] = "uint",	[NODE_INT] = "int",
		[NODE_BOOL] = "bool",	    [NODE_DOUBLE] = "double",	[NODE_STRING] = "text",
		[NODE_FLOAT] = "float",	    [NODE_POINTER] = "pointer", [NODE_LIST] = "list",
		[NODE_RECORD] = "record",
	};

	return names[type];
}
