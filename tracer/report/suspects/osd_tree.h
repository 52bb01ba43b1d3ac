/* Each OSD's host and device class, from `ceph osd tree`, `df tree` or `crush tree`. */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/error.h"
#include "schema/base/hash_map.h"

/* A zeroed struct is empty. */
struct osd_tree {
	struct hash_map hosts;		/* from OSD id to host name */
	struct hash_map device_classes; /* likewise */
	struct arena arena;
};

/* The file holds a table or JSON, in UTF-8. Release the tree whether or not this succeeds. */
bool osd_tree_load(struct osd_tree *tree, const char *path, struct error *err);
void osd_tree_release(struct osd_tree *tree);

/* NULL if the tree lacks the OSD, or has it on no host. */
const char *osd_tree_host(const struct osd_tree *tree, int32_t osd);
/* NULL if the tree has none for the OSD. */
const char *osd_tree_device_class(const struct osd_tree *tree, int32_t osd);
