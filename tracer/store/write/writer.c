#include "tracer/store/write/writer.h"

#include <errno.h>
#include <sys/random.h>

#include "tracer/store/codec/declaration.h"
#include "tracer/store/codec/metadata_set.h"
#include "tracer/store/write/held_chunks.h"
#include "tracer/store/write/row_batch.h"

/* One old row would stretch the time range of an ordinary chunk, and so spoil seeking. */
#define LATE_AFTER_US 2000000
#define DESCRIBE_EVERY_US 60000000

/* Late rows get chunks of their own: see CHUNK_LATE_ROWS. */
enum rows_timing {
	ROWS_ON_TIME,
	ROWS_LATE,
	ROWS_TIMING_COUNT,
};

struct trace_writer {
	struct destination destination;
	struct disk_budget *budget; /* or NULL */
	uint64_t written_bytes;
	bool is_in_memory; /* it keeps its rows in `held`, and has no destination */
	struct held_chunks held;
	uint64_t held_since_us;
	uint64_t recording;
	uint32_t segment, sequence;
	uint64_t lost, lost_before_segment;
	uint64_t clock_us; /* the time of the last flush, or of the newest row since */
	uint64_t described_us;
	struct metadata_set metadata;
	struct row_batch *batches[TABLE_COUNT][ROWS_TIMING_COUNT]; /* NULL until needed */
	struct payload payload;
	ZSTD_CCtx *compressor;
	struct buffer stored, chunk;
	bool has_ended, failed;
	struct error failure;
};

static bool prepare(struct trace_writer *writer, struct error *err)
{
	writer->compressor = ZSTD_createCCtx();
	if (!writer->compressor)
		return error_errno(err, ENOMEM, "cannot start zstd");
	while (getrandom(&writer->recording, sizeof(writer->recording), 0) < 0) {
		if (errno != EINTR)
			return error_errno(err, errno, "cannot generate an id for the recording");
	}
	return true;
}

struct trace_writer *trace_writer_open(const char *path, bool force, struct error *err)
{
	SCOPED(trace_writer) writer = NEW(struct trace_writer);

	if (!destination_open(&writer->destination, path, force, err) || !prepare(writer, err))
		return NULL;
	if (isatty(writer->destination.fd)) {
		error_set(err, "a trace is binary, and %s is a terminal", writer->destination.name);
		error_remedy(err, "Name a file, or send the output to a file or a pipe.");
		return NULL;
	}
	return TAKE(writer);
}

struct trace_writer *trace_writer_open_held(struct error *err)
{
	SCOPED(trace_writer) writer = NEW(struct trace_writer);

	writer->destination.fd = -1;
	writer->is_in_memory = true;
	return prepare(writer, err) ? TAKE(writer) : NULL;
}

void trace_writer_close(struct trace_writer *writer)
{
	if (!writer)
		return;
	destination_close(&writer->destination);
	for (size_t table = 0; table < TABLE_COUNT; table++) {
		row_batch_destroy(writer->batches[table][ROWS_ON_TIME]);
		row_batch_destroy(writer->batches[table][ROWS_LATE]);
	}
	held_chunks_release(&writer->held);
	metadata_set_release(&writer->metadata);
	payload_release(&writer->payload);
	ZSTD_freeCCtx(writer->compressor);
	buffer_release(&writer->stored);
	buffer_release(&writer->chunk);
	free(writer);
}

const struct destination *trace_writer_destination(const struct trace_writer *writer)
{
	return &writer->destination;
}

void trace_writer_set_budget(struct trace_writer *writer, struct disk_budget *budget)
{
	writer->budget = budget;
}

void trace_writer_set_metadata(struct trace_writer *writer, const struct metadata *metadata)
{
	metadata_set_put(&writer->metadata, metadata);
}

void trace_writer_set_lost(struct trace_writer *writer, uint64_t lost)
{
	writer->lost = max_u64(writer->lost, lost);
}

static bool add_header_and_write(struct trace_writer *writer, struct chunk_header *header,
				 const char *stored, struct error *err)
{
	header->version = TRACE_FORMAT_VERSION;
	header->recording = writer->recording;
	header->segment = writer->segment;
	header->sequence = writer->sequence++;
	header->lost = writer->lost - writer->lost_before_segment;
	if (writer->is_in_memory) {
		writer->held_since_us = writer->held_since_us ?: writer->clock_us;
		if (chunk_header_has_rows(header))
			held_chunks_add(&writer->held, header, stored);
		return true;
	}
	writer->chunk.length = 0;
	chunk_header_append(&writer->chunk, header);
	buffer_append(&writer->chunk, stored, header->stored_bytes);
	if (!destination_begin(&writer->destination, err) ||
	    (writer->budget && !disk_budget_spend(writer->budget, writer->chunk.length, err)))
		return false;
	writer->written_bytes += writer->chunk.length;
	return destination_write(&writer->destination, writer->chunk.bytes, writer->chunk.length,
				 err);
}

static bool compress_and_write(struct trace_writer *writer, struct chunk_header *header,
			       struct error *err)
{
	writer->stored.length = 0;
	if (!payload_compress(&writer->payload, writer->compressor, &writer->stored, err))
		return false;
	header->stored_bytes = (uint32_t)writer->stored.length;
	header->plain_bytes = (uint32_t)writer->payload.plain.length;
	header->stored_checksum = trace_checksum(writer->stored.bytes, writer->stored.length);
	return add_header_and_write(writer, header, writer->stored.bytes, err);
}

/* After a failure nothing is written. A closing chunk would make the file look complete. */
static void write_chunk(struct trace_writer *writer, struct chunk_header *header)
{
	writer->failed = writer->failed || !compress_and_write(writer, header, &writer->failure);
	payload_reset(&writer->payload);
}

static void write_without_rows(struct trace_writer *writer, enum chunk_kind kind)
{
	bool whole = kind == CHUNK_DESCRIPTION || kind == CHUNK_CLOSING;
	struct chunk_header header = {
		.kind = kind,
		.first_us = writer->clock_us,
		.last_us = writer->clock_us,
	};

	if (whole) {
		declaration_append_all(&writer->payload.plain);
		writer->described_us = writer->clock_us;
	}
	if (kind != CHUNK_HEARTBEAT)
		metadata_set_append(&writer->metadata, whole, &writer->payload.plain);
	write_chunk(writer, &header);
}

static void write_batch(struct trace_writer *writer, enum table_id table, enum rows_timing timing)
{
	struct row_batch *batch = writer->batches[table][timing];
	struct chunk_header header = { .kind = timing == ROWS_LATE ? CHUNK_LATE_ROWS : CHUNK_ROWS };

	if (!batch || row_batch_is_empty(batch))
		return;
	if (!writer->sequence)
		write_without_rows(writer, CHUNK_DESCRIPTION);
	row_batch_drain(batch, &writer->payload, &header);
	write_chunk(writer, &header);
}

static void write_batches(struct trace_writer *writer)
{
	for (enum table_id table = 0; table < TABLE_COUNT; table++) {
		write_batch(writer, table, ROWS_LATE);
		write_batch(writer, table, ROWS_ON_TIME);
	}
}

static void write_held(struct trace_writer *writer, struct trace_writer *holder)
{
	write_batches(holder);
	writer->segment = holder->segment;
	writer->lost_before_segment = holder->lost_before_segment;
	writer->clock_us = holder->held_since_us;
	write_without_rows(writer, CHUNK_DESCRIPTION);
	while (holder->held.oldest && !writer->failed) {
		SCOPED_FREE struct held_chunk *chunk = held_chunks_take(&holder->held);

		writer->failed = chunk_header_has_rows(&chunk->header) &&
				 !add_header_and_write(writer, &chunk->header, chunk->stored,
						       &writer->failure);
	}
}

void trace_writer_continue(struct trace_writer *writer, struct trace_writer *previous)
{
	writer->recording = previous->recording;
	writer->segment = previous->segment + 1;
	writer->lost = writer->lost_before_segment = previous->lost;
	metadata_set_copy(&writer->metadata, &previous->metadata);
	if (previous->is_in_memory)
		write_held(writer, previous);
}

bool trace_writer_forget(struct trace_writer *writer, uint64_t now_us, uint64_t keep_us,
			 size_t max_bytes)
{
	uint64_t since_us = now_us - min_u64(now_us, keep_us);
	const struct held_chunk *mark;
	bool fits = true;

	while ((mark = held_chunks_first_mark(&writer->held)) &&
	       (mark->header.last_us <= since_us || writer->held.bytes > max_bytes)) {
		fits &= mark->header.last_us <= since_us;
		writer->held_since_us = mark->header.last_us;
		writer->lost_before_segment = mark->lost;
		held_chunks_drop_to_mark(&writer->held);
	}
	return fits;
}

uint64_t trace_writer_held_since_us(const struct trace_writer *writer)
{
	return writer->held_since_us;
}

size_t trace_writer_largest_held_bytes(const struct trace_writer *writer)
{
	return held_chunks_largest_bytes(&writer->held);
}

uint64_t trace_writer_bytes(const struct trace_writer *writer)
{
	return writer->is_in_memory ? writer->held.bytes : writer->written_bytes;
}

static bool check_failure(const struct trace_writer *writer, struct error *err)
{
	if (writer->failed)
		*err = writer->failure;
	return !writer->failed;
}

bool trace_writer_add(struct trace_writer *writer, const struct row *row, struct error *err)
{
	uint64_t time_us = row_time_us(row);
	struct row_batch **batch;
	enum rows_timing timing = ROWS_ON_TIME;

	writer->clock_us = max_u64(writer->clock_us, time_us);
	if (value_present(&row->values[COLUMN_SERIAL]) ||
	    writer->clock_us - time_us > LATE_AFTER_US)
		timing = ROWS_LATE;
	batch = &writer->batches[row->table][timing];
	if (!*batch)
		*batch = row_batch_create(row->table);
	if (!row_batch_can_take(*batch, row))
		write_batch(writer, row->table, timing);
	row_batch_add(*batch, row);
	return check_failure(writer, err);
}

bool trace_writer_flush(struct trace_writer *writer, uint64_t now_us, struct error *err)
{
	uint32_t sequence = writer->sequence;

	writer->clock_us = now_us;
	/* If the clock was set back, this wraps, and only writes one extra description chunk. */
	if (!sequence || now_us - writer->described_us >= DESCRIBE_EVERY_US)
		write_without_rows(writer, CHUNK_DESCRIPTION);
	else if (writer->metadata.changed)
		write_without_rows(writer, CHUNK_METADATA);
	write_batches(writer);
	if (writer->sequence == sequence)
		write_without_rows(writer, CHUNK_HEARTBEAT);
	if (writer->is_in_memory)
		held_chunks_mark(&writer->held, now_us, writer->lost);
	return check_failure(writer, err);
}

bool trace_writer_end(struct trace_writer *writer, uint64_t now_us, struct error *err)
{
	if (!writer->has_ended) {
		writer->clock_us = now_us;
		if (!writer->sequence)
			write_without_rows(writer, CHUNK_DESCRIPTION);
		write_batches(writer);
		write_without_rows(writer, CHUNK_CLOSING);
	}
	writer->has_ended = true;
	return check_failure(writer, err);
}

bool trace_writer_finish(struct trace_writer *writer, uint64_t now_us, struct error *err)
{
	return trace_writer_end(writer, now_us, err) &&
	       destination_finish(&writer->destination, err);
}
