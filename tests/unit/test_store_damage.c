/* Damage costs the chunks that it touches and no others, invents nothing, and is always noticed. */
#include "tests/unit/memory_trace.h"
#include "tests/unit/random_rows.h"
#include "tracer/store/codec/metadata_set.h"
#include "tracer/store/read/row_chunk.h"
#include "tracer/store/write/row_batch.h"

#define ROW_COUNT 8
#define ROWS_PER_CHUNK 2

/* A trace, and where in it each row's chunk lies. */
struct sample {
	struct dice dice;
	struct buffer bytes;
	struct row rows[ROW_COUNT];
	size_t starts[ROW_COUNT], ends[ROW_COUNT];
};

static const struct metadata_item items[] = {
	{ "host", TYPE_TEXT, { .text = "alpha", .length = 5, .state = VALUE_KNOWN } },
	{ "pid", TYPE_UINT, { .u = 7, .state = VALUE_KNOWN } },
};
static const struct metadata fact = { "targets", "7", items, ARRAY_SIZE(items) };

static struct row random_op(struct dice *dice, uint64_t time_us)
{
	struct row row;

	do
		row = random_row(dice, time_us);
	while (row.table != TABLE_CLIENT_OP);
	return row;
}

/* The third chunk of rows is a late one, and there are facts and heartbeats between. */
static void sample_make(struct sample *sample, uint64_t start_us)
{
	RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
	struct trace_writer *writer = writer_to(&file);

	*sample = (struct sample){ .dice.style = start_us };
	flush_at(writer, start_us);
	for (size_t first = 0; first < ROW_COUNT; first += ROWS_PER_CHUNK) {
		size_t start = (size_t)lseek(file.fd, 0, SEEK_CUR);
		uint64_t next_us = start_us + (first == ROWS_PER_CHUNK ? 9000000 : 0);

		for (size_t i = first; i < first + ROWS_PER_CHUNK; i++) {
			sample->rows[i] = random_op(&sample->dice, start_us + i);
			write_row(writer, &sample->rows[i]);
		}
		flush_at(writer, next_us);
		for (size_t i = first; i < first + ROWS_PER_CHUNK; i++) {
			sample->starts[i] = start;
			sample->ends[i] = (size_t)lseek(file.fd, 0, SEEK_CUR);
		}
		trace_writer_set_metadata(writer, &fact);
		if (first <= ROWS_PER_CHUNK)
			flush_at(writer, next_us);
	}
	finish_at(writer, start_us);
	sample->bytes = memory_file_contents(&file);
}

static void sample_release(struct sample *sample)
{
	buffer_release(&sample->bytes);
	arena_release(&sample->dice.arena);
}

/* Expects the rows whose chunks have no byte from DAMAGE_START up to DAMAGE_END. */
static void expect_rows(struct trace_reader *reader, const struct sample *sample,
			size_t damage_start, size_t damage_end)
{
	for (size_t i = 0; i < ROW_COUNT; i++) {
		const struct row *row;

		if (sample->starts[i] < damage_end && sample->ends[i] > damage_start)
			continue;
		row = read_row(reader);
		assert_non_null(row);
		assert_same_row(&sample->rows[i], row);
	}
}

/* BYTES are SAMPLE's with that damage, and then those of JOINED if there is one. */
static void check(const struct buffer *bytes, const struct sample *sample, size_t damage_start,
		  size_t damage_end, const struct sample *joined)
{
	for (int piped = 0; piped < 2; piped++) {
		RELEASED_BY(memory_file_close)
		struct memory_file file = (piped ? memory_pipe_create
						 : memory_file_create)(bytes->bytes, bytes->length);
		SCOPED(trace_reader)
		reader = reader_of(&file, (struct trace_read_options){ 0 });

		expect_rows(reader, sample, damage_start, damage_end);
		if (joined)
			expect_rows(reader, joined, 0, 0);
		assert_null(read_row(reader));
		assert_int_equal(read_completely(reader), damage_start == damage_end);
	}
}

static void any_byte_changed(void **state)
{
	static const uint8_t changes[] = { 0x01, 0x10, 0xff };
	RELEASED_BY(sample_release) struct sample sample;

	(void)state;
	sample_make(&sample, EXAMPLE_TIME_US);
	check(&sample.bytes, &sample, 0, 0, NULL);
	for (size_t i = 0; i < sample.bytes.length; i++) {
		uint8_t *byte = (uint8_t *)sample.bytes.bytes + i;

		for (size_t change = 0; change < ARRAY_SIZE(changes); change++) {
			*byte ^= changes[change];
			check(&sample.bytes, &sample, i, i + 1, NULL);
			*byte ^= changes[change];
		}
	}
}

static void cut_at_any_byte(void **state)
{
	RELEASED_BY(sample_release) struct sample sample;
	RELEASED_BY(sample_release) struct sample joined;
	RELEASED_BY(buffer_release) struct buffer bytes = { 0 };

	(void)state;
	sample_make(&sample, EXAMPLE_TIME_US);
	sample_make(&joined, EXAMPLE_TIME_US + 100);
	for (size_t length = 1; length < sample.bytes.length; length++) {
		bytes.length = 0;
		buffer_append(&bytes, sample.bytes.bytes, length);
		check(&bytes, &sample, length, SIZE_MAX, NULL);
		/* The joined file would make good a cut that took only bytes like its first. */
		if (sample.bytes.bytes[length] == joined.bytes.bytes[0])
			continue;
		buffer_append(&bytes, joined.bytes.bytes, joined.bytes.length);
		check(&bytes, &sample, length, SIZE_MAX, &joined);
	}
}

static void any_start_missing(void **state)
{
	RELEASED_BY(sample_release) struct sample sample;

	(void)state;
	sample_make(&sample, EXAMPLE_TIME_US);
	for (size_t start = 1; start <= sample.ends[ROW_COUNT - 1]; start++) {
		struct buffer rest = { sample.bytes.bytes + start, sample.bytes.length - start, 0 };

		check(&rest, &sample, 0, start, NULL);
	}
}

/* A copy with a few bytes changed, in exactly its own memory, so that ASan sees any overrun. */
static struct buffer mangle(struct dice *dice, const struct buffer *bytes)
{
	size_t length = dice_roll(dice, 8) ? bytes->length : 1 + dice_roll(dice, bytes->length);
	struct buffer copy = { memcpy(memory_alloc(length, 1), bytes->bytes, length), length,
			       length };

	for (uint64_t left = 1 + dice_roll(dice, 3); left; left--)
		copy.bytes[dice_roll(dice, length)] =
			(char)dice_roll(dice, dice_roll(dice, 2) ? 5 : 256);
	return copy;
}

/* Checksums do not stop a file that was made to be wrong. Cloning touches all that a row has. */
static void wrong_payloads_are_read_safely(void **state)
{
	size_t refused = 0, tried = 0;

	(void)state;
	for (uint64_t seed = 1; seed <= 40; seed++) {
		struct dice dice = { .style = seed };
		struct row_batch *batch = row_batch_create(TABLE_CLIENT_OP);
		RELEASED_BY(payload_release) struct payload payload = { 0 };
		struct chunk_header header;

		for (size_t i = 0; i < ROW_COUNT; i++) {
			struct row row = random_op(&dice, EXAMPLE_TIME_US + i);

			row_batch_add(batch, &row);
		}
		row_batch_drain(batch, &payload, &header);
		for (int round = 0; round < 500; round++, tried++) {
			struct buffer plain = mangle(&dice, &payload.plain);
			SCOPED(row_chunk) chunk = row_chunk_create(&header, &plain, ALL_COLUMNS);

			for (const struct row *row; (row = row_chunk_next(chunk));) {
				assert_in_range(row_time_us(row), header.first_us, header.last_us);
				free(row_clone(row));
			}
			refused += row_chunk_failed(chunk);
		}
		row_batch_destroy(batch);
		arena_release(&dice.arena);
	}
	assert_in_range(refused, tried / 10, tried - tried / 10);
}

static void wrong_facts_are_read_safely(void **state)
{
	RELEASED_BY(metadata_set_release) struct metadata_set set = { 0 };
	RELEASED_BY(buffer_release) struct buffer stored = { 0 };
	struct dice dice = { 0 };
	size_t refused = 0;

	(void)state;
	metadata_set_put(&set, &fact);
	metadata_set_append(&set, true, &stored);
	for (int round = 0; round < 5000; round++) {
		RELEASED_BY(buffer_release) struct buffer bytes = mangle(&dice, &stored);
		struct cursor cursor = cursor_over(bytes.bytes, bytes.length);

		refused += !metadata_set_take(&set, &cursor);
	}
	assert_in_range(refused, 500, 4500);
	assert_non_null(metadata_set_list(&set, &dice.arena)[set.count - 1].kind);
	arena_release(&dice.arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_byte_changed),
		cmocka_unit_test(cut_at_any_byte),
		cmocka_unit_test(any_start_missing),
		cmocka_unit_test(wrong_payloads_are_read_safely),
		cmocka_unit_test(wrong_facts_are_read_safely),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
