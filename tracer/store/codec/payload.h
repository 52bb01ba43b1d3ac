/* A chunk's contents while they are put together, and their compression. Zeroed is empty. */
#pragma once

#include <zstd.h>

#include "schema/base/buffer.h"

struct payload {
	struct buffer plain;
	size_t *block_ends; /* ascending offsets into `plain` */
	size_t block_count;
};

/* Makes a section of all that was appended since `plain` was START bytes long. */
void payload_end_section(struct payload *payload, size_t start);
/*
 * The same for a run of like bytes. zstd fits one entropy code to each block, so a long run gets a
 * block to itself.
 */
void payload_end_run(struct payload *payload, size_t start);

/* Appends the payload to OUT as one zstd frame. */
bool payload_compress(const struct payload *payload, ZSTD_CCtx *context, struct buffer *out,
		      struct error *err);

void payload_reset(struct payload *payload);
void payload_release(struct payload *payload);
