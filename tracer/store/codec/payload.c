#include "tracer/store/codec/payload.h"

#include <stdlib.h>

#include "schema/base/memory.h"
#include "tracer/store/codec/wire.h"

#define COMPRESSION_LEVEL 3
#define MIN_MATCH_BYTES 6  /* shorter matches cost time and save nothing */
#define LONG_RUN_BYTES 512 /* for a shorter run, a zstd block costs more than it saves */
#define BLOCK_HEADER_BYTES 3

void payload_end_section(struct payload *payload, size_t start)
{
	struct buffer *plain = &payload->plain;
	size_t length = plain->length - start;
	char prefix[VARINT_MAX_BYTES];
	size_t prefix_bytes = (size_t)(varint_put(prefix, length) - prefix);

	buffer_reserve(plain, prefix_bytes);
	memmove(plain->bytes + start + prefix_bytes, plain->bytes + start, length);
	memcpy(plain->bytes + start, prefix, prefix_bytes);
	plain->length += prefix_bytes;
	for (size_t i = payload->block_count; i && payload->block_ends[i - 1] > start; i--)
		payload->block_ends[i - 1] += prefix_bytes;
}

void payload_end_run(struct payload *payload, size_t start)
{
	payload_end_section(payload, start);
	if (payload->plain.length - start < LONG_RUN_BYTES)
		return;
	*APPEND(payload->block_ends, payload->block_count) = start;
	*APPEND(payload->block_ends, payload->block_count) = payload->plain.length;
}

bool payload_compress(const struct payload *payload, ZSTD_CCtx *context, struct buffer *out,
		      struct error *err)
{
	const struct buffer *plain = &payload->plain;
	size_t room = ZSTD_compressBound(plain->length) + BLOCK_HEADER_BYTES * payload->block_count;
	ZSTD_outBuffer output = { buffer_reserve(out, room), room, 0 };
	ZSTD_inBuffer input = { plain->bytes, 0, 0 };

	ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, MIN_MATCH_BYTES);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	ZSTD_CCtx_setPledgedSrcSize(context, plain->length);
	for (size_t i = 0; i <= payload->block_count; i++) {
		bool last = i == payload->block_count;
		size_t unwritten;

		input.size = last ? plain->length : payload->block_ends[i];
		unwritten = ZSTD_compressStream2(context, &output, &input,
						 last ? ZSTD_e_end : ZSTD_e_flush);
		if (unwritten)
			return error_set(err, "cannot compress a chunk: %s",
					 ZSTD_isError(unwritten)
						 ? ZSTD_getErrorName(unwritten)
						 : "the output exceeds ZSTD_compressBound");
	}
	out->length += output.pos;
	return true;
}

void payload_reset(struct payload *payload)
{
	payload->plain.length = 0;
	payload->block_count = 0;
}

void payload_release(struct payload *payload)
{
	buffer_release(&payload->plain);
	free(payload->block_ends);
	*payload = (struct payload){ 0 };
}
