/* What is missing from the traces that were read: damage, unfinished files, losses and gaps. */
#pragma once

#include "tracer/store/read/summary.h"

#define MAX_PROBLEM_EVENTS 1000

enum input_ending {
	ENDED_BY_ITSELF,
	ENDED_FOLLOWING, /* the user stopped following, so unfinished files are normal */
	ENDED_EARLY,
};

/* Starts zeroed. */
struct trace_problems {
	const struct trace_summary *summary;
	enum input_ending ending;
	uint64_t since_us, until_us; /* the range that was read; 0 leaves an end open */
	struct row **events;	     /* the first MAX_PROBLEM_EVENTS losses and gaps */
	size_t event_count;
	size_t failed_check_count; /* failed checks come first in `events` */
	uint64_t unlisted_events;
	struct row **unpolled; /* such events, once for each process and reason; as many at most */
	size_t unpolled_count;
	bool has_incomplete_source;
	bool has_untraced; /* a Ceph process, or one of its files, had no probes that work */
};

/* Over all files and segments. */
struct trace_totals {
	uint64_t bytes, damaged_places, damaged_bytes;
	uint64_t chunks, missing_chunks;
	uint64_t lost, foreign_rows;
	/* Files of a series that belong between the files that were read, and within the range */
	uint64_t missing_files;
	uint64_t earlier_files; /* of a series, before the first file that was read */
	bool has_later_files;	/* a recording went on after the last of its files that was read */
	uint64_t first_us, last_us; /* 0 if there is no chunk */
	unsigned version;	    /* the highest format version; 0 if there is no chunk */
	bool closed;
	bool complete; /* closed, undamaged and with no file missing; hits may still have been lost
			*/
};

/* Keeps the event ROW if it reports a loss, a gap, or what was not probed or not polled. */
void problems_add_event(struct trace_problems *problems, const struct row *row);
void problems_release(struct trace_problems *problems);

struct trace_totals problems_total(const struct trace_problems *problems);
/* Whether the boolean item KEY is true in the "export" metadata of any segment. */
bool problems_export_says(const struct trace_problems *problems, const char *key);
/* EXIT_OK or EXIT_INCOMPLETE. */
enum exit_status problems_exit_status(const struct trace_problems *problems);
