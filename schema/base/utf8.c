#include "schema/base/utf8.h"

#include <stdio.h>
#include <string.h>

size_t utf8_decode(const char *text, size_t length, uint32_t *code_point)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	uint32_t value;
	size_t size;

	if (bytes[0] < 0x80) {
		*code_point = bytes[0];
		return 1;
	}
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	if (size > length)
		return 0;
	value = bytes[0] & (0x7f >> size);
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < least[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*code_point = value;
	return size;
}

size_t utf8_bom_length(const char *text, size_t length)
{
	return length >= 3 && !memcmp(text, "\ufeff", 3) ? 3 : 0;
}

bool has_utf16_bom(const char *text, size_t length)
{
	return length >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2));
}

bool utf8_is_control(uint32_t code_point)
{
	return code_point < 0x20 || (code_point >= 0x7f && code_point <= 0x9f) ||
	       code_point == 0x061c || code_point == 0x200e || code_point == 0x200f ||
	       (code_point >= 0x2028 && code_point <= 0x202e) ||
	       (code_point >= 0x2066 && code_point <= 0x2069);
}

size_t utf8_make_printable(char *out, const char *text, size_t length)
{
	char *next = out;

	for (size_t i = 0; i < length;) {
		uint32_t code_point;
		size_t size = utf8_decode(text + i, length - i, &code_point);

		if (size && !utf8_is_control(code_point)) {
			memcpy(next, text + i, size);
			next += size;
			i += size;
		} else {
			next += sprintf(next, "%%%02X", (uint8_t)text[i++]);
		}
	}
	*next = '\0';
	return (size_t)(next - out);
}
