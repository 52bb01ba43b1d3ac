/*
 * An in-memory directory tree of a tar archive, or of a stack of layers. No path or link can lead
 * out of the tree.
 */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/error.h"
#include "schema/base/hash_map.h"

enum file_kind {
	FILE_FOLDER,
	FILE_PLAIN, /* also a device or a pipe */
	FILE_SYMLINK,
	FILE_HARD_LINK,
};

/* file_tree_add copies the strings. */
struct file_entry {
	const char *path;
	enum file_kind kind;
	const char *target; /* of a link */
	void *content;	    /* the caller's data for a plain file, or NULL */
};

/* A zeroed struct is an empty tree. */
struct file_tree {
	struct arena arena;
	struct hash_map by_name;
	struct file_node **nodes; /* the root first; removed ones too */
	size_t node_count;
	uint64_t last_folder_id;
	uint64_t size_bytes; /* memory for the nodes and their full paths, which is capped */
	unsigned layer;	     /* the caller increments it between layers */
};

void file_tree_release(struct file_tree *tree);

/*
 * Replaces any entry at that path, but a folder added over a folder keeps the old contents. Missing
 * parent folders are created. As in overlayfs, they hide earlier layers' files and symlinks.
 */
bool file_tree_add(struct file_tree *tree, const struct file_entry *entry, struct error *err);
/* These two follow no symlink, and do nothing if there is no such path. */
void file_tree_remove(struct file_tree *tree, const char *path);
void file_tree_empty_folder(struct file_tree *tree, const char *path);

/* The content at PATH, through the symlinks of the present layer; or NULL. */
void *file_tree_find(struct file_tree *tree, const char *path);
/* The files that have content, sorted by their absolute paths. The caller frees the array. */
struct file_entry *file_tree_list(struct file_tree *tree, size_t *count);
