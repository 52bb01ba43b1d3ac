#include "tracer/store/write/held_chunks.h"

#include <stdlib.h>
#include <string.h>

#include "schema/base/memory.h"

void held_chunks_add(struct held_chunks *held, const struct chunk_header *header,
		     const char *stored)
{
	struct held_chunk *chunk = memory_resize(NULL, 1, sizeof(*chunk) + header->stored_bytes);

	*chunk = (struct held_chunk){ .header = *header };
	memcpy(chunk->stored, stored, header->stored_bytes);
	*(held->oldest ? &held->newest->next : &held->oldest) = chunk;
	held->newest = chunk;
	held->bytes += sizeof(*chunk) + header->stored_bytes;
}

void held_chunks_mark(struct held_chunks *held, uint64_t time_us, uint64_t lost)
{
	held_chunks_add(held, &(struct chunk_header){ .kind = CHUNK_HEARTBEAT, .last_us = time_us },
			"");
	held->newest->lost = lost;
}

const struct held_chunk *held_chunks_first_mark(const struct held_chunks *held)
{
	const struct held_chunk *chunk = held->oldest;

	while (chunk && chunk_header_has_rows(&chunk->header))
		chunk = chunk->next;
	return chunk;
}

void held_chunks_drop_to_mark(struct held_chunks *held)
{
	while (held->oldest && chunk_header_has_rows(&held->oldest->header))
		free(held_chunks_take(held));
	free(held_chunks_take(held));
}

struct held_chunk *held_chunks_take(struct held_chunks *held)
{
	struct held_chunk *chunk = held->oldest;

	if (chunk) {
		held->oldest = chunk->next;
		held->bytes -= sizeof(*chunk) + chunk->header.stored_bytes;
	}
	return chunk;
}

size_t held_chunks_largest_bytes(const struct held_chunks *held)
{
	size_t largest = 0;

	for (const struct held_chunk *chunk = held->oldest; chunk; chunk = chunk->next)
		largest = max_u64(largest, sizeof(*chunk) + chunk->header.stored_bytes);
	return largest;
}

void held_chunks_release(struct held_chunks *held)
{
	while (held->oldest)
		free(held_chunks_take(held));
}
