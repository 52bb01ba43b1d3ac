#include "symgen/input/image_store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "schema/cli/log.h"

#define MAX_MEMBERS 100000

bool image_store_describe_entry(struct archive_entry *entry, struct file_entry *file,
				struct error *err)
{
	const char *hard_link = archive_entry_hardlink(entry);

	*file = (struct file_entry){ .path = archive_entry_pathname(entry) ?: "",
				     .kind = FILE_PLAIN,
				     .target = hard_link ?: archive_entry_symlink(entry) ?: "" };
	if (hard_link)
		file->kind = FILE_HARD_LINK;
	else if (archive_entry_filetype(entry) == AE_IFLNK)
		file->kind = FILE_SYMLINK;
	else if (archive_entry_filetype(entry) == AE_IFDIR)
		file->kind = FILE_FOLDER;
	if (strlen(file->path) >= PATH_MAX || strlen(file->target) >= PATH_MAX)
		error_set(err, "its entry %.60s... has too long a path", file->path);
	else if (unpack_path_goes_up(file->path) || (hard_link && unpack_path_goes_up(hard_link)))
		error_set(err, "its entry %s leads outside the image", file->path);
	else
		return true;
	return error_remedy(err,
			    "No valid image has such a path. Check where the image came from.");
}

static bool unpack_member(struct image_store *store, struct archive *archive, struct blob *member,
			  struct error *err)
{
	SCOPED_FREE char *block = memory_alloc(UNPACK_BLOCK_BYTES, 1);
	ssize_t length;

	if (store->unpacked_fd < 0 && (store->unpacked_fd = unpack_file_create(err)) < 0)
		return false;
	*member = (struct blob){ .fd = store->unpacked_fd,
				 .offset = (uint64_t)lseek(store->unpacked_fd, 0, SEEK_END) };
	while ((length = archive_read_data(archive, block, UNPACK_BLOCK_BYTES)) > 0) {
		log_progress("unpacking %s", store->path);
		if (!unpack_file_append(member->fd, block, (size_t)length, err))
			return false;
		member->size_bytes += (uint64_t)length;
	}
	return !length || unpack_explain_damage(archive, err);
}

static bool add_member(struct image_store *store, struct archive *archive,
		       struct archive_entry *entry, struct error *err)
{
	bool is_compressed = archive_filter_code(archive, 0) != ARCHIVE_FILTER_NONE;
	struct blob member = { .fd = store->fd,
			       .offset = (uint64_t)archive_filter_bytes(archive, 0),
			       .size_bytes = (uint64_t)archive_entry_size(entry) };
	struct file_entry file;

	if (!image_store_describe_entry(entry, &file, err))
		return false;
	if (file.kind == FILE_PLAIN) {
		if ((is_compressed || archive_entry_sparse_count(entry)) &&
		    !unpack_member(store, archive, &member, err))
			return false;
		file.content = arena_copy(&store->members.arena, &member, sizeof(member));
	}
	return file_tree_add(&store->members, &file, err);
}

static bool list_members(struct image_store *store, struct error *err)
{
	SCOPED(archive) archive = unpack_reader_create();
	struct archive_entry *entry;
	bool failed;

	archive_read_support_format_tar(archive);
	if (archive_read_open_fd(archive, store->fd, UNPACK_BLOCK_BYTES) != ARCHIVE_OK)
		return unpack_explain_damage(archive, err);
	for (size_t count = 0; unpack_next_entry(archive, &entry, &failed); count++) {
		if (count == MAX_MEMBERS)
			return error_set(err, "it has over %d files, too many for a saved image",
					 MAX_MEMBERS);
		if (!add_member(store, archive, entry, err))
			return false;
	}
	/* libarchive does not notice that an archive lacks its final blocks of zeros. */
	if (failed || archive_filter_bytes(archive, 0) == archive_read_header_position(archive))
		return unpack_explain_damage(archive, err);
	return true;
}

bool image_store_open(struct image_store *store, const char *path, struct error *err)
{
	struct stat status;

	*store = (struct image_store){ .path = path,
				       .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
				       .unpacked_fd = -1 };
	if (store->fd < 0 || fstat(store->fd, &status) != 0)
		return error_errno(err, errno, "cannot open it");
	store->is_folder = S_ISDIR(status.st_mode);
	return store->is_folder || list_members(store, err);
}

void image_store_release(struct image_store *store)
{
	scoped_close(&store->fd);
	scoped_close(&store->unpacked_fd);
	file_tree_release(&store->members);
}

/* A file that cannot be examined counts as present, so that opening it reports the error. */
bool image_store_has(struct image_store *store, const char *name)
{
	if (name[0] == '/' || unpack_path_goes_up(name))
		return false;
	if (store->is_folder)
		return faccessat(store->fd, name, F_OK, 0) == 0 || errno != ENOENT;
	return file_tree_find(&store->members, name);
}

static bool open_in_folder(const struct image_store *store, const char *name, struct blob *blob,
			   struct error *err)
{
	struct stat status;

	if (fstatat(store->fd, name, &status, 0) != 0)
		return error_errno(err, errno, "cannot open %s", name);
	if (!S_ISREG(status.st_mode))
		return error_set(err, "its %s is not a plain file", name);
	*blob = (struct blob){ .fd = openat(store->fd, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
			       .size_bytes = (uint64_t)status.st_size };
	return blob->fd >= 0 || error_errno(err, errno, "cannot open %s", name);
}

bool image_store_open_blob(struct image_store *store, const char *name, struct blob *blob,
			   struct error *err)
{
	if (!image_store_has(store, name)) {
		error_set(err, "it is incomplete: it lacks %s", name);
		return error_remedy(err, "Save or copy the image again.");
	}
	if (store->is_folder)
		return open_in_folder(store, name, blob, err);
	*blob = *(const struct blob *)file_tree_find(&store->members, name);
	blob->fd = fcntl(blob->fd, F_DUPFD_CLOEXEC, 0);
	return blob->fd >= 0 || error_errno(err, errno, "cannot open %s", name);
}

ssize_t blob_read(struct blob *blob, void *bytes, size_t length)
{
	ssize_t count =
		pread(blob->fd, bytes, min_u64(length, blob->size_bytes), (off_t)blob->offset);

	if (count > 0) {
		blob->offset += (uint64_t)count;
		blob->size_bytes -= (uint64_t)count;
	}
	return count;
}
