#include "tracer/export/redact.h"

#include <inttypes.h>

#include "schema/base/buffer.h"
#include "schema/base/scoped.h"
#include "schema/ceph/mds_ops.h"
#include "schema/ceph/rbd_name.h"
#include "schema/row/fields.h"
#include "schema/row/names.h"

/* These columns hold only fixed names, from Ceph, cephtrace or a probe spec: never user data. */
static const enum column_id public_columns[] = {
	COLUMN_FSID,	 COLUMN_ENTITY, COLUMN_STATE,	  COLUMN_KIND,	 COLUMN_SNAPSHOT,
	COLUMN_OPS,	 COLUMN_STAGE,	COLUMN_STAGES,	  COLUMN_PEERS,	 COLUMN_DELAYS,
	COLUMN_OP,	 COLUMN_TIMER,	COLUMN_EVENT,	  COLUMN_ACTING, COLUMN_PROBE,
	COLUMN_END,	 COLUMN_OF,	COLUMN_HISTOGRAM, COLUMN_TIMES,	 COLUMN_THREADS,
	COLUMN_MEASURES,
};
static const char *const public_metadata_kinds[] = { "recording", "files",   "targets",
						     "counters",  "cost",    "export",
						     "threshold", "covered", "daemons" };
static const char *const public_metadata_keys[] = { "kernel",	    "architecture", "version",
						    "sources",	    "groups",	    "build_id",
						    "ceph_version", "fsid" };

static bool is_among(const char *word, const char *const *words, size_t count)
{
	while (count && strcmp(words[count - 1], word) != 0)
		count--;
	return count;
}

static void append_hash(struct buffer *out, struct siphash_key key, const char *text, size_t length)
{
	if (length)
		buffer_printf(out, "%016" PRIx64, siphash(key, text, length));
}

static struct value copy_text(struct buffer *text, const struct value *original,
			      struct arena *arena)
{
	return (struct value){ .text = arena_copy(arena, buffer_string(text), text->length),
			       .length = (uint32_t)text->length,
			       .state = original->state };
}

static struct value hash_name(struct siphash_key key, const struct value *name, struct arena *arena)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };

	append_hash(&out, key, name->text, name->length);
	return copy_text(&out, name, arena);
}

/* An image's objects keep their numbers, so that its pattern of access can still be seen. */
static struct value hash_object(struct siphash_key key, const struct value *object,
				struct arena *arena)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };
	struct rbd_name rbd;

	if (!rbd_name_parse(object, &rbd))
		return hash_name(key, object, arena);
	buffer_append_string(&out, "rbd_data.");
	append_hash(&out, key, rbd.image.text, rbd.image.length);
	buffer_printf(&out, ".%016" PRIx64, rbd.number);
	return copy_text(&out, object, arena);
}

/* Hashes each component, so that paths in one folder keep a common prefix. */
static struct value hash_path(struct siphash_key key, const struct value *path, struct arena *arena)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };

	for (size_t start = 0; start < path->length;) {
		const char *slash = memchr(path->text + start, '/', path->length - start);
		size_t length = slash ? (size_t)(slash - path->text) - start : path->length - start;

		append_hash(&out, key, path->text + start, length);
		if (slash)
			buffer_append_char(&out, '/');
		start += length + 1;
	}
	return copy_text(&out, path, arena);
}

static bool is_osd_name(const struct value *text)
{
	size_t length = strlen("osd.");

	if (text->length <= length || memcmp(text->text, "osd.", length) != 0)
		return false;
	while (length < text->length && text->text[length] >= '0' && text->text[length] <= '9')
		length++;
	return length == text->length;
}

/* Hashes each text as its column would be hashed. Fields' names come from a spec, and stay. */
static struct value hash_fields(struct siphash_key key, struct value fields,
				const struct value *fsid, struct arena *arena)
{
	size_t count = (size_t)fields.length * NODE_MEMBER_COUNT;
	struct value *items = arena_copy(arena, fields.items, count * sizeof(*items));

	for (struct value *node = items; node < items + count; node += NODE_MEMBER_COUNT) {
		struct value *text = &node[NODE_TEXT];
		bool is_label = node[NODE_TYPE].u == NODE_UINT || node[NODE_TYPE].u == NODE_INT;

		if (!value_present(text) || is_label ||
		    (value_is_text(&node[NODE_NAME], "fsid") && value_present(fsid) &&
		     !name_compare(text, fsid)))
			continue;
		if (value_is_text(&node[NODE_NAME], "path"))
			*text = hash_path(key, text, arena);
		else
			*text = hash_object(key, text, arena);
	}
	fields.items = items;
	return fields;
}

/* Hashes one MEMBER in each record of the list in column ID. Its other members are public. */
static struct value hash_member(struct siphash_key key, struct value list, enum column_id id,
				size_t member, struct arena *arena)
{
	size_t width = columns[id].member_count, count = list.length * width;
	struct value *items;

	if (!count)
		return list;
	items = arena_copy(arena, list.items, count * sizeof(*items));
	for (size_t i = member; i < count; i += width) {
		if (value_present(&items[i]))
			items[i] = hash_name(key, &items[i], arena);
	}
	list.items = items;
	return list;
}

static bool is_mds_op_name(const struct value *text)
{
	SCOPED_FREE char *name =
		memory_printf("%.*s", (int)text->length, text->length ? text->text : "");

	return strlen(name) == text->length && mds_op_name_exists(name);
}

static struct value redact_value(struct siphash_key key, const struct row *row, enum column_id id,
				 struct arena *arena)
{
	const struct value *value = &row->values[id];
	bool is_probe = table_is_probe(row->table) || value_present(&row->values[COLUMN_PROBE]);

	if (id == COLUMN_FIELDS)
		return value->length ? hash_fields(key, *value, &row->values[COLUMN_FSID], arena)
				     : *value;
	if (id == COLUMN_DEVICES)
		return hash_member(key, *value, id, DEVICE_NAME, arena);
	if (id == COLUMN_LINKS)
		return hash_member(key, *value, id, LINK_ADDRESS, arena);
	if (id == COLUMN_OP && is_probe && !is_mds_op_name(value))
		return hash_name(key, value, arena);
	for (size_t i = 0; i < ARRAY_SIZE(public_columns); i++) {
		if (public_columns[i] == id)
			return *value;
	}
	if (columns[id].member_count) /* a list that is not public is dropped */
		return UNKNOWN_VALUE;
	if (columns[id].type != TYPE_TEXT ||
	    ((id == COLUMN_DETAIL || id == COLUMN_DAEMON) && is_osd_name(value)))
		return *value;
	if (id == COLUMN_PATH || id == COLUMN_NEW_PATH)
		return hash_path(key, value, arena);
	if (id == COLUMN_OBJECT)
		return hash_object(key, value, arena);
	return hash_name(key, value, arena);
}

struct row redact_row(struct siphash_key key, const struct row *row, struct arena *arena)
{
	struct row redacted = *row;

	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (value_present(&row->values[id]))
			redacted.values[id] = redact_value(key, row, id, arena);
	}
	return redacted;
}

struct metadata redact_metadata(struct siphash_key key, const struct metadata *metadata,
				struct arena *arena)
{
	struct metadata_item *items = arena_alloc(arena, metadata->item_count, sizeof(*items));

	if (!is_among(metadata->kind, public_metadata_kinds, ARRAY_SIZE(public_metadata_kinds)))
		return (struct metadata){ 0 };
	for (size_t i = 0; i < metadata->item_count; i++) {
		items[i] = metadata->items[i];
		if (items[i].type == TYPE_TEXT && value_present(&items[i].value) &&
		    !is_among(items[i].key, public_metadata_keys,
			      ARRAY_SIZE(public_metadata_keys)) &&
		    (strcmp(items[i].key, "daemon") != 0 || !is_osd_name(&items[i].value)))
			items[i].value = hash_name(key, &items[i].value, arena);
	}
	return (struct metadata){ metadata->kind, metadata->id, items, metadata->item_count };
}
