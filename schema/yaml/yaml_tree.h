/*
 * Parses a YAML or JSON file into a read-only tree of nodes, which keep their line numbers.
 *
 * Aliases and `<<` merges are resolved, keys are unique, and texts are UTF-8 without a NUL. The
 * limits count each alias as a full copy, so they also bound a plain recursive walk of the tree.
 */
#pragma once

#include "schema/base/arena.h"
#include "schema/yaml/yaml_node.h"

#define YAML_MAX_BYTES (4 << 20) /* of the file, and of all its texts together */
#define YAML_MAX_NODES 250000	 /* keys and values */
#define YAML_MAX_ITEMS 1024	 /* of a sequence or a mapping; also documents and anchors */
#define YAML_MAX_DEPTH 64

/*
 * Each returns a sequence of the file's documents, without the empty ones. There is at least one.
 * The tree is allocated in ARENA. NAME is for messages.
 */
const struct yaml_node *yaml_tree_load(struct arena *arena, const char *path, struct error *err);
const struct yaml_node *yaml_tree_parse(struct arena *arena, const char *text, size_t length,
					const char *name, struct error *err);
