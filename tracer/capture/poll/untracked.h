/*
 * An OSD with osd_enable_op_tracker=false keeps no events, so it gets a probe that sees each event
 * as it happens. Such an OSD is found by reading its memory, or else by its first request.
 */
#pragma once

#include "tracer/capture/probe/attachments.h"

/* A zeroed struct is ready for use. */
struct untracked_osds {
	struct number_list found; /* pids that wait for untracked_osds_attach */
	struct hash_map known;	  /* those already handled, by pid and start time */
};

void untracked_osds_release(struct untracked_osds *osds);

/* Reads the op tracker's flag from the process's memory. False if it cannot, or FILE is no OSD. */
bool osd_tracker_is_off(uint32_t pid, const struct ceph_file *file);

void untracked_osds_add(struct untracked_osds *osds, uint32_t pid);
/* Adds each selected process whose memory shows that its op tracker is off. */
void untracked_osds_look(struct untracked_osds *osds, const struct targets *targets);
/* Attaches the group `untracked` in the OSDs just added. Do not call it during a drain. */
bool untracked_osds_attach(struct untracked_osds *osds, struct targets *targets,
			   struct attachments *attachments, struct error *err);
