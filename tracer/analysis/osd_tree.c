#include "tracer/analysis/osd_tree.h"

#include "schema/base/scoped.h"
#include "schema/base/text_file.h"
#include "schema/yaml_events.h"

#define TREE_MAX_BYTES (64u << 20)
#define BLANKS " \t"
#define MOST_DEPTH 32
#define REMEDY "Save the output of: ceph osd tree"

/* A bucket of the JSON form. */
struct bucket {
	long id;
	const char *name;
	bool is_host;
	long *children;
	size_t child_count;
};

struct buckets {
	struct bucket *items;
	size_t count;
	struct hash_map by_id;
};

/* Where the text form is. */
struct position {
	const char *host;
	size_t host_column, root_column;
};

/* Crush's types above a host. One that is not here is placed by its indentation. */
static const char *const outer_types[] = { "chassis",	 "rack", "row",	   "pdu",  "pod",
					   "datacenter", "room", "region", "zone", "root" };

static struct hash_key key_of(long id)
{
	return (struct hash_key){ .a = (uint64_t)id };
}

static bool read_id(const char *text, long *id)
{
	char *end;

	*id = strtol(text, &end, 10);
	return end != text && !*end && *id > INT32_MIN && *id < INT32_MAX;
}

/* A second hierarchy, such as one for SSDs, has its own names for the same hosts. */
static void place(struct osd_tree *tree, long osd, const char *host)
{
	if (!osd_tree_host(tree, (int32_t)osd))
		hash_map_put(&tree->hosts, key_of(osd), (void *)host);
}

static bool is_outer_type(const char *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(outer_types); i++) {
		if (!strcmp(type, outer_types[i]))
			return true;
	}
	return false;
}

/* A bucket's line ends with its type and name. An OSD's has its name after its weight. */
static void read_line(struct osd_tree *tree, struct position *at, char *line)
{
	const char *before = NULL, *last = NULL;
	char *rest, *word = strtok_r(line, BLANKS, &rest);
	long id, named;

	if (!word || !read_id(word, &id))
		return;
	while ((word = strtok_r(NULL, BLANKS, &rest))) {
		if (id >= 0 && !strncmp(word, "osd.", 4) && read_id(word + 4, &named) &&
		    named == id) {
			/* OSDs that are in no bucket come last, level with the root and of no
			 * weight. */
			if (last && !strcmp(last, "0") && (size_t)(word - line) <= at->root_column)
				at->host = NULL;
			if (at->host)
				place(tree, id, at->host);
			return;
		}
		before = last;
		last = word;
	}
	if (id >= 0 || !before)
		return;
	if (!strcmp(before, "root"))
		at->root_column = (size_t)(before - line);
	if (!strcmp(before, "host")) {
		at->host = arena_strdup(&tree->arena, last);
		at->host_column = (size_t)(before - line);
	} else if (is_outer_type(before) || (size_t)(before - line) <= at->host_column) {
		at->host = NULL;
	}
}

static void read_text(struct osd_tree *tree, char *text)
{
	struct position at = { 0 };

	while (text)
		read_line(tree, &at, strsep(&text, "\n"));
}

static void buckets_release(struct buckets *buckets)
{
	for (size_t i = 0; i < buckets->count; i++)
		free(buckets->items[i].children);
	free(buckets->items);
	hash_map_release(&buckets->by_id);
}

static void take_scalar(struct osd_tree *tree, struct bucket *node, const char *key,
			const char *text)
{
	long id;

	if (!strcmp(key, "name"))
		node->name = arena_strdup(&tree->arena, text);
	else if (!strcmp(key, "type"))
		node->is_host = !strcmp(text, "host");
	else if (!strcmp(key, "id") && read_id(text, &id))
		node->id = id;
	else if (!strcmp(key, "children") && read_id(text, &id))
		*APPEND(node->children, node->child_count) = id;
}

/* The nodes are the objects at depth 3: {"nodes": [{...}]}. A tree is too large for yaml_tree. */
static bool read_nodes(struct osd_tree *tree, struct yaml_events *events, struct buckets *nodes,
		       struct error *err)
{
	const yaml_event_t *event = &events->current;
	char key[16] = "";
	bool at_key = true;
	int depth = 0;

	while (yaml_events_advance(events, err)) {
		if (event->type == YAML_MAPPING_START_EVENT ||
		    event->type == YAML_SEQUENCE_START_EVENT) {
			if (++depth > MOST_DEPTH)
				return error_set(err, "%s is nested too deeply", events->file);
			if (depth == 3)
				APPEND(nodes->items, nodes->count)->name = "";
			at_key = true;
		} else if (event->type == YAML_MAPPING_END_EVENT ||
			   event->type == YAML_SEQUENCE_END_EVENT) {
			if (--depth == 0)
				return true;
		} else if (event->type == YAML_SCALAR_EVENT && depth == 3 && at_key) {
			snprintf(key, sizeof(key), "%s", event->data.scalar.value);
			at_key = false;
		} else if (event->type == YAML_SCALAR_EVENT && depth >= 3) {
			take_scalar(tree, &nodes->items[nodes->count - 1], key,
				    (const char *)event->data.scalar.value);
			at_key = true;
		}
	}
	return false;
}

/* Each bucket is entered once, so that a cycle does no harm. */
static void place_below(struct osd_tree *tree, struct buckets *nodes, const struct bucket *bucket,
			const char *host, unsigned depth)
{
	for (size_t i = 0; i < bucket->child_count && depth < MOST_DEPTH; i++) {
		const struct bucket *child =
			hash_map_remove(&nodes->by_id, key_of(bucket->children[i]));

		if (bucket->children[i] >= 0)
			place(tree, bucket->children[i], host);
		else if (child)
			place_below(tree, nodes, child, host, depth + 1);
	}
}

static bool read_json(struct osd_tree *tree, const struct buffer *text, const char *path,
		      struct error *err)
{
	RELEASED_BY(yaml_events_close) struct yaml_events events = { 0 };
	RELEASED_BY(buckets_release) struct buckets nodes = { 0 };

	if (!yaml_events_open(&events, text->bytes, text->length, path, err) ||
	    !read_nodes(tree, &events, &nodes, err))
		return error_remedy(err, REMEDY);
	for (size_t i = 0; i < nodes.count; i++)
		hash_map_put(&nodes.by_id, key_of(nodes.items[i].id), &nodes.items[i]);
	for (size_t i = 0; i < nodes.count; i++) {
		if (nodes.items[i].is_host && *nodes.items[i].name)
			place_below(tree, &nodes, &nodes.items[i], nodes.items[i].name, 0);
	}
	return true;
}

/* Blanks any lines before the JSON, such as those of `cephadm shell`. False if there is none. */
static bool find_json(char *text)
{
	for (char *line = text; *line; line += strcspn(line, "\n")) {
		line += strspn(line, BLANKS "\n");
		if (*line != '{')
			continue;
		for (; text < line; text++)
			*text = *text == '\n' ? '\n' : ' ';
		return true;
	}
	return false;
}

bool osd_tree_load(struct osd_tree *tree, const char *path, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };

	if (!text_file_read(&text, path, TREE_MAX_BYTES, err))
		return false;
	if (!find_json(text.bytes))
		read_text(tree, text.bytes);
	else if (!read_json(tree, &text, path, err))
		return false;
	if (tree->hosts.count)
		return true;
	error_set(err, "%s names no host with an OSD on it", path);
	return error_remedy(err, REMEDY);
}

void osd_tree_release(struct osd_tree *tree)
{
	hash_map_release(&tree->hosts);
	arena_release(&tree->arena);
}

const char *osd_tree_host(const struct osd_tree *tree, int32_t osd)
{
	return hash_map_get(&tree->hosts, key_of(osd));
}
