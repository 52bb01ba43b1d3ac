/*
 * Reads the same small files of /proc, /sys and the cgroups again and again. Opening one costs more
 * than reading it, so a bounded number of them stay open.
 */
#pragma once

#include "schema/base/buffer.h"
#include "schema/base/hash_map.h"
#include "schema/row/value.h"

/* Set `max_open`, and zero the rest. */
struct kernel_files {
	size_t max_open;
	struct hash_map open;
	struct buffer text;
};

void kernel_files_release(struct kernel_files *files);
/* Closes the files that were not read since the last call. */
void kernel_files_close_unused(struct kernel_files *files);

/*
 * The text of the file whose path FORMAT gives, valid until the next read. NULL, with errno set, if
 * it cannot be read. The file must be one that the kernel gives whole in one read.
 */
const char *kernel_file_read(struct kernel_files *files, const char *format, ...) PRINTF_LIKE(2, 3);

/* These give an unknown value if TEXT is NULL or has no such number. */
struct value text_number(const char *text);
/* The number after KEY, which must be at the start of TEXT, of a line or of a word. */
struct value text_number_after(const char *text, const char *key);
/* Reads up to COUNT numbers that only spaces separate. The rest of NUMBERS are unknown. */
void text_numbers(const char *text, struct value *numbers, size_t count);

/* NOW less *LAST, or unknown if either is unknown or the counter was reset. Sets *LAST to NOW. */
struct value counter_increase(struct value *last, struct value now);

static inline struct value value_scaled(struct value value, uint64_t multiplier, uint64_t divisor)
{
	return value_present(&value) ? value_uint(value.u * multiplier / divisor) : value;
}

/* Unknown if either is. */
static inline struct value value_sum(struct value a, struct value b)
{
	return value_present(&a) && value_present(&b) ? value_uint(a.u + b.u) : UNKNOWN_VALUE;
}
