#include "tracer/format/quantity.h"

void quantity_count(struct buffer *out, uint64_t count)
{
	if (count < 1000) {
		buffer_printf(out, "%u", (unsigned)count);
		return;
	}
	quantity_count(out, count / 1000);
	buffer_printf(out, ",%03u", (unsigned)(count % 1000));
}

void quantity_number(struct buffer *out, double number)
{
	if (number >= 999.5 && number < 1e18)
		quantity_count(out, (uint64_t)(number * 2 + 1) / 2);
	else
		buffer_printf(out, "%.*f", number < 9.995 ? 2 : number < 99.95 ? 1 : 0, number);
}

void quantity_duration(struct buffer *out, double duration_us)
{
	if (duration_us < 0) {
		buffer_append_char(out, '-');
		duration_us = -duration_us;
	}
	if (duration_us < 999.5) {
		buffer_printf(out, "%.0f us", duration_us);
	} else {
		quantity_number(out, duration_us / (duration_us < 999500 ? 1e3 : 1e6));
		buffer_append_string(out, duration_us < 999500 ? " ms" : " s");
	}
}

void quantity_bytes(struct buffer *out, double bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	size_t unit = 0;

	for (; bytes >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		bytes /= 1024;
	if (unit)
		quantity_number(out, bytes);
	else
		buffer_printf(out, "%.0f", bytes);
	buffer_printf(out, " %s", units[unit]);
}

size_t text_width(const char *text, size_t length)
{
	size_t width = 0;

	for (size_t i = 0; i < length; i++)
		width += (text[i] & 0xc0) != 0x80;
	return width;
}
