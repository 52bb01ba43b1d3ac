/* Which images a saved archive holds, and the layers of each, from its OCI or Docker manifests. */
#pragma once

#include "symgen/input/image_store.h"

struct image_layer {
	const char *name; /* in the store */
	const char *digest;
	/*
	 * The digest is of the uncompressed layer. It is used only if there is no other, since
	 * podman's zstd:chunked can drop a layer's padding and keep its diff_id.
	 */
	bool is_diff_id;
};

struct container_image {
	const char *id;		    /* the digest of its configuration, or else that file's name */
	const char *architecture;   /* "amd64" or "arm64" */
	struct image_layer *layers; /* the lowest first */
	size_t layer_count;
};

/* A zeroed struct is empty. */
struct image_list {
	struct arena arena;
	struct container_image *items;
	size_t count;
};

/*
 * Lists each image once, and fails if there is none. It skips artifacts such as attestations
 * silently, and images of other architectures or without saved layers with a message.
 */
bool image_list_read(struct image_list *list, struct image_store *store, struct error *err);
void image_list_release(struct image_list *list);
