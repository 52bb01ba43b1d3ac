#include "tracer/store/codec/varints.h"

#include "schema/base/fetch.h"

#define TOP_BITS 0x8080808080808080

struct batch {
	uint64_t *next, *end;
	uint64_t base;
	unsigned shift;
};

#ifdef __x86_64__
#include <immintrin.h>

#define LANES VARINTS_SLACK
#define RUN_BYTES 32

/*
 * By the top bits of LANES bytes: the shuffle that gives each varint that starts in them a lane of
 * two bytes. It numbers bytes from 1, and has 0 for none. Rows for longer varints are not used.
 */
#define PLACE(tops, at) \
	(2 * ((at)-__builtin_popcount((tops) % (1 << (at)))) + ((tops)*2 >> (at)) % 2)
#define BYTE(tops, at) [PLACE(tops, at)] = ((at) + 1)
#define NINTH_BYTE(tops) [(tops) >> 7 ? PLACE(tops, 8) : 15] = (((tops) >> 7) * 9)
#define SHUFFLE(t)                                                                      \
	{                                                                               \
		BYTE(t, 0), BYTE(t, 1), BYTE(t, 2), BYTE(t, 3), BYTE(t, 4), BYTE(t, 5), \
			BYTE(t, 6), BYTE(t, 7), NINTH_BYTE(t)                           \
	}
#define ONE(t) SHUFFLE((t) & ~((t)*2))
#define X4(t) ONE(4 * (t)), ONE(4 * (t) + 1), ONE(4 * (t) + 2), ONE(4 * (t) + 3)
#define X16(t) X4(4 * (t)), X4(4 * (t) + 1), X4(4 * (t) + 2), X4(4 * (t) + 3)
#define X64(t) X16(4 * (t)), X16(4 * (t) + 1), X16(4 * (t) + 2), X16(4 * (t) + 3)

static const uint8_t shuffles[1 << LANES][2 * LANES] = { X64(0), X64(1), X64(2), X64(3) };

#define WITH_AVX2 __attribute__((target("avx2")))

WITH_AVX2 static inline void store_four(uint64_t *numbers, __m256i four, __m256i base,
					__m256i shift)
{
	_mm256_storeu_si256((__m256i *)numbers,
			    _mm256_add_epi64(base, _mm256_sllv_epi64(four, shift)));
}

/*
 * Takes varints for as long as none has over two bytes, and returns their end. Their lengths are
 * too random for branches.
 */
WITH_AVX2 static const uint8_t *take_short(const uint8_t *bytes, const uint8_t *bytes_end,
					   struct batch *batch)
{
	const __m256i base = _mm256_set1_epi64x((int64_t)batch->base);
	const __m256i shift = _mm256_set1_epi64x(batch->shift);
	uint64_t *next = batch->next, *end = batch->end;

	/* Many columns have only varints of one byte. */
	for (; end - next >= RUN_BYTES && bytes_end - bytes >= RUN_BYTES &&
	       !_mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)bytes));
	     bytes += RUN_BYTES, next += RUN_BYTES) {
#pragma GCC unroll 8
		for (size_t i = 0; i < RUN_BYTES; i += 4) {
			int32_t four; /* _mm_loadu_si32 is wrong or missing before GCC 11.3 */

			memcpy(&four, bytes + i, sizeof(four));
			store_four(next + i, _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(four)), base,
				   shift);
		}
	}
	while (next < end && bytes_end - bytes >= (ptrdiff_t)sizeof(__m128i)) {
		__m128i lanes = _mm_loadu_si128((const __m128i *)bytes);
		unsigned tops = (unsigned)_mm_movemask_epi8(lanes);
		const uint8_t *shuffle = shuffles[tops & 0xff];
		ptrdiff_t count = LANES - __builtin_popcount(tops & 0x7f);

		if (tops & tops >> 1 & 0xff)
			break;
		lanes = _mm_shuffle_epi8(
			lanes & _mm_set1_epi8(0x7f),
			_mm_sub_epi8(_mm_loadu_si128((const __m128i *)shuffle), _mm_set1_epi8(1)));
		lanes = _mm_maddubs_epi16(_mm_set1_epi16((short)(128 << 8 | 1)), lanes);
		store_four(next, _mm256_cvtepu16_epi64(lanes), base, shift);
		store_four(next + 4, _mm256_cvtepu16_epi64(_mm_srli_si128(lanes, 8)), base, shift);
		if (count > end - next) {
			bytes += shuffle[2 * (end - next)] - 1;
			next = end;
			break;
		}
		next += count;
		bytes += LANES + (bytes[LANES - 1] >> 7);
	}
	batch->next = next;
	return bytes;
}
#endif

/* Seven bits of each byte, side by side */
static inline uint64_t bits_of(uint64_t word)
{
	uint64_t bits = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;

	bits = (bits & 0x00003fff00003fff) | (bits & 0x3fff00003fff0000) >> 2;
	return (bits & 0x000000000fffffff) | (bits & 0x0fffffff00000000) >> 4;
}

/* Takes the varints that end within WORD. Returns how many bytes they had. */
static inline size_t split_word(uint64_t word, struct batch *batch)
{
	uint64_t bits = bits_of(word);
	unsigned start = 0;

	for (uint64_t ends = ~word & TOP_BITS; ends && batch->next < batch->end; ends &= ends - 1) {
		unsigned end = ((unsigned)__builtin_ctzll(ends) + 1) / 8 * 7;

		*batch->next++ =
			batch->base + ((bits & ((1ull << end) - 1)) >> start << batch->shift);
		start = end;
	}
	return start / 7;
}

/* Takes at least one, unless the cursor fails. */
static inline void take_any(struct cursor *cursor, struct batch *batch)
{
	uint64_t word = TOP_BITS;

	if (cursor_left(cursor) >= sizeof(word))
		memcpy(&word, cursor->next, sizeof(word));
	if (~word & TOP_BITS) {
		cursor->next += split_word(word, batch);
		return;
	}
	/* A hash takes nine bytes or ten, at random. */
	if (cursor_left(cursor) >= 10 && !(cursor->next[8] & cursor->next[9] & 0x80)) {
		uint64_t has_tenth = cursor->next[8] >> 7;
		uint64_t top = (cursor->next[8] & 0x7f) | (cursor->next[9] & has_tenth) << 7;

		*batch->next++ = batch->base + ((bits_of(word) | top << 56) << batch->shift);
		cursor->next += 9 + has_tenth;
		return;
	}
	*batch->next = batch->base + (cursor_varint(cursor) << batch->shift);
	batch->next += !cursor->failed;
}

size_t varints_take(struct cursor *from, uint64_t *numbers, size_t count, uint64_t base,
		    unsigned shift)
{
	struct batch batch = { numbers, numbers + count, base, shift };
	struct cursor cursor = *from;

	while (batch.next < batch.end && !cursor.failed) {
#ifdef __x86_64__
		if (__builtin_cpu_supports("avx2")) {
			struct batch rest = batch;

			cursor.next = take_short(cursor.next, cursor.end, &rest);
			batch.next = rest.next;
			if (batch.next == batch.end)
				break;
		}
#endif
		take_any(&cursor, &batch);
	}
	/* For the next call, which comes after those for the other columns */
	fetch_lines(cursor.next, CACHE_LINE_BYTES, 2);
	*from = cursor;
	return (size_t)(batch.next - numbers);
}
