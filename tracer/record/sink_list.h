/*
 * The sinks of one recording.
 *
 * One sink's failure must not make another lose rows. So every row, tick and finish reaches every
 * sink. The list keeps the first error, and each later start, tick and finish returns it.
 */
#pragma once

#include "tracer/record/sink.h"

/* Starts zeroed, and must then be closed. */
struct sink_list {
	const struct sink_options *options;
	void *sinks[MAX_SINKS]; /* one for each of the options' types */
	size_t count;
	struct sink_needs needs;
	uint64_t tick_every_ns;		   /* the shortest that any sink asks for */
	uint64_t seen_rows, selected_rows; /* not counting events */
	const struct sink_type *failed;	   /* the first sink that failed, or NULL */
	struct error failure;
};

/* OPTIONS must outlive the list. */
bool sink_list_open(struct sink_list *list, const struct sink_options *options, struct error *err);
void sink_list_close(struct sink_list *list);

/* Its writes always succeed, so that a failed sink does not interrupt the producer of the rows. */
struct row_sink sink_list_input(struct sink_list *list);

/* Stops at the first failure, so that later sinks leave their old files as they are. */
bool sink_list_start(struct sink_list *list, const struct recording_status *status,
		     struct error *err);
bool sink_list_tick(struct sink_list *list, const struct recording_status *status,
		    struct error *err);
bool sink_list_finish(struct sink_list *list, const struct recording_status *status,
		      struct error *err);

/* Whether the first failure was EPIPE in a sink with `reader_may_leave`, as with `| head`. */
bool sink_list_reader_left(const struct sink_list *list);
/* Logs what the sinks wrote, or why they had no rows to write. */
void sink_list_report(const struct sink_list *list, bool had_only_own_probes);
