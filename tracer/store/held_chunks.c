#include "tracer/store/held_chunks.h"

#include <stdlib.h>
#include <string.h>

#include "schema/base/memory.h"

void held_chunks_add(struct held_chunks *held, const struct label *label, const char *stored,
		     uint64_t made_us, uint64_t lost)
{
	struct held_chunk *chunk = memory_resize(NULL, 1, sizeof(*chunk) + label->stored_bytes);

	*chunk = (struct held_chunk){ .label = *label, .made_us = made_us, .lost = lost };
	memcpy(chunk->stored, stored, label->stored_bytes);
	*(held->oldest ? &held->newest->next : &held->oldest) = chunk;
	held->newest = chunk;
	held->bytes += sizeof(*chunk) + label->stored_bytes;
}

struct held_chunk *held_chunks_take(struct held_chunks *held)
{
	struct held_chunk *chunk = held->oldest;

	if (chunk) {
		held->oldest = chunk->next;
		held->bytes -= sizeof(*chunk) + chunk->label.stored_bytes;
	}
	return chunk;
}

void held_chunks_release(struct held_chunks *held)
{
	while (held->oldest)
		free(held_chunks_take(held));
}
