/*
 * The assembler pairs hits into rows. It does no I/O and reads no clock, so tests can drive it.
 * Times are CLOCK_MONOTONIC. A failure is always the sink's.
 */
#pragma once

#include "schema/hit/kernel_hit.h"
#include "tracer/assemble/inputs.h"
#include "tracer/assemble/overflow.h"

struct assembler;
/* What the assembler knows of one probe. It lasts as long as the assembler. */
struct binding;

struct assembler *assembler_create(const struct assembler_options *options);
void assembler_destroy(struct assembler *assembler);
DEFINE_SCOPED(assembler, assembler_destroy)

/*
 * What to add to a monotonic time to get the time of day. It changed between the two monotonic
 * times, which are 0 in the first call.
 */
void assembler_set_clock(struct assembler *assembler, int64_t wall_offset_ns, uint64_t after_ns,
			 uint64_t before_ns);

/* Whether this release can make rows of the probe's hits. */
bool assembler_knows(const struct probe *probe);
/* Fails if a known probe has another source. A file may have any part of a source's probes. */
bool assembler_check_profile(const struct profile *profile, struct error *err);
/* Fails if the probe, which must be known, lacks a field that its rows need. */
const struct binding *assembler_bind(struct assembler *assembler, const struct profile *profile,
				     const struct probe *probe, struct error *err);

/* The files of PROBE's profile go without it, so its silence there proves nothing. */
void assembler_note_unavailable(struct assembler *assembler, const struct probe *probe);

/* Whether its hits open ops. Attach those probes last, or an early op's end would be missed. */
bool binding_opens_ops(const struct binding *binding);

bool assembler_feed(struct assembler *assembler, const struct binding *binding,
		    const struct hit *hit, struct error *err);

/* The hit's `process` is 0. */
bool assembler_feed_kernel(struct assembler *assembler, enum kernel_probe probe,
			   const struct hit *hit, struct error *err);

/* The next tick writes each op that has been open for long, however lately it was written. */
void assembler_make_all_due(struct assembler *assembler);

/* Before each of these, feed every hit up to the time that it names. */

/* Writes the ops that have been open for long as in flight. */
bool assembler_tick(struct assembler *assembler, uint64_t now_ns, struct error *err);
/*
 * Hits of PROCESS, or with 0 of any process, were missed between the two times. An op that was open
 * then may have ended unseen.
 */
void assembler_note_loss(struct assembler *assembler, uint32_t process, uint64_t from_ns,
			 uint64_t to_ns);
/* The same, for the sources of PROFILE alone: PROCESS used its file before that was probed. */
void assembler_note_gap(struct assembler *assembler, uint32_t process,
			const struct profile *profile, uint64_t from_ns, uint64_t to_ns);
/* The same, for the kernel's requests of one TABLE. */
void assembler_note_kernel_gap(struct assembler *assembler, enum table_id table, uint64_t from_ns,
			       uint64_t to_ns);
/* A file was being probed until TO_NS, in processes that may have no gap as they cannot be seen. */
void assembler_note_attaching(struct assembler *assembler, uint64_t to_ns);
/* The client ops of PROCESS that were open until then may have ended in a file that has no probes.
 */
void assembler_doubt_clients(struct assembler *assembler, uint32_t process, uint64_t to_ns);
bool assembler_end_process(struct assembler *assembler, uint32_t process, uint64_t end_ns,
			   struct error *err);
/* Writes every op that is still open. */
bool assembler_finish(struct assembler *assembler, uint64_t now_ns, struct error *err);

/*
 * Whether the ops of a process seem to lack their starts, ends or stages: see self_check.h. Note
 * any gap that explains it, and then conclude. The end of a process and the finish conclude too.
 */
bool assembler_has_pending_check(const struct assembler *assembler);
bool assembler_conclude_checks(struct assembler *assembler, struct error *err);
/* Writes the events of the failed checks again, for the processes that have not ended. */
bool assembler_restate_checks(struct assembler *assembler, struct error *err);
bool assembler_has_failed_check(const struct assembler *assembler);

/* How many ops a limit has touched so far. Ticks and the finish write that as events too. */
uint64_t assembler_overflows(const struct assembler *assembler, enum overflow overflow);

/* Writes a row of TABLE_EVENT. PID may be 0 for none, and DETAIL may be NULL. */
bool assembler_event(struct assembler *assembler, uint64_t time_ns, const char *event, uint32_t pid,
		     struct value amount, const char *detail, struct error *err);
/* The same for an event with more values. ROW gets its time and its host. */
bool assembler_event_row(struct assembler *assembler, uint64_t time_ns, struct row *row,
			 struct error *err);
