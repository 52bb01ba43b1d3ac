#include "symgen/input/rpm_header.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "schema/base/cursor.h"
#include "schema/base/hash_map.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"

#define LEAD_BYTES 96
#define HEADER_MAGIC "\x8e\xad\xe8\x01"
#define INTRO_BYTES 16
#define INDEX_ENTRY_BYTES 16
#define SIGNATURE_ALIGNMENT 8
#define FLAG_GHOST 0x40 /* the file is listed, but not packed */

enum rpm_tag {
	TAG_FILE_MODES = 1030,
	TAG_FILE_FLAGS = 1037,
	TAG_FILE_DEVICES = 1095,
	TAG_FILE_INODES = 1096,
	TAG_FOLDER_INDEXES = 1116,
	TAG_BASE_NAMES = 1117,
	TAG_FOLDER_NAMES = 1118,
	TAG_PAYLOAD_FORMAT = 1124,
	TAG_PAYLOAD_COMPRESSOR = 1125,
	TAG_LONG_FILE_SIZES = 5008,
};

/* A header structure. A package has two: first its signatures, then its main header. */
struct rpm_tags {
	struct cursor index, data;
};

struct rpm_values {
	struct cursor bytes; /* has failed if the tag is absent */
	uint64_t count;
};

static uint64_t big_endian(struct cursor *cursor, size_t size)
{
	return __builtin_bswap64(cursor_uint(cursor, size)) >> (64 - 8 * size);
}

static const char *next_string(struct cursor *cursor)
{
	return cursor_bytes(cursor, strnlen((const char *)cursor->next, cursor_left(cursor)) + 1)
		       ?: "";
}

/* Reads the tags at *OFFSET into ARENA, and moves *OFFSET past them. */
static bool read_tags(struct arena *arena, int fd, uint64_t *offset, struct rpm_tags *tags)
{
	uint8_t intro[INTRO_BYTES] = { 0 }, *bytes;
	struct cursor sizes = cursor_over(intro + 8, sizeof(intro) - 8);
	uint64_t index_bytes, data_bytes, start = *offset + INTRO_BYTES;
	struct stat status;

	if (pread(fd, intro, sizeof(intro), (off_t)*offset) != sizeof(intro) ||
	    memcmp(intro, HEADER_MAGIC, strlen(HEADER_MAGIC)) != 0)
		return false;
	index_bytes = big_endian(&sizes, 4) * INDEX_ENTRY_BYTES;
	data_bytes = big_endian(&sizes, 4);
	*offset = start + index_bytes + data_bytes;
	if (fstat(fd, &status) != 0 || *offset > (uint64_t)status.st_size)
		return false;
	bytes = arena_alloc(arena, index_bytes + data_bytes + 1, 1);
	tags->index = cursor_over(bytes, index_bytes);
	tags->data = cursor_over(bytes + index_bytes, data_bytes);
	return pread(fd, bytes, *offset - start, (off_t)start) == (ssize_t)(*offset - start);
}

static struct rpm_values find(struct rpm_tags tags, enum rpm_tag wanted)
{
	while (cursor_left(&tags.index)) {
		uint64_t tag = big_endian(&tags.index, 4), offset, count;

		big_endian(&tags.index, 4); /* its type */
		offset = big_endian(&tags.index, 4);
		count = big_endian(&tags.index, 4);
		if (tag == wanted && cursor_bytes(&tags.data, offset))
			return (struct rpm_values){ tags.data,
						    min_u64(count, cursor_left(&tags.data)) };
	}
	cursor_fail(&tags.data);
	return (struct rpm_values){ tags.data, 0 };
}

static const char *string_of(struct rpm_tags tags, enum rpm_tag tag, const char *otherwise)
{
	struct rpm_values text = find(tags, tag);

	return text.count ? next_string(&text.bytes) : otherwise;
}

static bool name_files(struct rpm_header *header, struct rpm_tags tags)
{
	struct rpm_values folders = find(tags, TAG_FOLDER_NAMES);
	struct cursor indexes = find(tags, TAG_FOLDER_INDEXES).bytes;
	struct cursor names = find(tags, TAG_BASE_NAMES).bytes;
	SCOPED_FREE const char **folder_names = memory_alloc(folders.count, sizeof(char *));

	for (size_t i = 0; i < folders.count; i++)
		folder_names[i] = next_string(&folders.bytes);
	for (size_t i = 0; i < header->file_count; i++) {
		uint64_t folder = big_endian(&indexes, 4);

		if (folder >= folders.count)
			return false;
		header->files[i].path = arena_printf(
			&header->arena, "./%s%s",
			folder_names[folder] + (folder_names[folder][0] == '/' ? 1 : 0),
			next_string(&names));
	}
	return !folders.bytes.failed && !indexes.failed && !names.failed;
}

static bool size_files(struct rpm_header *header, struct rpm_tags tags, struct cursor sizes)
{
	RELEASED_BY(hash_map_release) struct hash_map latest_links = { 0 };
	struct cursor modes = find(tags, TAG_FILE_MODES).bytes;
	struct cursor flags = find(tags, TAG_FILE_FLAGS).bytes;
	struct cursor devices = find(tags, TAG_FILE_DEVICES).bytes;
	struct cursor inodes = find(tags, TAG_FILE_INODES).bytes;

	for (size_t i = 0; i < header->file_count; i++) {
		uint64_t size_bytes = big_endian(&sizes, 8), mode = big_endian(&modes, 2);
		bool is_ghost = big_endian(&flags, 4) & FLAG_GHOST;
		struct hash_key inode = { .a = big_endian(&inodes, 4),
					  .b = big_endian(&devices, 4) };
		struct rpm_file *earlier;

		header->files[i].payload_bytes = S_ISREG(mode) || S_ISLNK(mode) ? size_bytes : 0;
		if (!S_ISREG(mode) || is_ghost || !inode.a)
			continue;
		earlier = hash_map_remove(&latest_links, inode);
		if (earlier)
			earlier->payload_bytes = 0;
		hash_map_put(&latest_links, inode, &header->files[i]);
	}
	return !sizes.failed && !modes.failed && !flags.failed;
}

static bool parse(struct rpm_header *header, int fd)
{
	uint64_t offset = LEAD_BYTES;
	struct rpm_values sizes;
	struct rpm_tags tags;

	if (!read_tags(&header->arena, fd, &offset, &tags))
		return false;
	offset += -offset % SIGNATURE_ALIGNMENT;
	if (!read_tags(&header->arena, fd, &offset, &tags))
		return false;
	header->format = string_of(tags, TAG_PAYLOAD_FORMAT, "cpio");
	header->compressor = string_of(tags, TAG_PAYLOAD_COMPRESSOR, "gzip");
	sizes = find(tags, TAG_LONG_FILE_SIZES);
	if (!sizes.count)
		return true;
	header->file_count = sizes.count;
	header->files = arena_alloc(&header->arena, sizes.count, sizeof(*header->files));
	return size_files(header, tags, sizes.bytes) && name_files(header, tags);
}

bool rpm_header_read(struct rpm_header *header, const char *path, struct error *err)
{
	SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(err, errno, "cannot open it");
	if (parse(header, fd))
		return true;
	error_set(err, "it is damaged or cut short: its header cannot be read");
	return error_remedy(err, "Fetch it again.");
}

void rpm_header_release(struct rpm_header *header)
{
	arena_release(&header->arena);
}
