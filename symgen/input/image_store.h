/* The manifests and blobs of a saved image, by name. They lie in a tar archive or in a folder. */
#pragma once

#include "symgen/input/file_tree.h"
#include "symgen/input/unpack.h"

struct image_store {
	const char *path;
	bool is_folder;
	int fd;
	int unpacked_fd; /* holds the compressed and sparse members, unpacked; or -1 */
	struct file_tree members;
};

/* One file of the store: a range of bytes in FD. */
struct blob {
	int fd;
	uint64_t offset, size_bytes;
};

/* Release STORE whether or not this succeeds. PATH is borrowed. */
bool image_store_open(struct image_store *store, const char *path, struct error *err);
void image_store_release(struct image_store *store);

bool image_store_has(struct image_store *store, const char *name);
/* The caller closes BLOB's descriptor. */
bool image_store_open_blob(struct image_store *store, const char *name, struct blob *blob,
			   struct error *err);
/* Reads up to LENGTH bytes, and moves BLOB's start past them. Returns 0 at the end, or -1. */
ssize_t blob_read(struct blob *blob, void *bytes, size_t length);

/* Fills FILE from a tar ENTRY, without the content. The strings belong to ENTRY. */
bool image_store_describe_entry(struct archive_entry *entry, struct file_entry *file,
				struct error *err);
