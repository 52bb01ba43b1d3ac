/*
 * A report over a window of rows. Add rows, take a snapshot at any time, and reset the report to
 * start the next window.
 */
#pragma once

#include "tracer/input/input.h"
#include "tracer/report/section.h"

struct report;

struct report *report_create(const struct report_settings *settings);
void report_destroy(struct report *report);
DEFINE_SCOPED(report, report_destroy)

/*
 * The functions that add to the report, in order of time. `sink` takes the events and the rows that
 * pass the filter, `skip` the rows that do not, and `summary` every summary.
 */
struct input_consumer report_consumer(struct report *report);

/*
 * An op is counted at once. But its request waits in the join for the other sides' rows, and until
 * then is missing from the suspects, the slowest ops, the network and the background work. This
 * ends that wait: call it at the end of a window. Later rows are not joined with earlier ones.
 */
void report_flush(struct report *report);
/*
 * Fills DOCUMENT, which starts zeroed, and leaves the report unchanged. The document's charts are
 * valid until the report next changes.
 */
void report_take_snapshot(const struct report *report, const struct report_traces *traces,
			  struct document *document);
/* Forgets all rows. */
void report_reset(struct report *report);

/* Adds all of INPUT, flushes, and takes a snapshot. */
bool report_read(struct report *report, struct input *input, struct document *document,
		 struct error *err);
