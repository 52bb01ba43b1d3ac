#include "tracer/store/codec/chunk_header.h"

#include "schema/base/cursor.h"

#define MAGIC "\x5c\x2a\x4d\x18" /* one of zstd's skippable frames */
#define SIGNATURE "CTRC"
#define WORD_BYTES 4
#define FRAME_HEADER_BYTES 8 /* the magic, and the size of the rest */
#define SMALLEST_BYTES 18    /* what every version has: up to its number, and the checksum */

#define FNV_START 0x811c9dc5u
#define FNV_PRIME 0x01000193u
#define FNV_PRIME_INVERSE 0x359c449bu

#define FIELD(name)                                                                           \
	{                                                                                     \
		offsetof(struct chunk_header, name), sizeof(((struct chunk_header *)0)->name) \
	}

/* In file order, after the signature. `reach_us` follows, but not in every label. */
static const struct {
	size_t offset, size;
} fields[] = {
	FIELD(version),		FIELD(kind),	     FIELD(recording),	 FIELD(part),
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

/* Each step waits for the one before, but can be undone. So two halves can meet in the middle. */
bool trace_checksum_is(const void *bytes, size_t length, uint32_t checksum)
{
	const uint8_t *front = bytes, *back = front + length;
	uint32_t sum = FNV_START;

#pragma GCC unroll 8
	for (size_t i = 0; i < length / 2; i++) {
		sum = (sum ^ *front++) * FNV_PRIME;
		checksum = checksum * FNV_PRIME_INVERSE ^ *--back;
	}
	return checksum == (length % 2 ? (sum ^ *front) * FNV_PRIME : sum);
}

void chunk_header_append(struct buffer *out, const struct chunk_header *label)
{
	uint32_t size = LABEL_BYTES - FRAME_HEADER_BYTES, checksum;
	size_t start = out->length;

	buffer_append(out, MAGIC, WORD_BYTES);
	buffer_append(out, &size, sizeof(size));
	buffer_append(out, SIGNATURE, WORD_BYTES);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		buffer_append(out, (const char *)label + fields[i].offset, fields[i].size);
	buffer_append(out, &label->reach_us, sizeof(label->reach_us));
	checksum = trace_checksum(out->bytes + start, out->length - start);
	buffer_append(out, &checksum, sizeof(checksum));
}

/* Whether WORD is at OFFSET, as far as there are bytes. */
static bool agrees(const char *bytes, size_t length, size_t offset, const char *word)
{
	return length <= offset ||
	       !memcmp(bytes + offset, word, min_u64(length - offset, WORD_BYTES));
}

static bool could_start(const char *bytes, size_t length)
{
	return agrees(bytes, length, 0, MAGIC) &&
	       agrees(bytes, length, FRAME_HEADER_BYTES, SIGNATURE);
}

static enum chunk_header_result judge(const struct chunk_header *label, bool whole)
{
	if (label->version > TRACE_FORMAT_VERSION)
		return LABEL_NEWER;
	if (!whole || !label->version || label->first_us > label->last_us)
		return LABEL_NONE;
	if (label->stored_bytes > CHUNK_MAX_STORED_BYTES ||
	    label->plain_bytes > CHUNK_MAX_PLAIN_BYTES || label->rows > CHUNK_MAX_ROWS)
		return LABEL_BEYOND_LIMITS;
	return LABEL_GOOD;
}

enum chunk_header_result chunk_header_parse(const void *bytes, size_t length,
					    struct chunk_header *label, size_t *label_bytes)
{
	struct cursor cursor = cursor_over(bytes, length), body;
	uint32_t checksum;
	uint64_t size;

	if (!could_start(bytes, length))
		return LABEL_NONE;
	cursor_bytes(&cursor, WORD_BYTES);
	size = FRAME_HEADER_BYTES + cursor_uint(&cursor, WORD_BYTES);
	if (cursor.failed)
		return LABEL_SHORT;
	if (size < SMALLEST_BYTES || size > LABEL_MAX_BYTES)
		return LABEL_NONE;
	if (size > length)
		return LABEL_SHORT;
	memcpy(&checksum, (const char *)bytes + size - WORD_BYTES, WORD_BYTES);
	if (!trace_checksum_is(bytes, size - WORD_BYTES, checksum))
		return LABEL_NONE;

	body = cursor_over(bytes, size - WORD_BYTES);
	cursor_bytes(&body, FRAME_HEADER_BYTES + WORD_BYTES);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		uint64_t number = cursor_uint(&body, fields[i].size);

		memcpy((char *)label + fields[i].offset, &number, fields[i].size);
	}
	label->reach_us = cursor_left(&body) >= sizeof(label->reach_us)
				  ? cursor_uint(&body, sizeof(label->reach_us))
				  : 0;
	*label_bytes = size;
	return judge(label, !body.failed);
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
	return (length && agrees(bytes, length, 0, MAGIC)) ||
	       (length >= FRAME_HEADER_BYTES + WORD_BYTES &&
		agrees(bytes, length, FRAME_HEADER_BYTES, SIGNATURE));
}
