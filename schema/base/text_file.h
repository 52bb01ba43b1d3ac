/* Reads a text file that a person saved. */
#pragma once

#include "schema/base/buffer.h"

/*
 * Fills the empty TEXT with the file as a C string: without a byte order mark, with UTF-16 made
 * UTF-8, and with no-break spaces and carriage returns made spaces and line feeds.
 */
bool text_file_read(struct buffer *text, const char *path, size_t limit_bytes, struct error *err);
