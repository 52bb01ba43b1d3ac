/* The checksum of chunks and of their headers. */
#include "schema/base/hash_map.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "tests/unit/assert_text.h"
#include "tracer/store/codec/chunk_header.h"

static uint8_t *draw_bytes(size_t length)
{
	uint8_t *bytes = memory_alloc(length, 1);

	for (size_t i = 0; i < length; i++)
		bytes[i] = (uint8_t)hash_key_mix((struct hash_key){ length, i, 1 });
	return bytes;
}

static void a_checksum_holds_until_any_byte_changes(void **state)
{
	(void)state;
	assert_int_equal(trace_checksum("", 0), 0x811c9dc5);
	assert_int_equal(trace_checksum("foobar", 6), 0xbf9cf968); /* FNV's published example */
	for (size_t length = 1; length < 20; length++) {
		SCOPED_FREE uint8_t *bytes = draw_bytes(length);
		uint32_t checksum = trace_checksum(bytes, length);

		for (size_t bit = 0; bit < 8 * length; bit++) {
			bytes[bit / 8] ^= 1 << bit % 8;
			assert_int_not_equal(trace_checksum(bytes, length), checksum);
			bytes[bit / 8] ^= 1 << bit % 8;
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_checksum_holds_until_any_byte_changes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
