/* The options of `cephtrace export`, and its format ctrace. */
#pragma once

#include "tracer/export/fio_log.h"
#include "tracer/input/input.h"
#include "tracer/print/result_file.h"

struct export_options {
	const struct export_format *format;
	struct row_filter *filter;
	struct result_file file;
	struct fio_options fio;
	bool redact;
	const char *key_path;
};

/* Reads INPUT to its end, and writes the selected rows as a trace. */
bool export_trace(struct input *input, const struct export_options *options, struct error *err);
