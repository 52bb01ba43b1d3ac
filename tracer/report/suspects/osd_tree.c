#include "tracer/report/suspects/osd_tree.h"

#include "schema/base/buffer.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/base/utf8.h"
#include "tracer/report/suspects/osd_tree_buckets.h"

#define TREE_MAX_BYTES (64u << 20)
#define REMEDY "Save the output of: ceph osd tree --format json"
/* For each device class, Ceph keeps a shadow of each bucket: NAME~CLASS. No other name has a ~. */
#define SHADOW_SIGN '~'

static struct hash_key key_of(int32_t id)
{
	return (struct hash_key){ .a = (uint64_t)id };
}

static bool is_shadow(const struct crush_bucket *bucket)
{
	return strchr(bucket->name, SHADOW_SIGN);
}

/*
 * A second hierarchy, such as one for SSDs, has its own names for the same hosts. The bucket that
 * the OSDs created at their start is usually the older one, whose id is nearer to 0.
 */
static int compare_buckets(const void *left, const void *right)
{
	const struct crush_bucket *a = left, *b = right;

	return COMPARE(is_shadow(a), is_shadow(b)) ?: COMPARE(b->id, a->id);
}

/*
 * Assigns HOST to the OSDs below it. INNER holds the buckets that are not hosts. Each is removed
 * when it is visited, so a cycle ends.
 */
static void assign_host(struct osd_tree *tree, const struct crush_bucket *host,
			struct hash_map *inner)
{
	const char *name = arena_copy(&tree->arena, host->name,
				      (size_t)(strchrnul(host->name, SHADOW_SIGN) - host->name));
	SCOPED_FREE const struct crush_bucket **pending = NULL;
	size_t count = 0;

	*APPEND(pending, count) = host;
	while (count) {
		const struct crush_bucket *bucket = pending[--count];

		for (size_t i = 0; i < bucket->child_count; i++) {
			int32_t id = bucket->children[i];
			const struct crush_bucket *child = hash_map_remove(inner, key_of(id));

			if (child)
				*APPEND(pending, count) = child;
			else if (id >= 0 && *name && !osd_tree_host(tree, id))
				hash_map_put(&tree->hosts, key_of(id), (void *)name);
		}
	}
}

static void assign_hosts(struct osd_tree *tree, struct crush_buckets *buckets)
{
	RELEASED_BY(hash_map_release) struct hash_map inner = { 0 };

	if (buckets->count)
		qsort(buckets->items, buckets->count, sizeof(*buckets->items), compare_buckets);
	for (size_t i = 0; i < buckets->count; i++) {
		if (buckets->items[i].id < 0 && !buckets->items[i].is_host)
			hash_map_put(&inner, key_of(buckets->items[i].id), &buckets->items[i]);
	}
	for (size_t i = 0; i < buckets->count; i++) {
		if (buckets->items[i].is_host)
			assign_host(tree, &buckets->items[i], &inner);
	}
}

static void assign_device_classes(struct osd_tree *tree, const struct crush_buckets *buckets)
{
	for (size_t i = 0; i < buckets->count; i++) {
		const struct crush_bucket *osd = &buckets->items[i];

		if (osd->id >= 0 && osd->device_class && *osd->device_class &&
		    !osd_tree_device_class(tree, osd->id))
			hash_map_put(&tree->device_classes, key_of(osd->id),
				     arena_strdup(&tree->arena, osd->device_class));
	}
}

/* False if TEXT has no JSON. Blanks the lines before it, such as `cephadm shell` prints. */
static bool find_json(char *text)
{
	for (char *line = text; *line; line += strcspn(line, "\n")) {
		line += strspn(line, " \t\r\n");
		if (*line != '{')
			continue;
		for (; text < line; text++)
			*text = *text == '\n' ? '\n' : ' ';
		return true;
	}
	return false;
}

/* Returns the file as a C string inside CONTENTS, or NULL. Its lines end with LF or CRLF. */
static char *read_text(struct buffer *contents, const char *path, struct error *err)
{
	if (!buffer_read_file(contents, path, TREE_MAX_BYTES, err))
		return NULL;
	if (has_utf16_bom(contents->bytes, contents->length)) {
		error_set(err, "%s is saved as UTF-16, and an OSD tree must be UTF-8", path);
		error_remedy(err, UTF16_REMEDY);
		return NULL;
	}
	if (strlen(buffer_string(contents)) != contents->length) {
		error_set(err, "%s is not UTF-8 text: it has NUL bytes", path);
		error_remedy(err, REMEDY);
		return NULL;
	}
	for (char *cr = strchr(contents->bytes, '\r'); cr; cr = strchr(cr + 1, '\r')) {
		if (cr[1] != '\n')
			*cr = '\n';
	}
	return contents->bytes + utf8_bom_length(contents->bytes, contents->length);
}

bool osd_tree_load(struct osd_tree *tree, const char *path, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer contents = { 0 };
	RELEASED_BY(crush_buckets_release) struct crush_buckets buckets = { 0 };
	char *text = read_text(&contents, path, err);
	bool ok;

	if (!text)
		return false;
	if (find_json(text))
		ok = crush_buckets_from_json(&buckets, text, path, err);
	else
		ok = crush_buckets_from_table(&buckets, text, path, err);
	if (!ok)
		return error_remedy(err, REMEDY);
	assign_device_classes(tree, &buckets);
	assign_hosts(tree, &buckets);
	if (tree->hosts.count)
		return true;
	error_set(err, "%s has no OSD in a bucket of the type host", path);
	return error_remedy(err, REMEDY);
}

void osd_tree_release(struct osd_tree *tree)
{
	hash_map_release(&tree->hosts);
	hash_map_release(&tree->device_classes);
	arena_release(&tree->arena);
}

const char *osd_tree_host(const struct osd_tree *tree, int32_t osd)
{
	return hash_map_get(&tree->hosts, key_of(osd));
}

const char *osd_tree_device_class(const struct osd_tree *tree, int32_t osd)
{
	return hash_map_get(&tree->device_classes, key_of(osd));
}
