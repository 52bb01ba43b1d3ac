/*
 * OSDs that run with osd_enable_op_tracker=false keep no events, and get a probe that sees those as
 * they happen. Such an OSD is found by a look at its memory, or else by its first request.
 */
#pragma once

#include "tracer/capture/probe/attachments.h"

/* A zeroed struct is ready for use. */
struct untracked_osds {
	struct number_list found; /* pids that are still to be dealt with */
	struct hash_map known;	  /* by pid and start */
};

void untracked_osds_release(struct untracked_osds *osds);

void untracked_osds_add(struct untracked_osds *osds, uint32_t pid);
/* Adds those of the selected processes whose memory says so. */
void untracked_osds_look(struct untracked_osds *osds, const struct targets *targets);
/* Gives the new ones their probes. Not while hits are being taken. */
bool untracked_osds_attach(struct untracked_osds *osds, struct targets *targets,
			   struct attachments *attachments, struct error *err);
