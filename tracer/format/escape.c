#include "tracer/format/escape.h"

#include "schema/base/utf8.h"

/* What percent_encode does beyond encoding control characters and invalid bytes. */
enum escape_flags {
	ENCODE_PERCENT = 1 << 0,
	ENCODE_SPACE = 1 << 1,
	ENCODE_FORMULA = 1 << 2,
	DOUBLE_QUOTES = 1 << 3,
};

/* Unicode's white space that is not a control, and the spaces that have no width. */
static bool is_space(uint32_t c)
{
	return c == ' ' || c == 0xa0 || c == 0x1680 || c == 0x180e ||
	       (c >= 0x2000 && c <= 0x200b) || c == 0x202f || c == 0x205f || c == 0x3000 ||
	       c == 0xfeff;
}

/* Spreadsheets for East Asian languages also take the full-width forms. */
static bool is_formula_sign(uint32_t c)
{
	return c == '=' || c == '+' || c == '-' || c == '@' || c == 0xff1d || c == 0xff0b ||
	       c == 0xff0d || c == 0xff20;
}

/* Spreadsheets drop leading spaces and quotes, and in many countries split lines at `;`. */
static bool formula_may_follow(uint32_t c, bool could_before)
{
	return c == ';' || (could_before && (c == '"' || is_space(c)));
}

/* Bytes that are never encoded, unless they start a spreadsheet formula. */
static bool is_ordinary(uint8_t byte)
{
	return byte > '%' && byte < 0x7f && byte != ';';
}

static bool must_encode(uint32_t c, unsigned flags, bool at_formula)
{
	return utf8_is_control(c) || (c == '%' && (flags & ENCODE_PERCENT)) ||
	       ((flags & ENCODE_SPACE) && is_space(c)) || (at_formula && is_formula_sign(c));
}

static void percent_encode(struct buffer *out, const char *bytes, size_t length, unsigned flags)
{
	char *next = buffer_reserve(out, 3 * length);
	bool at_formula = flags & ENCODE_FORMULA;

	for (size_t i = 0; i < length;) {
		uint32_t c = 0;
		size_t size;
		bool encode;

		if (!at_formula && is_ordinary(bytes[i])) {
			*next++ = bytes[i++];
			continue;
		}
		size = utf8_decode(bytes + i, length - i, &c);
		encode = !size || must_encode(c, flags, at_formula);
		at_formula = (flags & ENCODE_FORMULA) && formula_may_follow(c, at_formula);
		if (c == '"' && (flags & DOUBLE_QUOTES))
			*next++ = '"';
		for (size_t end = i + (size ?: 1); i < end; i++) {
			if (encode) {
				*next++ = '%';
				*next++ = "0123456789ABCDEF"[(uint8_t)bytes[i] >> 4];
				*next++ = "0123456789ABCDEF"[bytes[i] & 15];
			} else {
				*next++ = bytes[i];
			}
		}
	}
	out->length = (size_t)(next - out->bytes);
}

void escape_text(struct buffer *out, const char *bytes, size_t length)
{
	percent_encode(out, bytes, length, ENCODE_PERCENT);
}

void escape_word(struct buffer *out, const char *bytes, size_t length)
{
	if (!length)
		buffer_append_string(out, "\"\"");
	else if (length == 1 && bytes[0] == '-')
		buffer_append_string(out, "%2D");
	else if (length == 2 && !memcmp(bytes, "\"\"", 2))
		buffer_append_string(out, "%22%22");
	else
		percent_encode(out, bytes, length, ENCODE_PERCENT | ENCODE_SPACE);
}

void escape_html(struct buffer *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr("<>&\"'", text[i]))
			buffer_printf(out, "&#%d;", text[i]);
		else
			buffer_append_char(out, text[i]);
	}
}

/* Line breaks need no quotes, as they are encoded. An empty cell would mean unknown. */
static bool needs_quotes(const char *bytes, size_t length)
{
	return !length || memchr(bytes, ',', length) || memchr(bytes, '"', length);
}

static void csv_cell(struct buffer *out, const char *bytes, size_t length, unsigned flags)
{
	bool quoted = needs_quotes(bytes, length);

	if (quoted)
		buffer_append_char(out, '"');
	percent_encode(out, bytes, length, flags | ENCODE_FORMULA | DOUBLE_QUOTES);
	if (quoted)
		buffer_append_char(out, '"');
}

void escape_csv(struct buffer *out, const char *bytes, size_t length)
{
	csv_cell(out, bytes, length, ENCODE_PERCENT);
}

void escape_csv_encoded(struct buffer *out, const char *bytes, size_t length)
{
	csv_cell(out, bytes, length, 0);
}

void escape_csv_json(struct buffer *out, const char *json, size_t length)
{
	char *next = buffer_reserve(out, 6 * length + 2);
	bool quoted = needs_quotes(json, length);

	if (quoted)
		*next++ = '"';
	for (size_t i = 0; i < length; i++) {
		if (json[i] == '"')
			*next++ = '"';
		/* A `;` is always inside a string, and a spreadsheet may start a cell after it. */
		if (json[i] == ';')
			next = mempcpy(next, "\\u003b", 6);
		else
			*next++ = json[i];
	}
	if (quoted)
		*next++ = '"';
	out->length = (size_t)(next - out->bytes);
}
