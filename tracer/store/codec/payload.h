/* A chunk's contents before compression. A zeroed struct is empty. */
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
 * The same, for bytes of one kind, such as one series. zstd fits one entropy code to each block, so
 * a long run gets its own block.
 */
void payload_end_run(struct payload *payload, size_t start);

/* Appends the payload to OUT as one zstd frame. */
bool payload_compress(const struct payload *payload, ZSTD_CCtx *context, struct buffer *out,
		      struct error *err);

void payload_reset(struct payload *payload);
void payload_release(struct payload *payload);
