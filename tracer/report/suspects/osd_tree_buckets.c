#include "tracer/report/suspects/osd_tree_buckets.h"

#include <stdio.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/yaml/yaml_events.h"

#define BLANKS " \t\r"
#define INDENT_COLUMNS 4
#define MAX_JSON_DEPTH 64

static bool parse_id(const char *text, int32_t *id)
{
	char *end;
	long number = strtol(text, &end, 10);

	*id = (int32_t)number;
	return end != text && !*end && number == *id;
}

void crush_buckets_release(struct crush_buckets *buckets)
{
	for (size_t i = 0; i < buckets->count; i++)
		free(buckets->items[i].children);
	free(buckets->items);
	arena_release(&buckets->names);
}

/*
 * A line of the table. Only the indentation of the column "TYPE NAME" shows the hierarchy.
 * Positions count from the end of the id, which is the same in all lines, so that blanks at the
 * start of a line do not matter.
 */
struct osd_tree_line {
	int32_t id;
	const char *type, *name;  /* of a bucket */
	const char *device_class; /* of an OSD, or NULL */
	size_t start;		  /* of a bucket's type, or an OSD's name */
	size_t previous_end;	  /* of the word before `start` */
	size_t line_number;
	size_t bucket; /* its index among the buckets */
};

struct osd_tree_table {
	struct osd_tree_line *rows;
	size_t count;
	size_t root_start;	 /* the smallest `start` of any row */
	size_t interrupted_line; /* the first other text after a row, or 0 */
};

static void table_release(struct osd_tree_table *table)
{
	free(table->rows);
}

static bool is_weight(const char *word)
{
	return !word[strspn(word, "0123456789.-")];
}

/*
 * A row starts with an id, perhaps a class, and a weight. A bucket's row ends with its type and
 * name. An OSD's row has the word osd.ID; the last one counts, as a class can have that name too.
 */
static bool read_row(char *line, struct osd_tree_line *row)
{
	SCOPED_FREE char **words = NULL;
	size_t count = 0, at;
	const char *origin;
	char osd[32];

	for (char *rest, *word = strtok_r(line, BLANKS, &rest); word;
	     word = strtok_r(NULL, BLANKS, &rest))
		*APPEND(words, count) = word;
	if (count < 3 || !parse_id(words[0], &row->id))
		return false;
	at = row->id < 0 ? count - 2 : 0;
	snprintf(osd, sizeof(osd), "osd.%d", row->id);
	for (size_t i = 2; row->id >= 0 && i < count; i++) {
		if (!strcmp(words[i], osd))
			at = i;
	}
	if (!(at > 1 && is_weight(words[1])) && !(at > 2 && is_weight(words[2])))
		return false;
	origin = strchr(words[0], '\0');
	row->start = (size_t)(words[at] - origin);
	row->previous_end = (size_t)(strchr(words[at - 1], '\0') - origin);
	row->type = words[at];
	row->name = words[count - 1];
	/* A class may be a number too, but a weight is 0 or has decimals. */
	if (!is_weight(words[1]) || (!strchr(words[1], '.') && strcmp(words[1], "0") != 0))
		row->device_class = words[1];
	return true;
}

static bool read_rows(struct osd_tree_table *table, char *text, const char *path, struct error *err)
{
	for (size_t number = 1; text; number++) {
		char *line = strsep(&text, "\n");
		bool is_empty = !line[strspn(line, BLANKS)];
		struct osd_tree_line row = { .line_number = number };

		if (!read_row(line, &row)) {
			if (table->count && !is_empty && !table->interrupted_line)
				table->interrupted_line = number;
			continue;
		}
		if (table->interrupted_line)
			return error_set(err,
					 "%s:%zu: this line is inside the tree, but is not a "
					 "bucket or an OSD. "
					 "Were long lines wrapped, or two outputs joined?",
					 path, table->interrupted_line);
		table->root_start = min_u64(table->root_start, row.start);
		*APPEND(table->rows, table->count) = row;
	}
	return true;
}

static bool check_columns(const struct osd_tree_table *table, const char *path, struct error *err)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct osd_tree_line *row = &table->rows[i];

		if (row->previous_end >= table->root_start ||
		    (row->start - table->root_start) % INDENT_COLUMNS)
			return error_set(err,
					 "%s:%zu: the names are not indented as in a tree from "
					 "Ceph, so the OSDs' hosts cannot be determined",
					 path, row->line_number);
	}
	return true;
}

bool crush_buckets_from_table(struct crush_buckets *buckets, char *text, const char *path,
			      struct error *err)
{
	RELEASED_BY(table_release) struct osd_tree_table table = { .root_start = SIZE_MAX };
	SCOPED_FREE const struct osd_tree_line **ancestors = NULL; /* outermost first */
	size_t depth = 0;

	if (!read_rows(&table, text, path, err) || !check_columns(&table, path, err))
		return false;
	for (size_t i = 0; i < table.count; i++) {
		struct osd_tree_line *row = &table.rows[i];

		while (depth && ancestors[depth - 1]->start >= row->start)
			depth--;
		if (depth) {
			struct crush_bucket *parent = &buckets->items[ancestors[depth - 1]->bucket];

			*APPEND(parent->children, parent->child_count) = row->id;
		}
		if (row->id >= 0 && row->device_class)
			*APPEND(buckets->items, buckets->count) = (struct crush_bucket){
				row->id, "",
				.device_class = arena_strdup(&buckets->names, row->device_class)
			};
		if (row->id >= 0)
			continue;
		row->bucket = buckets->count;
		*APPEND(ancestors, depth) = row;
		*APPEND(buckets->items, buckets->count) =
			(struct crush_bucket){ .id = row->id,
					       .name = arena_strdup(&buckets->names, row->name),
					       .is_host = !strcmp(row->type, "host") };
	}
	return true;
}

/* The depths in {"nodes": [{"children": [...]}]}. */
enum json_depth {
	IN_TREE = 1,
	IN_NODES,
	IN_NODE,
	IN_CHILDREN,
};

struct json_position {
	size_t depth;
	bool at_key;
	bool is_under_nodes;
	char key[16]; /* the node's latest key; the keys that are read all fit */
};

/* False if TEXT should be an id and is not. */
static bool take_scalar(struct crush_buckets *buckets, struct json_position *at, const char *text)
{
	struct crush_bucket *node;
	bool is_key = at->at_key;

	at->at_key = !is_key;
	if (at->depth == IN_TREE && is_key)
		at->is_under_nodes = !strcmp(text, "nodes");
	if (!at->is_under_nodes || at->depth < IN_NODE)
		return true;
	node = &buckets->items[buckets->count - 1];
	if (at->depth == IN_NODE && is_key)
		snprintf(at->key, sizeof(at->key), "%s", text);
	else if (at->depth == IN_NODE && !strcmp(at->key, "name"))
		node->name = arena_strdup(&buckets->names, text);
	else if (at->depth == IN_NODE && !strcmp(at->key, "device_class"))
		node->device_class = arena_strdup(&buckets->names, text);
	else if (at->depth == IN_NODE && !strcmp(at->key, "type"))
		node->is_host = !strcmp(text, "host");
	else if (at->depth == IN_NODE && !strcmp(at->key, "id"))
		return parse_id(text, &node->id);
	else if (at->depth == IN_CHILDREN && !strcmp(at->key, "children"))
		return parse_id(text, APPEND(node->children, node->child_count));
	return true;
}

/* Uses events, as a large cluster exceeds yaml_tree's limits. OSDs become empty buckets. */
bool crush_buckets_from_json(struct crush_buckets *buckets, const char *text, const char *path,
			     struct error *err)
{
	RELEASED_BY(yaml_events_close) struct yaml_events events = { 0 };
	const yaml_event_t *event = &events.current;
	struct json_position at = { 0 };

	if (!yaml_events_open(&events, text, strlen(text), path, err))
		return false;
	while (yaml_events_advance(&events, err)) {
		if (event->type == YAML_MAPPING_START_EVENT ||
		    event->type == YAML_SEQUENCE_START_EVENT) {
			if (++at.depth > MAX_JSON_DEPTH)
				return error_set(err, "%s is nested too deeply", path);
			if (at.depth == IN_NODE && at.is_under_nodes)
				APPEND(buckets->items, buckets->count)->name = "";
			at.at_key = true;
		} else if (event->type == YAML_MAPPING_END_EVENT ||
			   event->type == YAML_SEQUENCE_END_EVENT) {
			if (--at.depth == 0)
				return true;
			at.at_key = true;
		} else if (event->type == YAML_SCALAR_EVENT) {
			const char *value = (const char *)event->data.scalar.value;
			struct yaml_node place = yaml_events_place(&events, at.key);

			if (!take_scalar(buckets, &at, value))
				return yaml_error(&place, err, "'%.80s' is not an id", value);
		}
	}
	return false;
}
