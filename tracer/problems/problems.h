/* What is missing from the traces that were read: damage, unfinished files, losses and gaps. */
#pragma once

#include "schema/base/buffer.h"
#include "tracer/store/read/summary.h"

#define FINDINGS_EVENTS_MAX 1000

enum input_ending {
	ENDED_BY_ITSELF,
	ENDED_FOLLOWING, /* the user stopped following, so unfinished files are to be expected */
	ENDED_EARLY,
};

/* Starts zeroed. */
struct findings {
	const struct trace_summary *summary;
	enum input_ending ending;
	uint64_t since_us, until_us; /* the range that was read; 0 leaves an end open */
	struct row **events;	     /* the first FINDINGS_EVENTS_MAX losses and gaps */
	size_t event_count;
	size_t failed_check_count; /* of those events, which come first */
	uint64_t unlisted_events;
	bool has_incomplete_source;
	bool has_untraced; /* a Ceph process, or one of its files, had no probes that work */
};

/* Over all files and parts. */
struct findings_totals {
	uint64_t bytes, damaged_places, damaged_bytes;
	uint64_t chunks, missing_chunks;
	uint64_t lost, foreign_rows;
	/* Files of a series that belong between those that were read, and within the range */
	uint64_t missing_files;
	uint64_t earlier_files; /* that came before the first that was read */
	bool has_later_files;	/* a recording went on after the last of its files that was read */
	uint64_t first_us, last_us; /* 0 if there is no chunk */
	unsigned version;	    /* likewise */
	bool closed;
	bool complete; /* closed, undamaged and with no file missing, whatever was recorded */
};

/* What --min-latency left out of a trace, when that was recorded or exported. */
struct threshold {
	uint64_t min_latency_us;     /* the highest of any trace; 0 if none has one */
	uint64_t uncounted_below_us; /* the same, of those that have no summaries of all faster ops
				      */
};

#define THRESHOLD_METADATA "threshold"

/* Keeps ROW if it tells of a loss, a gap or a file that was not probed. */
void findings_add_event(struct findings *findings, const struct row *row);
void findings_release(struct findings *findings);

struct findings_totals findings_total(const struct findings *findings);
/* Whether any export has its item KEY set. */
bool findings_export_says(const struct findings *findings, const char *key);
struct threshold threshold_of(const struct trace_summary *summary);
/* One of `events` in words, from its time on. */
void findings_describe_event(struct buffer *out, const struct row *event);

/* Says it all on standard error, and returns EXIT_OK or EXIT_INCOMPLETE. */
enum exit_status findings_report(const struct findings *findings);
