#include "symgen/input/image.h"

#include <string.h>

#include "symgen/input/image_layer.h"

#define SHORT_ID_DIGITS 12 /* as `podman images` shows them */

/* The prefix that messages put before the path of each file in IMAGE. */
static char *label_of(const char *path, const struct image_list *list,
		      const struct container_image *image)
{
	const char *colon = strchr(image->id, ':');

	if (list->count == 1)
		return memory_strdup(path);
	return memory_printf("%s[%s %.*s]", path, image->architecture, SHORT_ID_DIGITS,
			     colon ? colon + 1 : image->id);
}

static bool add_files(struct inputs *inputs, struct image_store *store,
		      const struct container_image *image, const char *label, struct error *err)
{
	const char *origin = arena_printf(&inputs->known.arena, "%s %s", label, image->id);
	RELEASED_BY(image_root_release) struct image_root root = { 0 };
	SCOPED_FREE struct file_entry *files = NULL;
	size_t count;

	for (size_t i = 0; i < image->layer_count; i++) {
		if (!image_root_add_layer(&root, store, &image->layers[i], err))
			return false;
	}
	files = file_tree_list(&root.tree, &count);
	for (size_t i = 0; i < count; i++) {
		SCOPED_FREE char *path = memory_printf("%s:%s", label, files[i].path);
		int *fd = files[i].content;

		/* A file with several hard links is added once, under its first name. */
		if (*fd >= 0)
			inputs_add_found(inputs, path, *fd, origin);
		*fd = -1;
	}
	return true;
}

static bool add_images(struct inputs *inputs, const char *path, struct error *err)
{
	RELEASED_BY(image_list_release) struct image_list list = { 0 };
	RELEASED_BY(image_store_release) struct image_store store;

	if (!image_store_open(&store, path, err) || !image_list_read(&list, &store, err))
		return false;
	for (size_t i = 0; i < list.count; i++) {
		SCOPED_FREE char *label = label_of(path, &list, &list.items[i]);

		if (!add_files(inputs, &store, &list.items[i], label, err))
			return false;
	}
	return true;
}

void inputs_add_image(struct inputs *inputs, const char *path)
{
	size_t before = inputs->known.count;
	struct error err;

	if (add_images(inputs, path, &err))
		return;
	known_files_truncate(&inputs->known, before);
	error_wrap(&err, "cannot use the image %s", path);
	inputs_fail(inputs, &err);
}
