/* What the assembler and its sources are given: decoded hits, and options. */
#pragma once

#include "schema/profile/profile.h"
#include "schema/row/row.h"

/* Of a kernel hit, which comes whatever process was chosen. */
enum hit_selection {
	SELECTED_ALL,
	SELECTED_PROCESS, /* some are, and the hit is on a thread of one */
	SELECTED_NOT,
};

struct hit {
	uint64_t time_ns;
	uint32_t process; /* a key, which is the pid where that is known */
	uint32_t thread;
	struct value pid;
	struct value comm;
	struct value osd;	    /* by the process's command line */
	const struct value *fields; /* as tracer/capture/plan/hit_decoder.h describes them */
	/* In place of those, for a kernel hit: what follows the header in schema/hit/kernel_hit.h.
	 */
	const void *record;
	size_t record_bytes;
	enum hit_selection selected;
};

/* What the assembler may ask about the traced processes. Either function may be NULL. */
struct target_access {
	/*
	 * The fields that PROBE, which has one argument, would capture now if that were ADDRESS.
	 * They last until the next call. NULL if the memory cannot be read, or is changing.
	 */
	const struct value *(*peek)(void *context, uint32_t process, const struct profile *profile,
				    const struct probe *probe, uint64_t address);
	/* Called once for an OSD whose op tracker is off. */
	void (*note_untracked)(void *context, uint32_t process);
	void *context;
};

struct assembler_options {
	struct row_sink sink;
	const char *host;
	size_t open_limit_bytes; /* for open ops, and again for spans: see open_ops.h */
	struct target_access access;
	uint64_t alarm_ns; /* an age at which an op that is overdue is written too, or 0 */
	bool forgets_rows; /* whether the sink does, as a flight recorder's */
	/* If set, is told once of each failed check, with the context of `access`. PID may be 0. */
	void (*note_failed_check)(void *context, uint32_t pid, const char *failure,
				  const char *remedy);
};
