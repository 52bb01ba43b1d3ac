#include "tracer/export/siphash.h"

#include "schema/base/cursor.h"

static uint64_t rotated(uint64_t word, unsigned bits)
{
	return word << bits | word >> (64 - bits);
}

static void half_round(uint64_t *a, uint64_t *b, uint64_t *c, uint64_t *d, unsigned b_bits,
		       unsigned d_bits)
{
	*a += *b;
	*c += *d;
	*b = rotated(*b, b_bits) ^ *a;
	*d = rotated(*d, d_bits) ^ *c;
	*a = rotated(*a, 32);
}

static void stir(uint64_t v[static 4], unsigned rounds)
{
	while (rounds--) {
		half_round(&v[0], &v[1], &v[2], &v[3], 13, 16);
		half_round(&v[2], &v[1], &v[0], &v[3], 17, 21);
	}
}

static void absorb(uint64_t v[static 4], uint64_t word)
{
	v[3] ^= word;
	stir(v, 2);
	v[0] ^= word;
}

uint64_t siphash(struct siphash_key key, const void *bytes, size_t length)
{
	uint64_t v[] = { key.low ^ 0x736f6d6570736575, key.high ^ 0x646f72616e646f6d,
			 key.low ^ 0x6c7967656e657261, key.high ^ 0x7465646279746573 };
	struct cursor message = cursor_over(bytes, length);

	while (cursor_left(&message) >= sizeof(uint64_t))
		absorb(v, cursor_uint(&message, sizeof(uint64_t)));
	absorb(v, cursor_uint(&message, cursor_left(&message)) | (uint64_t)length << 56);
	v[2] ^= 0xff;
	stir(v, 4);
	return v[0] ^ v[1] ^ v[2] ^ v[3];
}
