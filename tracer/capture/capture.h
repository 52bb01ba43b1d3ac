/*
 * A capture: from a selection to a stream of rows.
 *
 * The steps are separate so that the caller decides when to stop, and can complete its output
 * during the slow removal of the probes: open, poll any number of times, finish, close.
 */
#pragma once

#include "schema/row/row.h"
#include "tracer/capture/capture_totals.h"
#include "tracer/capture/target/targets.h"

struct capture_options {
	struct selection selection;
	struct profile_search profiles;
	uint64_t ring_bytes; /* or 0 for the default */
	uint64_t alarm_us;   /* as for the assembler */
	bool forgets_rows;   /* whether the sink does, as a flight recorder's */
	bool generate;	     /* the profiles that are missing at the start */
};

struct capture;
struct process_table;

/* Returns once every probe is live. OPTIONS and HOST must outlive the capture. */
struct capture *capture_open(const struct capture_options *options, const char *host,
			     struct row_sink sink, struct error *err);
void capture_close(struct capture *capture);
DEFINE_SCOPED(capture, capture_close)

/* If the selection is fixed, gives up the capabilities that neither it nor the caller KEEPs. */
bool capture_drop_privileges(struct capture *capture, uint64_t keep, struct error *err);

/*
 * The probes are removed GRACE_NS after END_NS or a request to stop, even if the caller is blocked
 * by then. Later hits make no rows.
 */
void capture_set_end(struct capture *capture, uint64_t end_ns, uint64_t grace_ns);
/* The time of day at which their removal began, or UINT64_MAX. */
uint64_t capture_ended_us(const struct capture *capture);

/* Waits, less if a signal or many hits come, and passes on the rows that are ready. */
bool capture_poll(struct capture *capture, uint64_t max_wait_ns, struct error *err);
/* For a new file: passes on the stuck ops again, and which processes are untraced. */
bool capture_restate(struct capture *capture, struct error *err);
/* Passes on why the recording ends early. */
bool capture_note_failure(struct capture *capture, const char *reason, struct error *err);
/* Begins to remove the probes. Passes on the last rows, and the ops that are still open. */
bool capture_finish(struct capture *capture, struct error *err);

/* When the rows that wait for a time were last passed on. */
uint64_t capture_tick_ns(const struct capture *capture);
const struct targets *capture_targets(const struct capture *capture);
const struct process_table *capture_processes(const struct capture *capture);
/* What the last poll attached, or before any poll the opening. */
const struct target_list *capture_attached(const struct capture *capture);
/* The source_bit of each kernel source that is being traced. */
unsigned capture_kernel_sources(const struct capture *capture);
/* Whether there are probes, and all have the source "user". */
bool capture_has_only_own_probes(const struct capture *capture);
/* Whether a selected process has been without some or all of its probes, other than in a gap. */
bool capture_left_untraced(const struct capture *capture);
struct capture_totals capture_totals(const struct capture *capture);
/* Each probe's hits, for --debug. */
void capture_log_counters(const struct capture *capture);
