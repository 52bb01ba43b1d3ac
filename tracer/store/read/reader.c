#include "tracer/store/read/reader.h"

#include <poll.h>

#include "schema/base/memory.h"
#include "tracer/store/read/merge.h"

/* The first files stay open, so they survive a rotation that renames or removes them. */
#define KEPT_DESCRIPTORS 32
#define WAIT_MS 100

struct trace_reader {
	struct trace_read_options options;
	struct time_range range;
	struct chunk_scanner *scanners;
	struct trace_summary summary; /* its file_count is the length of `scanners` too */
	struct chunk_index *index;
	struct merge *merge;
	bool has_range, has_begun, merged;
	struct chunk_scanner **streams; /* those that have not ended */
	size_t stream_count, next_stream;
	struct chunk chunk;	/* the latest chunk of a stream */
	bool is_chunk_waiting;	/* `chunk` is yet to be taken */
	struct row_chunk *rows; /* of `chunk`, or NULL */
	struct row renumbered;
};

static bool scan_file(struct trace_reader *reader, struct chunk_scanner *scanner, struct error *err)
{
	enum scan_result result;
	struct chunk chunk;

	while ((result = chunk_scanner_next(scanner, &chunk, err)) == SCAN_CHUNK) {
		chunk_index_enter(reader->index, &chunk);
		if (!chunk_header_has_rows(&chunk.header))
			merge_note_time(reader->merge, &chunk);
		else if (!merge_add(reader->merge, &chunk, err))
			return false;
	}
	return result == SCAN_END;
}

bool trace_reader_add(struct trace_reader *reader, const char *path, struct error *err)
{
	size_t index = reader->summary.file_count;
	struct chunk_scanner *scanner = &reader->scanners[index];

	*APPEND(reader->summary.files, reader->summary.file_count) = &scanner->file;
	if (!chunk_scanner_open(scanner, path, reader->options.follow, index < KEPT_DESCRIPTORS,
				err))
		return false;
	if (!chunk_scanner_is_stream(scanner))
		return scan_file(reader, scanner, err);
	/* Two readers of one pipe would each get half of it. */
	for (size_t i = 0; i < reader->stream_count; i++) {
		const struct input_window *other = &reader->streams[i]->window;

		if (other->device == scanner->window.device &&
		    other->inode == scanner->window.inode)
			return true;
	}
	*APPEND(reader->streams, reader->stream_count) = scanner;
	return true;
}

/* Forgets all that has been read. */
static bool start_over(struct trace_reader *reader, struct error *err)
{
	merge_destroy(TAKE(reader->merge));
	chunk_index_destroy(TAKE(reader->index));
	reader->merged = false;
	reader->has_range = reader->options.since_us || reader->options.until_us;
	reader->range =
		(struct time_range){ reader->options.since_us, reader->options.until_us - 1 };
	reader->index = chunk_index_create(err);
	if (reader->index)
		reader->merge = merge_create(reader->index, reader->range);
	return reader->index;
}

struct trace_reader *trace_reader_create(size_t count, const struct trace_read_options *options,
					 struct error *err)
{
	SCOPED(trace_reader) reader = NEW(struct trace_reader);

	reader->options = *options;
	reader->scanners = memory_alloc(count, sizeof(*reader->scanners));
	return start_over(reader, err) ? TAKE(reader) : NULL;
}

struct trace_reader *trace_reader_open(const char *const *paths, size_t count,
				       const struct trace_read_options *options, struct error *err)
{
	SCOPED(trace_reader) reader = trace_reader_create(count, options, err);

	for (size_t i = 0; reader && i < count; i++) {
		if (!trace_reader_add(reader, paths[i], err))
			return NULL;
	}
	return TAKE(reader);
}

void trace_reader_close(struct trace_reader *reader)
{
	if (!reader)
		return;
	row_chunk_unref(reader->rows);
	merge_destroy(reader->merge);
	chunk_index_destroy(reader->index);
	/* A scanner has no name and no descriptor if memory ran out while it was opened. */
	for (size_t i = 0; i < reader->summary.file_count && reader->scanners[i].window.name; i++)
		chunk_scanner_close(&reader->scanners[i]);
	free((void *)reader->summary.files);
	free(reader->scanners);
	free(reader->streams);
	free(reader);
}

static bool scan_file_again(struct trace_reader *reader, struct chunk_scanner *scanner,
			    struct error *err)
{
	struct input_window *window = &scanner->window;

	*scanner = (struct chunk_scanner){ .window = *window,
					   .file.name = window->name,
					   .remedy = scanner->remedy };
	window->offset = 0;
	window->ended = false;
	/* The previous scan freed the window's buffer. */
	buffer_reserve(&window->buffer, 1);
	return scan_file(reader, scanner, err);
}

bool trace_reader_seek(struct trace_reader *reader, uint64_t since_us, uint64_t until_us,
		       struct error *err)
{
	for (size_t i = 0; reader->has_begun && i < reader->summary.file_count; i++) {
		if (chunk_scanner_is_stream(&reader->scanners[i]))
			return error_set(err,
					 "cannot seek in %s once reading has begun, as it is %s",
					 reader->scanners[i].file.name,
					 reader->options.follow ? "followed" : "a pipe");
	}
	reader->options.since_us = since_us;
	reader->options.until_us = until_us;
	if (!start_over(reader, err))
		return false;
	for (size_t i = 0; i < reader->summary.file_count; i++) {
		struct chunk_scanner *scanner = &reader->scanners[i];

		if (!chunk_scanner_is_stream(scanner) && !scan_file_again(reader, scanner, err))
			return false;
	}
	return true;
}

static bool take_stream_chunk(struct trace_reader *reader, struct error *err)
{
	const struct chunk_header *header = &reader->chunk.header;

	reader->is_chunk_waiting = false;
	chunk_index_enter(reader->index, &reader->chunk);
	if (!chunk_header_has_rows(header))
		return true;
	if (reader->options.each_op_once && header->kind == CHUNK_LATE_ROWS)
		return merge_add(reader->merge, &reader->chunk, err);
	if (chunk_header_meets(header, reader->range))
		reader->rows =
			chunk_index_open_rows(reader->index, &reader->chunk, false, ALL_COLUMNS);
	else
		chunk_index_mark_read(reader->index, &reader->chunk);
	return true;
}

/* poll() always reports a regular file as ready, so followed files rely on the timeout. */
static void wait_for_streams(const struct trace_reader *reader)
{
	SCOPED_FREE struct pollfd *pipes = memory_alloc(reader->stream_count, sizeof(*pipes));
	size_t count = 0;

	for (size_t i = 0; i < reader->stream_count; i++) {
		const struct input_window *window = &reader->streams[i]->window;

		if (!window->is_file)
			pipes[count++] = (struct pollfd){ .fd = window->fd, .events = POLLIN };
	}
	poll(pipes, count, WAIT_MS);
}

/*
 * Receives one chunk, or else waits a little. Pipes take turns. A file is read for as long as it
 * has chunks, so that rotated files come in the order given.
 */
static bool poll_streams(struct trace_reader *reader, struct error *err)
{
	for (size_t tried = 0; tried < reader->stream_count; tried++, reader->next_stream++) {
		size_t index = reader->next_stream %= reader->stream_count;
		struct chunk_scanner **stream = &reader->streams[index];

		switch (chunk_scanner_next(*stream, &reader->chunk, err)) {
		case SCAN_CHUNK:
			if (!(*stream)->window.is_file)
				reader->next_stream++;
			reader->is_chunk_waiting = true;
			return true;
		case SCAN_END:
			memmove(stream, stream + 1,
				(--reader->stream_count - index) * sizeof(*stream));
			return true;
		case SCAN_FAILED:
			return false;
		case SCAN_WAIT:
			break;
		}
	}
	wait_for_streams(reader);
	return true;
}

bool trace_reader_peek_stream(struct trace_reader *reader, uint64_t *time_us, struct error *err)
{
	while (reader->stream_count && !reader->is_chunk_waiting) {
		if (!poll_streams(reader, err))
			return false;
	}
	*time_us = reader->is_chunk_waiting ? reader->chunk.header.first_us : 0;
	return true;
}

static enum read_result next_streamed(struct trace_reader *reader, const struct row **row,
				      struct error *err)
{
	if (!reader->rows && !reader->is_chunk_waiting && !poll_streams(reader, err))
		return READ_FAILED;
	if (reader->is_chunk_waiting && !take_stream_chunk(reader, err))
		return READ_FAILED;
	if (!reader->rows)
		return READ_PAUSE;
	*row = row_chunk_next(reader->rows);
	if (*row)
		return READ_ROW;
	if (row_chunk_failed(reader->rows))
		chunk_mark_corrupt(&reader->chunk);
	row_chunk_unref(TAKE(reader->rows));
	return READ_PAUSE;
}

static enum read_result next_unfiltered(struct trace_reader *reader, const struct row **row,
					const struct chunk **chunk, struct error *err)
{
	bool streaming = reader->stream_count || reader->rows;

	if (!reader->merged && !(streaming && reader->options.each_op_once)) {
		if (!merge_next(reader->merge, row, chunk, err))
			return READ_FAILED;
		reader->merged = !*row;
		return *row ? READ_ROW : READ_PAUSE;
	}
	*chunk = &reader->chunk;
	return streaming ? next_streamed(reader, row, err) : READ_END;
}

static bool is_in_range(const struct trace_reader *reader, const struct row *row,
			const struct chunk *chunk)
{
	if (time_range_meets(reader->range, row_time_us(row), row_last_us(row)))
		return true;
	if (!row_is_ongoing(row) || row_time_us(row) > reader->range.last_us)
		return false;
	/* A stream's end is unknown. If an op lasts into the range, a later row will say so. */
	if (chunk == &reader->chunk)
		return row->table == TABLE_EVENT;
	return chunk_index_segment_last_us(reader->index, chunk) >= reader->range.first_us;
}

enum read_result trace_reader_next(struct trace_reader *reader, const struct row **row,
				   struct error *err)
{
	const struct chunk *chunk;

	if (!reader->has_begun && reader->stream_count && !reader->options.each_op_once)
		merge_decode_serials(reader->merge);
	reader->has_begun = true;
	do {
		enum read_result result = next_unfiltered(reader, row, &chunk, err);

		if (result != READ_ROW)
			return result;
	} while (reader->has_range && !is_in_range(reader, *row, chunk));
	/* A recording's id is random, so adding it keeps two recordings' serials apart. */
	if (value_present(&(*row)->values[COLUMN_SERIAL])) {
		reader->renumbered = **row;
		reader->renumbered.values[COLUMN_SERIAL].u += chunk->header.recording;
		*row = &reader->renumbered;
	}
	return READ_ROW;
}

struct row_chunk *trace_reader_row_chunk(const struct trace_reader *reader)
{
	return reader->rows ?: merge_current_rows(reader->merge);
}

int trace_reader_progress(const struct trace_reader *reader)
{
	return reader->stream_count || reader->rows ? -1 : merge_progress(reader->merge);
}

enum awaited trace_reader_awaits(const struct trace_reader *reader)
{
	for (size_t i = 0; i < reader->stream_count; i++) {
		if (!reader->streams[i]->window.is_file)
			return AWAITS_PIPE;
	}
	return reader->stream_count ? AWAITS_FILE : AWAITS_NOTHING;
}

void trace_reader_end_streams(struct trace_reader *reader)
{
	reader->stream_count = 0;
}

const struct trace_summary *trace_reader_summary(struct trace_reader *reader)
{
	chunk_index_summarise(reader->index, &reader->summary);
	return &reader->summary;
}
