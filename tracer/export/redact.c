#include "tracer/export/redact.h"

#include <inttypes.h>

#include "schema/base/buffer.h"
#include "schema/base/scoped.h"
#include "schema/ceph/mds_ops.h"
#include "schema/ceph/rbd_name.h"
#include "schema/row/fields.h"
#include "schema/row/names.h"

static const enum column_id harmless_columns[] = {
	COLUMN_FSID, COLUMN_ENTITY, COLUMN_STATE,     COLUMN_KIND,   COLUMN_SNAPSHOT,
	COLUMN_OPS,  COLUMN_STAGE,  COLUMN_STAGES,    COLUMN_PEERS,  COLUMN_DELAYS,
	COLUMN_OP,   COLUMN_TIMER,  COLUMN_EVENT,     COLUMN_ACTING, COLUMN_PROBE,
	COLUMN_END,  COLUMN_OF,	    COLUMN_HISTOGRAM, COLUMN_TIMES,
};
static const char *const harmless_facts[] = { "recording", "files",   "targets",
					      "counters",  "cost",    "export",
					      "threshold", "covered", "daemons" };
static const char *const harmless_items[] = { "kernel", "architecture", "version",	"sources",
					      "groups", "build_id",	"ceph_version", "fsid" };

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

static struct value kept(struct buffer *text, const struct value *original, struct arena *arena)
{
	return (struct value){ .text = arena_copy(arena, buffer_string(text), text->length),
			       .length = (uint32_t)text->length,
			       .state = original->state };
}

static struct value hide_name(struct siphash_key key, const struct value *name, struct arena *arena)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };

	append_hash(&out, key, name->text, name->length);
	return kept(&out, name, arena);
}

/* An image's objects keep their numbers, so that its pattern of access can still be seen. */
static struct value hide_object(struct siphash_key key, const struct value *object,
				struct arena *arena)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };
	struct rbd_name rbd;

	if (!rbd_name_parse(object, &rbd))
		return hide_name(key, object, arena);
	buffer_append_string(&out, "rbd_data.");
	append_hash(&out, key, rbd.image.text, rbd.image.length);
	buffer_printf(&out, ".%016" PRIx64, rbd.number);
	return kept(&out, object, arena);
}

/* Name by name, so that what shares a folder still does. */
static struct value hide_path(struct siphash_key key, const struct value *path, struct arena *arena)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };

	for (size_t start = 0; start < path->length;) {
		const char *slash = memchr(path->text + start, '/', path->length - start);
		size_t length = slash ? (size_t)(slash - path->text) - start : path->length - start;

		append_hash(&out, key, path->text + start, length);
		buffer_append(&out, "/", slash != NULL);
		start += length + 1;
	}
	return kept(&out, path, arena);
}

static bool names_an_osd(const struct value *text)
{
	size_t length = strlen("osd.");

	if (text->length <= length || memcmp(text->text, "osd.", length) != 0)
		return false;
	while (length < text->length && text->text[length] >= '0' && text->text[length] <= '9')
		length++;
	return length == text->length;
}

/* Every text is hidden, and as its column would be. The names come from a spec or from the code. */
static struct value hide_fields(struct siphash_key key, struct value fields,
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
		*text = (value_is_text(&node[NODE_NAME], "path") ? hide_path
								 : hide_object)(key, text, arena);
	}
	fields.items = items;
	return fields;
}

static bool names_an_mds_op(const struct value *text)
{
	SCOPED_FREE char *name =
		memory_printf("%.*s", (int)text->length, text->length ? text->text : "");

	return strlen(name) == text->length && mds_op_name_exists(name);
}

static struct value hide(struct siphash_key key, const struct row *row, enum column_id id,
			 struct arena *arena)
{
	const struct value *value = &row->values[id];
	bool is_of_probe = table_is_probe(row->table) || value_present(&row->values[COLUMN_PROBE]);

	if (id == COLUMN_FIELDS)
		return value->length ? hide_fields(key, *value, &row->values[COLUMN_FSID], arena)
				     : *value;
	if (id == COLUMN_OP && is_of_probe && !names_an_mds_op(value))
		return hide_name(key, value, arena);
	for (size_t i = 0; i < ARRAY_SIZE(harmless_columns); i++) {
		if (harmless_columns[i] == id)
			return *value;
	}
	if (columns[id].member_count)
		return UNKNOWN_VALUE;
	if (columns[id].type != TYPE_TEXT || (id == COLUMN_DETAIL && names_an_osd(value)))
		return *value;
	if (id == COLUMN_PATH || id == COLUMN_NEW_PATH)
		return hide_path(key, value, arena);
	return (id == COLUMN_OBJECT ? hide_object : hide_name)(key, value, arena);
}

struct row redact_row(struct siphash_key key, const struct row *row, struct arena *arena)
{
	struct row hidden = *row;

	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (value_present(&row->values[id]))
			hidden.values[id] = hide(key, row, id, arena);
	}
	return hidden;
}

struct metadata redact_metadata(struct siphash_key key, const struct metadata *fact,
				struct arena *arena)
{
	struct metadata_item *items = arena_alloc(arena, fact->item_count, sizeof(*items));

	if (!is_among(fact->kind, harmless_facts, ARRAY_SIZE(harmless_facts)))
		return (struct metadata){ 0 };
	for (size_t i = 0; i < fact->item_count; i++) {
		items[i] = fact->items[i];
		if (items[i].type == TYPE_TEXT && value_present(&items[i].value) &&
		    !is_among(items[i].key, harmless_items, ARRAY_SIZE(harmless_items)) &&
		    (strcmp(items[i].key, "daemon") != 0 || !names_an_osd(&items[i].value)))
			items[i].value = hide_name(key, &items[i].value, arena);
	}
	return (struct metadata){ fact->kind, fact->id, items, fact->item_count };
}
