/*
 * Finds the requests that an OSD's probes did not see begin, in its op tracker's lists. The
 * assembler opens them as it would at a hit, and the probe at their end closes them.
 */
#pragma once

#include "tracer/capture/poll/remote_read.h"
#include "tracer/capture/poll/unpolled.h"
#include "tracer/capture/probe/attachments.h"

/* Set the first four members, and zero the rest. */
struct osd_polls {
	const struct targets *targets;
	const struct attachments *attachments;
	struct remote_reader *reader;
	struct unpolled *unpolled;

	struct osd_poll *due;
	size_t due_count;
	struct hash_map bindings; /* by the address of the list */
};

void osd_polls_release(struct osd_polls *polls);

/* Makes due the selected OSDs in which TARGET is probed; or, for NULL, all that are probed. */
void osd_polls_request(struct osd_polls *polls, const struct target *target);
/* Polls those that are due, for a bounded time. Call it just after a drain. */
bool osd_polls_run(struct osd_polls *polls, struct error *err);
/* Notes as unpolled the OSDs whose lists were too long for the time that the recording had. */
bool osd_polls_finish(struct osd_polls *polls, struct error *err);
