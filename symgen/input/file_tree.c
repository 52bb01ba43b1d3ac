#include "symgen/input/file_tree.h"

#include <limits.h>
#include <string.h>

#include "schema/base/scoped.h"

#define MAX_TREE_BYTES (512 << 20)
#define MAX_SYMLINKS 40 /* in one path, as in Linux */

/*
 * A node is looked up by its name and its folder's id. A folder is emptied by giving it a new id,
 * so nothing ever has to walk down the tree.
 */
struct file_node {
	struct file_node *parent;
	uint64_t parent_id;
	uint64_t folder_id; /* 0 unless it is a folder */
	const char *name;
	size_t path_length; /* below PATH_MAX */
	const char *target; /* NULL unless it is a symlink */
	void *content;
	unsigned layer;
	bool exists;
};

struct path_walk {
	struct file_tree *tree;
	bool makes_folders;
	int symlinks_left;
};

void file_tree_release(struct file_tree *tree)
{
	free((void *)tree->nodes);
	hash_map_release(&tree->by_name);
	arena_release(&tree->arena);
}

static void clear(const struct file_tree *tree, struct file_node *node)
{
	node->exists = false;
	node->folder_id = 0;
	node->target = NULL;
	node->content = NULL;
	node->layer = tree->layer;
}

static void make_empty_folder(struct file_tree *tree, struct file_node *node)
{
	clear(tree, node);
	node->exists = true;
	node->folder_id = ++tree->last_folder_id;
}

static struct file_node *new_node(struct file_tree *tree)
{
	return *APPEND(tree->nodes, tree->node_count) =
		       arena_alloc(&tree->arena, 1, sizeof(struct file_node));
}

static struct file_node *root_of(struct file_tree *tree)
{
	if (!tree->node_count)
		make_empty_folder(tree, new_node(tree));
	return tree->nodes[0];
}

static struct file_node *child_of(const struct path_walk *walk, struct file_node *folder,
				  const char *name)
{
	struct file_tree *tree = walk->tree;
	struct hash_key key = { folder->folder_id, hash_string(0, name), 0 };
	size_t path_length = folder->path_length + 1 + strlen(name);
	struct file_node *node;

	if (!strcmp(name, ".."))
		return folder->parent ?: folder;
	while ((node = hash_map_get(&tree->by_name, key)) && strcmp(node->name, name) != 0)
		key.c++;
	if (node || !walk->makes_folders || path_length >= PATH_MAX)
		return node;
	node = new_node(tree);
	node->parent = folder;
	node->parent_id = folder->folder_id;
	node->name = arena_strdup(&tree->arena, name);
	node->path_length = path_length;
	tree->size_bytes += sizeof(*node) + path_length;
	hash_map_put(&tree->by_name, key, node);
	return node;
}

static struct file_node *find_node(struct path_walk *walk, struct file_node *start,
				   const char *path);

static struct file_node *follow(struct path_walk *walk, struct file_node *node)
{
	while (node && node->target && node->layer == walk->tree->layer) {
		if (walk->symlinks_left-- <= 0)
			return NULL;
		node = find_node(walk, node->parent, node->target);
	}
	return node;
}

/* NULL if a folder on the way is missing. A symlink at the end is not followed. */
static struct file_node *find_node(struct path_walk *walk, struct file_node *start,
				   const char *path)
{
	SCOPED_FREE char *copy = memory_strdup(path);
	struct file_node *node = path[0] == '/' ? root_of(walk->tree) : start;
	char *rest = copy;

	for (const char *name; node && (name = strsep(&rest, "/"));) {
		if (!name[0] || !strcmp(name, "."))
			continue;
		node = follow(walk, node);
		if (node && !node->folder_id && walk->makes_folders)
			make_empty_folder(walk->tree, node);
		node = node && node->folder_id ? child_of(walk, node, name) : NULL;
	}
	return node;
}

static bool add_hard_link(struct file_tree *tree, struct file_node *node,
			  const struct file_entry *entry, struct error *err)
{
	struct path_walk walk = { .tree = tree, .symlinks_left = MAX_SYMLINKS };
	const struct file_node *found = find_node(&walk, root_of(tree), entry->target);
	struct file_node original;

	if (!found || !found->exists || found->folder_id)
		return error_set(
			err,
			"its entry %s is a hard link to %s, which is not a file in the archive",
			entry->path, entry->target);
	original = *found;
	clear(tree, node);
	node->exists = true;
	node->target = original.target;
	node->content = original.content;
	return true;
}

bool file_tree_add(struct file_tree *tree, const struct file_entry *entry, struct error *err)
{
	struct path_walk walk = { .tree = tree,
				  .makes_folders = true,
				  .symlinks_left = MAX_SYMLINKS };
	struct file_node *node = find_node(&walk, root_of(tree), entry->path);

	if (tree->size_bytes > MAX_TREE_BYTES)
		return error_set(err, "the list of its files takes over %d MiB",
				 MAX_TREE_BYTES >> 20);
	if (!node || (!node->parent && entry->kind != FILE_FOLDER))
		return error_set(err, "its entry '%s' has an invalid path", entry->path);
	if (entry->kind == FILE_HARD_LINK)
		return add_hard_link(tree, node, entry, err);
	if (entry->kind == FILE_FOLDER) {
		if (!node->folder_id)
			make_empty_folder(tree, node);
		return true;
	}
	clear(tree, node);
	node->exists = true;
	node->content = entry->content;
	if (entry->kind == FILE_SYMLINK)
		node->target = arena_strdup(&tree->arena, entry->target);
	return true;
}

void file_tree_remove(struct file_tree *tree, const char *path)
{
	struct file_node *node =
		find_node(&(struct path_walk){ .tree = tree }, root_of(tree), path);

	if (node && node->parent)
		clear(tree, node);
}

void file_tree_empty_folder(struct file_tree *tree, const char *path)
{
	struct file_node *node =
		find_node(&(struct path_walk){ .tree = tree }, root_of(tree), path);

	if (node && node->folder_id)
		make_empty_folder(tree, node);
}

void *file_tree_find(struct file_tree *tree, const char *path)
{
	struct path_walk walk = { .tree = tree, .symlinks_left = MAX_SYMLINKS };
	const struct file_node *node = follow(&walk, find_node(&walk, root_of(tree), path));

	return node ? node->content : NULL;
}

/* NULL if one of its folders has been removed or emptied. */
static const char *path_of(struct file_tree *tree, const struct file_node *node)
{
	char *path = arena_alloc(&tree->arena, node->path_length + 1, 1);

	for (; node->parent; node = node->parent) {
		size_t start = node->parent->path_length;

		if (node->parent_id != node->parent->folder_id)
			return NULL;
		path[start] = '/';
		memcpy(path + start + 1, node->name, node->path_length - start - 1);
	}
	return path;
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct file_entry *)a)->path, ((const struct file_entry *)b)->path);
}

struct file_entry *file_tree_list(struct file_tree *tree, size_t *count)
{
	struct file_entry *files = NULL;

	*count = 0;
	for (size_t i = 0; i < tree->node_count; i++) {
		const struct file_node *node = tree->nodes[i];
		const char *path = node->content ? path_of(tree, node) : NULL;

		if (path)
			*APPEND(files, *count) = (struct file_entry){ .path = path,
								      .kind = FILE_PLAIN,
								      .content = node->content };
	}
	if (files)
		qsort(files, *count, sizeof(*files), by_path);
	return files;
}
