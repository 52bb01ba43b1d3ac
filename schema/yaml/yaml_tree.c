/* Builds the tree from libyaml's events. libyaml's own loader has no limits and no merges. */
#include "schema/yaml/yaml_tree.h"

#include "schema/base/buffer.h"
#include "schema/base/scoped.h"
#include "schema/yaml/yaml_events.h"

#define MERGE_KEY "<<"

/* The size of some nodes, with each alias counted as a full copy. */
struct yaml_size {
	size_t nodes;
	size_t text_bytes;
	unsigned depth;
};

struct yaml_anchor {
	const char *name;
	struct yaml_node node;
	struct yaml_size size;
};

struct yaml_builder {
	struct arena *arena;
	struct yaml_events events;
	struct yaml_size total; /* so far; its `depth` is the maximum within the current node */
	struct yaml_anchor *anchors; /* of the current document */
	size_t anchor_count;
};

struct yaml_node_list {
	struct yaml_node *items;
	size_t count;
};

static bool build_node(struct yaml_builder *b, struct yaml_node *node, unsigned depth,
		       struct error *err);

static void builder_release(struct yaml_builder *b)
{
	yaml_events_close(&b->events);
	free(b->anchors);
}

static void node_list_release(struct yaml_node_list *list)
{
	free(list->items);
}

static bool over_limit(const struct yaml_node *node, int limit, const char *what, struct error *err)
{
	return yaml_error(node, err, "over the limit of %d %s", limit, what);
}

static bool add_size(struct yaml_builder *b, const struct yaml_node *node, struct yaml_size more,
		     struct error *err)
{
	b->total.nodes += more.nodes;
	b->total.text_bytes += more.text_bytes;
	b->total.depth = max_u64(b->total.depth, more.depth);
	if (b->total.nodes > YAML_MAX_NODES)
		return over_limit(node, YAML_MAX_NODES, "values, counting each alias as a copy",
				  err);
	if (b->total.text_bytes > YAML_MAX_BYTES)
		return over_limit(node, YAML_MAX_BYTES, "bytes, counting each alias as a copy",
				  err);
	if (b->total.depth > YAML_MAX_DEPTH)
		return over_limit(node, YAML_MAX_DEPTH, "levels of nesting", err);
	return true;
}

static bool node_list_add(struct yaml_node_list *list, const struct yaml_node *node,
			  struct error *err)
{
	if (list->count == YAML_MAX_ITEMS)
		return over_limit(node, YAML_MAX_ITEMS, "items in one list or mapping", err);
	*APPEND(list->items, list->count) = *node;
	return true;
}

static struct yaml_node *node_list_find(const struct yaml_node_list *list, const char *key)
{
	for (size_t i = 0; i < list->count; i++) {
		if (!strcmp(list->items[i].key, key))
			return &list->items[i];
	}
	return NULL;
}

static void set_items(struct yaml_builder *b, struct yaml_node *parent, enum yaml_kind kind,
		      const struct yaml_node_list *list)
{
	parent->kind = kind;
	parent->items = arena_copy(b->arena, list->items, list->count * sizeof(*list->items));
	parent->count = list->count;
}

static bool is_among(const char *text, const char *const *texts)
{
	while (*texts && strcmp(*texts, text) != 0)
		texts++;
	return *texts;
}

static bool check_tag(const struct yaml_node *node, const yaml_char_t *tag, struct error *err)
{
	static const char *const harmless[] = {
		YAML_STR_TAG, YAML_INT_TAG, YAML_BOOL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG, "!", NULL,
	};

	if (tag && !is_among((const char *)tag, harmless))
		return yaml_error(node, err, "the tag '%.80s' has no meaning here", tag);
	return true;
}

static bool build_scalar(struct yaml_builder *b, struct yaml_node *node, struct error *err)
{
	static const char *const nulls[] = { "", "~", "null", "Null", "NULL", NULL };
	size_t length = b->events.current.data.scalar.length;

	node->text = arena_copy(b->arena, b->events.current.data.scalar.value, length);
	node->kind = b->events.current.data.scalar.plain_implicit && is_among(node->text, nulls)
			     ? YAML_NULL
			     : YAML_SCALAR;
	if (strlen(node->text) != length)
		return yaml_error(node, err, "the text holds a NUL character");
	return add_size(b, node, (struct yaml_size){ .text_bytes = length }, err);
}

static bool build_sequence(struct yaml_builder *b, struct yaml_node *node, unsigned depth,
			   struct error *err)
{
	RELEASED_BY(node_list_release) struct yaml_node_list list = { 0 };

	while (yaml_events_advance(&b->events, err)) {
		struct yaml_node item = yaml_events_place(&b->events, node->key);

		if (b->events.current.type == YAML_SEQUENCE_END_EVENT) {
			set_items(b, node, YAML_SEQUENCE, &list);
			return true;
		}
		if (!build_node(b, &item, depth + 1, err) || !node_list_add(&list, &item, err))
			break;
	}
	return false;
}

/* A key keeps its first position, even if the mapping later overrides its value. */
static bool merge(struct yaml_node_list *merged, const struct yaml_node *entry, struct error *err)
{
	struct yaml_node sources = yaml_as_sequence(entry);

	YAML_FOR_EACH(source, &sources) {
		if (!yaml_check_kind(source, YAML_MAPPING, err))
			return false;
		YAML_FOR_EACH(item, source) {
			if (!node_list_find(merged, item->key) && !node_list_add(merged, item, err))
				return false;
		}
	}
	return true;
}

static bool finish_mapping(struct yaml_builder *b, struct yaml_node *node,
			   const struct yaml_node_list *written, struct error *err)
{
	RELEASED_BY(node_list_release) struct yaml_node_list merged = { 0 };
	bool has_merged = false;

	for (size_t i = 0; i < written->count; i++) {
		const struct yaml_node *entry = &written->items[i];
		struct yaml_node *earlier = has_merged ? node_list_find(&merged, entry->key) : NULL;

		if (earlier) {
			*earlier = *entry;
		} else if (!strcmp(entry->key, MERGE_KEY)) {
			if (!merge(&merged, entry, err))
				return false;
			has_merged = true;
		} else if (!node_list_add(&merged, entry, err)) {
			return false;
		}
	}
	set_items(b, node, YAML_MAPPING, &merged);
	return true;
}

static bool build_mapping(struct yaml_builder *b, struct yaml_node *node, unsigned depth,
			  struct error *err)
{
	RELEASED_BY(node_list_release) struct yaml_node_list list = { 0 };

	while (yaml_events_advance(&b->events, err)) {
		struct yaml_node key = yaml_events_place(&b->events, node->key), value = key;
		const struct yaml_node *earlier;

		if (b->events.current.type == YAML_MAPPING_END_EVENT)
			return finish_mapping(b, node, &list, err);
		if (!build_node(b, &key, depth + 1, err))
			break;
		if (!key.text)
			return yaml_error(&key, err, "a key must be text, not a list or a mapping");
		earlier = node_list_find(&list, key.text);
		if (earlier)
			return yaml_error(&key, err, "key '%.80s' is repeated; line %u has it too",
					  key.text, earlier->line);
		value.key = key.text;
		if (!yaml_events_advance(&b->events, err) ||
		    !build_node(b, &value, depth + 1, err) || !node_list_add(&list, &value, err))
			break;
	}
	return false;
}

/* An anchor is known only once its node is complete, so no node can contain itself. */
static bool build_alias(struct yaml_builder *b, struct yaml_node *node, unsigned depth,
			struct error *err)
{
	const char *name = (const char *)b->events.current.data.alias.anchor;

	for (size_t i = b->anchor_count; i-- > 0;) {
		const struct yaml_anchor *anchor = &b->anchors[i];
		struct yaml_size size = anchor->size;

		if (strcmp(anchor->name, name) != 0)
			continue;
		node->kind = anchor->node.kind;
		node->text = anchor->node.text;
		node->items = anchor->node.items;
		node->count = anchor->node.count;
		size.depth += depth;
		return add_size(b, node, size, err);
	}
	return yaml_error(node, err, "*%.80s refers to no anchor that ends before this alias",
			  name);
}

/* Fills in the contents of a node that starts with the current event and is not an alias. */
static bool build_contents(struct yaml_builder *b, struct yaml_node *node, unsigned depth,
			   const char **anchor_name, struct error *err)
{
	/* The events of scalars, sequences and mappings all begin with these two members. */
	const yaml_char_t *anchor = b->events.current.data.scalar.anchor;
	const yaml_char_t *tag = b->events.current.data.scalar.tag;

	*anchor_name = anchor ? arena_strdup(b->arena, (const char *)anchor) : NULL;
	if (!check_tag(node, tag, err) ||
	    !add_size(b, node, (struct yaml_size){ .nodes = 1, .depth = depth }, err))
		return false;
	if (b->events.current.type == YAML_SCALAR_EVENT)
		return build_scalar(b, node, err);
	if (b->events.current.type == YAML_SEQUENCE_START_EVENT)
		return build_sequence(b, node, depth, err);
	return build_mapping(b, node, depth, err);
}

/* The caller has set NODE's file, line and key. */
static bool build_node(struct yaml_builder *b, struct yaml_node *node, unsigned depth,
		       struct error *err)
{
	struct yaml_size before = b->total;
	struct yaml_anchor anchor;

	if (b->events.current.type == YAML_ALIAS_EVENT)
		return build_alias(b, node, depth, err);
	b->total.depth = 0;
	if (!build_contents(b, node, depth, &anchor.name, err))
		return false;
	anchor.node = *node;
	anchor.size.nodes = b->total.nodes - before.nodes;
	anchor.size.text_bytes = b->total.text_bytes - before.text_bytes;
	anchor.size.depth = b->total.depth - depth;
	b->total.depth = max_u64(b->total.depth, before.depth);
	if (!anchor.name)
		return true;
	if (b->anchor_count == YAML_MAX_ITEMS)
		return over_limit(node, YAML_MAX_ITEMS, "anchors", err);
	*APPEND(b->anchors, b->anchor_count) = anchor;
	return true;
}

static bool build_document(struct yaml_builder *b, struct yaml_node_list *documents,
			   struct error *err)
{
	struct yaml_node document = yaml_events_place(&b->events, NULL);

	if (b->events.current.data.document_start.tag_directives.start)
		return yaml_error(&document, err, "%%TAG directives have no meaning here");
	if (!yaml_events_advance(&b->events, err))
		return false;
	document = yaml_events_place(&b->events, NULL);
	b->anchor_count = 0;
	return build_node(b, &document, 1, err) &&
	       (document.kind == YAML_NULL || node_list_add(documents, &document, err));
}

static bool build_stream(struct yaml_builder *b, struct yaml_node *stream, struct error *err)
{
	RELEASED_BY(node_list_release) struct yaml_node_list documents = { 0 };

	while (b->events.current.type != YAML_STREAM_END_EVENT) {
		if (!yaml_events_advance(&b->events, err))
			return false;
		if (b->events.current.type == YAML_DOCUMENT_START_EVENT &&
		    !build_document(b, &documents, err))
			return false;
	}
	set_items(b, stream, YAML_SEQUENCE, &documents);
	return documents.count || yaml_error(stream, err, "the file is empty, or all comments");
}

const struct yaml_node *yaml_tree_parse(struct arena *arena, const char *text, size_t length,
					const char *name, struct error *err)
{
	RELEASED_BY(builder_release) struct yaml_builder b = { .arena = arena };
	struct yaml_node *stream = arena_alloc(arena, 1, sizeof(*stream));

	*stream = (struct yaml_node){ .file = arena_strdup(arena, name), .line = 1 };
	if (length > YAML_MAX_BYTES) {
		error_set(err, "%s is larger than the limit of %d bytes", name, YAML_MAX_BYTES);
		return NULL;
	}
	if (!yaml_events_open(&b.events, text, length, stream->file, err) ||
	    !build_stream(&b, stream, err))
		return NULL;
	return stream;
}

const struct yaml_node *yaml_tree_load(struct arena *arena, const char *path, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };

	if (!buffer_read_file(&text, path, YAML_MAX_BYTES, err))
		return NULL;
	return yaml_tree_parse(arena, text.bytes, text.length, path, err);
}
