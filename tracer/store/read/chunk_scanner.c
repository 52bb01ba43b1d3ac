#include "tracer/store/read/chunk_scanner.h"

#include <errno.h>

#include "schema/base/scoped.h"

/* More than any chunk, so that a trace whose first chunk is damaged is still recognised. */
#define FIRST_HEADER_WITHIN_BYTES (64u << 20)
#define SPARE_WASTE_BYTES (64u << 20)

#define REASON_NO_HEADER "no valid chunk header"
#define REASON_CHECKSUM "a chunk fails its checksum"
#define REASON_CUT "the file ends inside a chunk"
#define REASON_LIMITS "a chunk is larger than the format allows"
#define REASON_MALFORMED "a chunk is malformed, or expands beyond the format's limits"
#define REASON_UNREADABLE "a chunk cannot be read"

#define UNPACK "It is compressed or archived. If a trace is inside, unpack it first."

static const struct {
	const char *start, *remedy;
} other_formats[] = {
	{ "\x1f\x8b", UNPACK },
	{ "\xfd\x37zXZ", UNPACK },
	{ "BZh", UNPACK },
	{ "PK\x03\x04", UNPACK },
	{ "\x28\xb5\x2f\xfd", "It is plain zstd data. If a trace is inside, unpack it first." },
};

bool chunk_scanner_open(struct chunk_scanner *scanner, const char *path, bool follow,
			bool keep_descriptor, struct error *err)
{
	bool opened;

	*scanner = (struct chunk_scanner){
		.follow = follow,
		.remedy = "Use a file from `cephtrace record -o FILE`. Do not decompress it.",
	};
	opened = input_window_open(&scanner->window, path, follow, keep_descriptor, err);
	scanner->file.name = scanner->window.name;
	return opened;
}

void chunk_scanner_close(struct chunk_scanner *scanner)
{
	input_window_close(&scanner->window);
	spool_release(&scanner->spool);
}

static void note_damage(struct chunk_scanner *scanner, uint64_t offset, uint64_t bytes,
			const char *reason, int code)
{
	struct trace_damage *damage = &scanner->file.damage;

	if (!damage->places || offset < damage->first_offset) {
		damage->first_offset = offset;
		damage->first_reason = reason;
		damage->first_code = code;
	}
	if (!damage->places || offset != scanner->damage_end)
		damage->places++;
	damage->bytes += bytes;
	scanner->damage_end = offset + bytes;
}

static size_t whole_bytes(const struct chunk *chunk)
{
	return chunk->header_bytes + chunk->header.stored_bytes;
}

static bool checksum_holds(const struct chunk *chunk, const char *stored)
{
	return trace_checksum(stored, chunk->header.stored_bytes) == chunk->header.stored_checksum;
}

bool chunk_spool(struct chunk *chunk, struct error *err)
{
	return spool_append(&chunk->scanner->spool, TAKE(chunk->stored), chunk->header.stored_bytes,
			    &chunk->spool_offset, err);
}

static ssize_t read_stored(const struct chunk *chunk, struct buffer *stored)
{
	size_t length = chunk->header.stored_bytes;
	char *room;

	stored->length = 0;
	room = buffer_reserve(stored, length);
	if (chunk_scanner_is_stream(chunk->scanner))
		return spool_read_at(&chunk->scanner->spool, chunk->spool_offset, room, length);
	return input_window_read_at(&chunk->scanner->window, chunk->offset + chunk->header_bytes,
				    room, length);
}

bool chunk_fetch(const struct chunk *chunk, struct buffer *stored)
{
	ssize_t got = read_stored(chunk, stored);
	bool is_whole = got == (ssize_t)chunk->header.stored_bytes;
	int code = got < 0 ? errno : 0;

	if (is_whole && checksum_holds(chunk, stored->bytes))
		return true;
	note_damage(chunk->scanner, chunk->offset, whole_bytes(chunk),
		    is_whole ? REASON_CHECKSUM : REASON_UNREADABLE, code);
	return false;
}

bool chunk_is_intact(const struct chunk *chunk)
{
	RELEASED_BY(buffer_release) struct buffer stored = { 0 };

	return read_stored(chunk, &stored) == (ssize_t)chunk->header.stored_bytes &&
	       checksum_holds(chunk, stored.bytes);
}

void chunk_mark_corrupt(const struct chunk *chunk)
{
	note_damage(chunk->scanner, chunk->offset, whole_bytes(chunk), REASON_MALFORMED, 0);
}

static void identify_format(struct chunk_scanner *scanner)
{
	const char *bytes = input_window_data(&scanner->window);
	size_t length = input_window_bytes(&scanner->window);

	scanner->recognised |= chunk_header_resembles(bytes, length);
	for (size_t i = 0; i < ARRAY_SIZE(other_formats); i++) {
		const char *start = other_formats[i].start;

		if (length >= strlen(start) && !memcmp(bytes, start, strlen(start)))
			scanner->remedy = other_formats[i].remedy;
	}
}

/* Skips at least BYTES, and then everything up to where a header could start. */
static void skip_damage(struct chunk_scanner *scanner, size_t bytes, const char *reason)
{
	struct input_window *window = &scanner->window;

	if (!window->offset)
		identify_format(scanner);
	bytes += chunk_header_search(input_window_data(window) + bytes - 1,
				     input_window_bytes(window) - bytes + 1) -
		 1;
	note_damage(scanner, window->offset, bytes, reason, 0);
	input_window_skip(window, bytes);
}

static enum scan_result fail_not_a_trace(const struct chunk_scanner *scanner, struct error *err)
{
	if (scanner->window.offset) {
		error_set(err, "%s is not a cephtrace trace", scanner->file.name);
		error_remedy(err, "%s", scanner->remedy);
	} else {
		error_set(err, "%s is empty, not a trace", scanner->file.name);
		error_remedy(err, "For a recording that has only just begun, use replay --follow.");
	}
	return SCAN_FAILED;
}

static enum scan_result fail_newer_format(const struct chunk_scanner *scanner, unsigned version,
					  struct error *err)
{
	error_set(err, "%s is in trace format %u, and this program reads up to format %u",
		  scanner->file.name, version, TRACE_FORMAT_VERSION);
	error_remedy(err, "Upgrade cephtrace to read it.");
	return SCAN_FAILED;
}

/* The window is empty, and no more bytes can be read for now. */
static enum scan_result end_or_wait(struct chunk_scanner *scanner, struct error *err)
{
	struct input_window *window = &scanner->window;

	if (!scanner->recognised && (window->ended || (window->is_file && window->offset)))
		return fail_not_a_trace(scanner, err);
	if (!window->ended && !(scanner->follow && scanner->at_closing))
		return SCAN_WAIT;
	input_window_rest(window);
	return SCAN_END;
}

/*
 * In a file, a payload of rows is read only when the merge needs it. But if a file was cut short
 * and another was appended, the last chunk's size reaches into the other file. So the size is
 * trusted only if the next chunk of the same segment follows at that distance.
 */
static bool can_skip_payload(const struct chunk_scanner *scanner, const struct chunk *chunk)
{
	char bytes[CHUNK_HEADER_MAX_BYTES];
	struct chunk_header next;
	size_t header_bytes;
	ssize_t got;

	if (chunk_scanner_is_stream(scanner) || !chunk_header_has_rows(&chunk->header))
		return false;
	got = input_window_read_at(&scanner->window, chunk->offset + whole_bytes(chunk), bytes,
				   sizeof(bytes));
	return got > 0 &&
	       chunk_header_parse(bytes, (size_t)got, &next, &header_bytes) == CHUNK_HEADER_GOOD &&
	       next.recording == chunk->header.recording && next.segment == chunk->header.segment &&
	       next.sequence == chunk->header.sequence + 1;
}

/*
 * Good chunks may lie within the size that a bad chunk declares, so the search resumes right after
 * its header. A file of nothing but such headers would take quadratic time, so after too many
 * wasted bytes the whole declared size is skipped.
 */
static void skip_bad_chunk(struct chunk_scanner *scanner, const struct chunk *chunk)
{
	bool affordable = scanner->wasted_bytes < 2 * chunk->offset + SPARE_WASTE_BYTES;

	scanner->wasted_bytes += chunk->header.stored_bytes;
	skip_damage(scanner, affordable ? chunk->header_bytes : whole_bytes(chunk),
		    REASON_CHECKSUM);
}

/* Handles a valid header. Returns false if it only skipped damage, or else sets *RESULT. */
static bool take_chunk(struct chunk_scanner *scanner, struct chunk *chunk, enum scan_result *result,
		       struct error *err)
{
	struct input_window *window = &scanner->window;

	scanner->recognised = true;
	scanner->at_closing = chunk->header.kind == CHUNK_CLOSING;
	*result = SCAN_CHUNK;
	if (can_skip_payload(scanner, chunk)) {
		input_window_skip(window, whole_bytes(chunk));
	} else if (!input_window_fill(window, whole_bytes(chunk), err)) {
		*result = SCAN_FAILED;
	} else if (input_window_bytes(window) < whole_bytes(chunk)) {
		*result = SCAN_WAIT;
		if (window->ended)
			skip_damage(scanner, chunk->header_bytes, REASON_CUT);
		return !window->ended;
	} else if (checksum_holds(chunk, input_window_data(window) + chunk->header_bytes)) {
		chunk->stored = input_window_data(window) + chunk->header_bytes;
		input_window_skip(window, whole_bytes(chunk));
	} else {
		skip_bad_chunk(scanner, chunk);
		return false;
	}
	return true;
}

static enum scan_result scan(struct chunk_scanner *scanner, struct chunk *chunk, struct error *err)
{
	struct input_window *window = &scanner->window;
	enum scan_result result;

	for (;;) {
		if (!scanner->recognised && window->offset > FIRST_HEADER_WITHIN_BYTES)
			return fail_not_a_trace(scanner, err);
		if (!input_window_fill(window, CHUNK_HEADER_MAX_BYTES, err))
			return SCAN_FAILED;
		if (!input_window_bytes(window))
			return end_or_wait(scanner, err);
		*chunk = (struct chunk){ .scanner = scanner, .offset = window->offset };
		switch (chunk_header_parse(input_window_data(window), input_window_bytes(window),
					   &chunk->header, &chunk->header_bytes)) {
		case CHUNK_HEADER_GOOD:
			if (take_chunk(scanner, chunk, &result, err))
				return result;
			break;
		case CHUNK_HEADER_SHORT:
			if (!window->ended)
				return SCAN_WAIT;
			skip_damage(scanner, 1, REASON_CUT);
			break;
		case CHUNK_HEADER_NONE:
			skip_damage(scanner, 1, REASON_NO_HEADER);
			/* A pipe may deliver garbage for ever, so let the caller stop. */
			if (!window->is_file && !window->ended && !input_window_bytes(window))
				return SCAN_WAIT;
			break;
		case CHUNK_HEADER_BEYOND_LIMITS:
			skip_damage(scanner, chunk->header_bytes, REASON_LIMITS);
			break;
		case CHUNK_HEADER_NEWER:
			return fail_newer_format(scanner, chunk->header.version, err);
		}
	}
}

enum scan_result chunk_scanner_next(struct chunk_scanner *scanner, struct chunk *chunk,
				    struct error *err)
{
	enum scan_result result = scan(scanner, chunk, err);

	scanner->file.bytes = scanner->window.offset;
	return result;
}
