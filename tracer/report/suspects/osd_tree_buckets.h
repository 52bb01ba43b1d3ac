/* The buckets of a CRUSH map, parsed from the text table or the JSON of `ceph osd tree`. */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/error.h"

struct crush_bucket {
	int32_t id; /* negative, unless the node is an OSD */
	const char *name;
	const char *device_class; /* of an OSD; may be NULL */
	bool is_host;
	int32_t *children;
	size_t child_count;
};

/* A bucket with two parents is here twice. A zeroed struct is empty. */
struct crush_buckets {
	struct crush_bucket *items;
	size_t count;
	struct arena names;
};

/* Both fill the empty BUCKETS. PATH is for messages. The table parser modifies TEXT. */
bool crush_buckets_from_table(struct crush_buckets *buckets, char *text, const char *path,
			      struct error *err);
bool crush_buckets_from_json(struct crush_buckets *buckets, const char *text, const char *path,
			     struct error *err);
void crush_buckets_release(struct crush_buckets *buckets);
