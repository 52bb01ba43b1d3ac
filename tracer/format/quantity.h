/* Human-readable numbers, to three significant digits. Nothing here depends on the locale. */
#pragma once

#include "schema/base/buffer.h"

/* Exact: 1,234,567 */
void quantity_count(struct buffer *out, uint64_t count);
/* 850 us, 1.25 ms, 12.0 s */
void quantity_duration(struct buffer *out, double duration_us);
/* 512 B, 4.00 KiB */
void quantity_bytes(struct buffer *out, double bytes);
/* 0.25, 12.5, 1,250 */
void quantity_number(struct buffer *out, double number);

/* The columns that UTF-8 text takes in a terminal, if none of its characters is wide. */
size_t text_width(const char *text, size_t length);
