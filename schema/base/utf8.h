/* Decoding and validating UTF-8. */
#pragma once

#include "schema/base/macros.h"

/*
 * Decodes the character at the start of TEXT, which must not be empty, and returns its length in
 * bytes. Returns 0 for anything that is not well-formed UTF-8: overlong forms, surrogates, values
 * beyond U+10FFFF and sequences that end early.
 */
size_t utf8_decode(const char *text, size_t length, uint32_t *code_point);

/* The length of the UTF-8 byte order mark at the start of TEXT, or 0 if there is none. */
size_t utf8_bom_length(const char *text, size_t length);

/* For readers that take only UTF-8, to say why they refuse a file. */
bool has_utf16_bom(const char *text, size_t length);
#define UTF16_REMEDY "Save it as UTF-8, or convert it:  iconv -f UTF-16 -t UTF-8 FILE > NEW_FILE"

/* Whether a terminal may act on this character instead of drawing it: C0, C1 and bidi controls. */
bool utf8_is_control(uint32_t code_point);

/*
 * Copies TEXT with control characters and invalid bytes percent-encoded, and a NUL after it. OUT
 * needs 3 * LENGTH + 1 bytes. Returns the copy's length.
 */
size_t utf8_make_printable(char *out, const char *text, size_t length);
