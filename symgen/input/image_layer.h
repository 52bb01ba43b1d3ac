/* Stacks an image's layers. Of the files in them, only the ELF files are unpacked. */
#pragma once

#include "symgen/input/image_manifest.h"

/* A zeroed struct is empty. */
struct image_root {
	struct file_tree tree; /* the content of an ELF file is one of `descriptors` */
	int **descriptors;     /* of all unpacked files, hidden ones too; -1 once handed on */
	size_t descriptor_count;
	uint64_t entry_bytes; /* roughly the memory that the entries' names take */
};

void image_root_release(struct image_root *root);
/* Puts LAYER on top, once all of it has been read and has the right digest. */
bool image_root_add_layer(struct image_root *root, struct image_store *store,
			  const struct image_layer *layer, struct error *err);
