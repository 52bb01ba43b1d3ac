#include "schema/base/text_file.h"

#include "schema/base/scoped.h"

static bool starts_with(const char *bytes, size_t length, const char *prefix)
{
	return length >= strlen(prefix) && !memcmp(bytes, prefix, strlen(prefix));
}

/* A static program has no iconv modules. Each half of a surrogate pair becomes U+FFFD. */
static void append_utf16(struct buffer *out, const uint8_t *bytes, size_t length)
{
	bool big_endian = bytes[0] == 0xfe;

	for (size_t i = 2; i + 1 < length; i += 2) {
		unsigned c = bytes[i + !big_endian] << 8 | bytes[i + big_endian];

		c = c >> 11 == 0x1b ? 0xfffd : c;
		if (c >= 0x800)
			buffer_append_char(out, (char)(0xe0 | c >> 12));
		if (c >= 0x80)
			buffer_append_char(
				out, (char)(c >= 0x800 ? 0x80 | (c >> 6 & 63) : 0xc0 | c >> 6));
		buffer_append_char(out, (char)(c >= 0x80 ? 0x80 | (c & 63) : c));
	}
}

bool text_file_read(struct buffer *text, const char *path, size_t limit_bytes, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer saved = { 0 }, converted = { 0 };
	const struct buffer *from = &saved;

	if (!buffer_read_file(&saved, path, limit_bytes, err))
		return false;
	if (starts_with(saved.bytes, saved.length, "\xff\xfe") ||
	    starts_with(saved.bytes, saved.length, "\xfe\xff")) {
		append_utf16(&converted, (const uint8_t *)saved.bytes, saved.length);
		from = &converted;
	}
	for (size_t i = 0; i < from->length; i++) {
		const char *next = from->bytes + i;
		size_t left = from->length - i;

		if (starts_with(next, left, "\ufeff")) {
			i += 2;
		} else if (starts_with(next, left, "\u00a0")) {
			buffer_append_char(text, ' ');
			i++;
		} else if (!starts_with(next, left, "\r\n") && *next) {
			buffer_append_char(text, *next == '\r' ? '\n' : *next);
		}
	}
	buffer_string(text);
	return true;
}
