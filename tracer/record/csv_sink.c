/* The CSV file of `radostrace -o`. */
#include "schema/base/clock.h"
#include "schema/base/memory.h"
#include "tracer/record/sink.h"
#include "tracer/store/write/destination.h"
#include "tracer/store/write/overwrite.h"

struct csv_output {
	const struct sink_options *options;
	struct destination file;
	struct printer *printer;
};

static void *csv_open(const struct sink_options *options, struct sink_needs *needs,
		      struct error *err)
{
	const struct print_options print = { .format = PRINT_RADOSTRACE_CSV, .spares_disk = true };
	SCOPED_FREE struct csv_output *csv = NEW(struct csv_output);

	(void)needs;
	if (!overwrite_check(options->csv_path, "CSV", err))
		return NULL;
	if (!destination_open(&csv->file, options->csv_path, true, err)) {
		destination_close(&csv->file);
		return NULL;
	}
	csv->options = options;
	csv->printer = printer_create(csv->file.fd, csv->file.name, &print);
	return TAKE(csv);
}

static void csv_close(void *sink)
{
	struct csv_output *csv = sink;

	printer_destroy(csv->printer);
	destination_close(&csv->file);
	free(csv);
}

static bool csv_start(void *sink, const struct recording_status *status, struct error *err)
{
	struct csv_output *csv = sink;

	(void)status;
	return destination_begin(&csv->file, err);
}

static bool csv_row(void *sink, const struct row *row, struct error *err)
{
	struct csv_output *csv = sink;

	return !sink_options_select(csv->options, row) || printer_write(csv->printer, row, err);
}

static bool csv_tick(void *sink, const struct recording_status *status, struct error *err)
{
	struct csv_output *csv = sink;

	(void)status;
	return printer_flush(csv->printer, err);
}

static bool csv_finish(void *sink, const struct recording_status *status, struct error *err)
{
	struct csv_output *csv = sink;

	(void)status;
	return printer_finish(csv->printer, err) && destination_finish(&csv->file, err);
}

const struct sink_type csv_sink = {
	.tick_every_ns = 20 * NS_PER_MS,
	.reader_may_leave = true,
	.open = csv_open,
	.start = csv_start,
	.row = csv_row,
	.tick = csv_tick,
	.finish = csv_finish,
	.close = csv_close,
};
