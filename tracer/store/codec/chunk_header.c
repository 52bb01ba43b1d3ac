#include "tracer/store/codec/chunk_header.h"

#include "schema/base/cursor.h"

#define MAGIC "\x5c\x2a\x4d\x18" /* one of zstd's skippable frames */
#define SIGNATURE "CTRC"
#define WORD_BYTES 4
#define FRAME_HEADER_BYTES 8 /* the magic, and the size of the rest */
#define SMALLEST_BYTES 18    /* in any version: the fields up to `version`, and the checksum */

#define FNV_START 0x811c9dc5u
#define FNV_PRIME 0x01000193u

#define FIELD(name)                                                                           \
	{                                                                                     \
		offsetof(struct chunk_header, name), sizeof(((struct chunk_header *)0)->name) \
	}

/* In file order, after the signature. `reach_us` follows, except in old headers. */
static const struct {
	size_t offset, size;
} fields[] = {
	FIELD(version),		FIELD(kind),	     FIELD(recording),	 FIELD(segment),
	FIELD(sequence),	FIELD(stored_bytes), FIELD(plain_bytes), FIELD(rows),
	FIELD(stored_checksum), FIELD(first_us),     FIELD(last_us),	 FIELD(lost),
};

uint32_t trace_checksum(const void *bytes, size_t length)
{
	const uint8_t *byte = bytes;
	uint32_t sum = FNV_START;

	for (size_t i = 0; i < length; i++)
		sum = (sum ^ byte[i]) * FNV_PRIME;
	return sum;
}

void chunk_header_append(struct buffer *out, const struct chunk_header *header)
{
	uint32_t size = CHUNK_HEADER_BYTES - FRAME_HEADER_BYTES, checksum;
	size_t start = out->length;

	buffer_append(out, MAGIC, WORD_BYTES);
	buffer_append(out, &size, sizeof(size));
	buffer_append(out, SIGNATURE, WORD_BYTES);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		buffer_append(out, (const char *)header + fields[i].offset, fields[i].size);
	buffer_append(out, &header->reach_us, sizeof(header->reach_us));
	checksum = trace_checksum(out->bytes + start, out->length - start);
	buffer_append(out, &checksum, sizeof(checksum));
}

/* Whether WORD is at OFFSET. Bytes beyond LENGTH count as matching. */
static bool has_word_at(const char *bytes, size_t length, size_t offset, const char *word)
{
	return length <= offset ||
	       !memcmp(bytes + offset, word, min_u64(length - offset, WORD_BYTES));
}

static bool could_start(const char *bytes, size_t length)
{
	return has_word_at(bytes, length, 0, MAGIC) &&
	       has_word_at(bytes, length, FRAME_HEADER_BYTES, SIGNATURE);
}

static enum chunk_header_result validate(const struct chunk_header *header, bool has_all_fields)
{
	if (header->version > TRACE_FORMAT_VERSION)
		return CHUNK_HEADER_NEWER;
	if (!has_all_fields || !header->version || header->first_us > header->last_us)
		return CHUNK_HEADER_NONE;
	if (header->stored_bytes > CHUNK_MAX_STORED_BYTES ||
	    header->plain_bytes > CHUNK_MAX_PLAIN_BYTES || header->rows > CHUNK_MAX_ROWS)
		return CHUNK_HEADER_BEYOND_LIMITS;
	return CHUNK_HEADER_GOOD;
}

enum chunk_header_result chunk_header_parse(const void *bytes, size_t length,
					    struct chunk_header *header, size_t *header_bytes)
{
	struct cursor cursor = cursor_over(bytes, length), body;
	uint32_t checksum;
	uint64_t size;

	if (!could_start(bytes, length))
		return CHUNK_HEADER_NONE;
	cursor_bytes(&cursor, WORD_BYTES);
	size = FRAME_HEADER_BYTES + cursor_uint(&cursor, WORD_BYTES);
	if (cursor.failed)
		return CHUNK_HEADER_SHORT;
	if (size < SMALLEST_BYTES || size > CHUNK_HEADER_MAX_BYTES)
		return CHUNK_HEADER_NONE;
	if (size > length)
		return CHUNK_HEADER_SHORT;
	memcpy(&checksum, (const char *)bytes + size - WORD_BYTES, WORD_BYTES);
	if (trace_checksum(bytes, size - WORD_BYTES) != checksum)
		return CHUNK_HEADER_NONE;

	body = cursor_over(bytes, size - WORD_BYTES);
	cursor_bytes(&body, FRAME_HEADER_BYTES + WORD_BYTES);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		uint64_t number = cursor_uint(&body, fields[i].size);

		memcpy((char *)header + fields[i].offset, &number, fields[i].size);
	}
	header->reach_us = cursor_left(&body) >= sizeof(header->reach_us)
				   ? cursor_uint(&body, sizeof(header->reach_us))
				   : 0;
	*header_bytes = size;
	return validate(header, !body.failed);
}

size_t chunk_header_search(const void *bytes, size_t length)
{
	const char *start = bytes;

	for (size_t i = 1; i < length; i++) {
		if (start[i] == MAGIC[0] && could_start(start + i, length - i))
			return i;
	}
	return length;
}

bool chunk_header_resembles(const void *bytes, size_t length)
{
	return (length && has_word_at(bytes, length, 0, MAGIC)) ||
	       (length >= FRAME_HEADER_BYTES + WORD_BYTES &&
		has_word_at(bytes, length, FRAME_HEADER_BYTES, SIGNATURE));
}
