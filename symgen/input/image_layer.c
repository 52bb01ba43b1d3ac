#include "symgen/input/image_layer.h"

#include <elf.h>
#include <errno.h>
#include <string.h>

#include "schema/cli/log.h"
#include "symgen/input/blob_digest.h"

#define WHITEOUT ".wh."
#define OPAQUE_WHITEOUT ".wh..wh..opq"
#define MAX_ENTRY_BYTES (512 << 20)

/* The bytes go from `blob` through `decompressor` to `files`. */
struct layer_reader {
	struct image_root *root;
	const char *image_path;
	struct blob blob;
	struct archive *decompressor, *files;
	struct blob_digest *digest;
	bool checks_diff_id; /* the digest is taken after `decompressor`, and not before */
	bool is_at_end;
	char *blob_block, *file_block;
	struct arena arena;
	struct file_entry *entries;
	size_t entry_count;
};

void image_root_release(struct image_root *root)
{
	for (size_t i = 0; i < root->descriptor_count; i++)
		scoped_close(root->descriptors[i]);
	free((void *)root->descriptors);
	file_tree_release(&root->tree);
}

static void layer_reader_release(struct layer_reader *reader)
{
	archive_read_free(reader->files);
	archive_read_free(reader->decompressor);
	if (reader->digest)
		blob_digest_destroy(reader->digest);
	scoped_close(&reader->blob.fd);
	free(reader->blob_block);
	free(reader->file_block);
	free(reader->entries);
	arena_release(&reader->arena);
}

static la_ssize_t read_stored(struct archive *archive, void *context, const void **bytes)
{
	struct layer_reader *reader = context;
	ssize_t length = blob_read(&reader->blob, reader->blob_block, UNPACK_BLOCK_BYTES);

	if (length < 0)
		archive_set_error(archive, errno, "%s", strerror(errno));
	else if (!reader->checks_diff_id)
		blob_digest_add(reader->digest, reader->blob_block, (size_t)length);
	*bytes = reader->blob_block;
	return length;
}

static la_ssize_t read_decompressed(struct archive *files, void *context, const void **bytes)
{
	struct layer_reader *reader = context;
	int status = ARCHIVE_EOF;
	size_t length = 0;
	la_int64_t offset;

	if (!reader->is_at_end)
		status = archive_read_data_block(reader->decompressor, bytes, &length, &offset);
	if (status < ARCHIVE_OK) {
		archive_copy_error(files, reader->decompressor);
		return -1;
	}
	reader->is_at_end = status == ARCHIVE_EOF;
	if (length && reader->checks_diff_id)
		blob_digest_add(reader->digest, *bytes, length);
	return (la_ssize_t)length;
}

static bool open_layer(struct layer_reader *reader, struct error *err)
{
	struct archive_entry *whole;
	bool failed;

	archive_read_support_format_raw(reader->decompressor);
	archive_read_support_format_empty(reader->decompressor);
	archive_read_support_format_tar(reader->files);
	archive_read_support_format_empty(reader->files);
	if (archive_read_open(reader->decompressor, reader, NULL, read_stored, NULL) != ARCHIVE_OK)
		return unpack_explain_damage(reader->decompressor, err);
	reader->is_at_end = !unpack_next_entry(reader->decompressor, &whole, &failed);
	if (failed)
		return unpack_explain_damage(reader->decompressor, err);
	return archive_read_open(reader->files, reader, NULL, read_decompressed, NULL) ==
		       ARCHIVE_OK ||
	       unpack_explain_damage(reader->files, err);
}

static bool unpack_if_elf(struct layer_reader *reader, struct file_entry *file, struct error *err)
{
	ssize_t length = archive_read_data(reader->files, reader->file_block, SELFMAG);
	struct image_root *root = reader->root;
	int *fd;

	if (length != SELFMAG || memcmp(reader->file_block, ELFMAG, SELFMAG) != 0)
		return length >= 0 || unpack_explain_damage(reader->files, err);
	file->content = fd = arena_alloc(&root->tree.arena, 1, sizeof(*fd));
	*APPEND(root->descriptors, root->descriptor_count) = fd;
	*fd = unpack_file_create(err);
	while (length > 0) {
		if (*fd < 0 || !unpack_file_append(*fd, reader->file_block, (size_t)length, err))
			return false;
		length = archive_read_data(reader->files, reader->file_block, UNPACK_BLOCK_BYTES);
	}
	return !length || unpack_explain_damage(reader->files, err);
}

static bool read_entry(struct layer_reader *reader, struct archive_entry *entry, struct error *err)
{
	struct file_entry file;

	if (!image_store_describe_entry(entry, &file, err))
		return false;
	reader->root->entry_bytes += sizeof(file) + strlen(file.path) + strlen(file.target);
	if (reader->root->entry_bytes > MAX_ENTRY_BYTES)
		return error_set(err, "the list of its files takes over %d MiB",
				 MAX_ENTRY_BYTES >> 20);
	file.path = arena_strdup(&reader->arena, file.path);
	file.target = arena_strdup(&reader->arena, file.target);
	log_progress("unpacking %s: %s", reader->image_path, file.path);
	if (file.kind == FILE_PLAIN && !unpack_if_elf(reader, &file, err))
		return false;
	*APPEND(reader->entries, reader->entry_count) = file;
	return true;
}

static bool read_entries(struct layer_reader *reader, struct error *err)
{
	struct archive_entry *entry;
	const void *padding;
	bool failed;

	while (unpack_next_entry(reader->files, &entry, &failed)) {
		if (!read_entry(reader, entry, err))
			return false;
	}
	/* The digest also covers what follows the last entry. */
	while (!failed && !reader->is_at_end)
		failed = read_decompressed(reader->files, reader, &padding) < 0;
	for (ssize_t length = 1; !failed && length > 0; failed = length < 0)
		length = read_stored(reader->files, reader, &padding);
	return failed ? unpack_explain_damage(reader->files, err)
		      : blob_digest_check(reader->digest, err);
}

static bool is_whiteout(const char *path)
{
	return !strncmp(basename(path), WHITEOUT, strlen(WHITEOUT));
}

static void apply_whiteout(struct file_tree *tree, const char *path)
{
	const char *name = basename(path), *hidden_name = name + strlen(WHITEOUT);
	SCOPED_FREE char *folder = memory_printf("%.*s", (int)(name - path), path);
	SCOPED_FREE char *hidden = memory_printf("%s%s", folder, hidden_name);

	if (!strcmp(name, OPAQUE_WHITEOUT))
		file_tree_empty_folder(tree, folder);
	else if (hidden_name[0] && strcmp(hidden_name, ".") != 0 && strcmp(hidden_name, "..") != 0)
		file_tree_remove(tree, hidden);
}

/* Whiteouts are applied first, since they hide only files of lower layers, never of their own. */
static bool apply_entries(const struct layer_reader *reader, struct error *err)
{
	struct file_tree *tree = &reader->root->tree;

	tree->layer++;
	for (size_t i = 0; i < reader->entry_count; i++) {
		if (is_whiteout(reader->entries[i].path))
			apply_whiteout(tree, reader->entries[i].path);
	}
	for (size_t i = 0; i < reader->entry_count; i++) {
		if (!is_whiteout(reader->entries[i].path) &&
		    !file_tree_add(tree, &reader->entries[i], err))
			return false;
	}
	return true;
}

bool image_root_add_layer(struct image_root *root, struct image_store *store,
			  const struct image_layer *layer, struct error *err)
{
	RELEASED_BY(layer_reader_release)
	struct layer_reader reader = { .root = root,
				       .image_path = store->path,
				       .blob.fd = -1,
				       .decompressor = unpack_reader_create(),
				       .files = archive_read_new(),
				       .digest = blob_digest_create(layer->digest, err),
				       .checks_diff_id = layer->is_diff_id,
				       .blob_block = memory_alloc(UNPACK_BLOCK_BYTES, 1),
				       .file_block = memory_alloc(UNPACK_BLOCK_BYTES, 1) };

	if (!reader.digest || !image_store_open_blob(store, layer->name, &reader.blob, err))
		return false;
	return (open_layer(&reader, err) && read_entries(&reader, err) &&
		apply_entries(&reader, err)) ||
	       error_wrap(err, "layer %s", layer->name);
}
