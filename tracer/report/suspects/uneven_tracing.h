/*
 * Keeps OSDs that were traced less well than their peers from being blamed for it.
 *
 * Neither case is known before the last row has been read, so both amend the finished tallies.
 */
#pragma once

#include "tracer/report/suspects/osd_latency_stats.h"

/* Notes that OSD, which has rows, is the process of PART. */
void evidence_note_process(struct evidence *evidence, struct osd_record *osd,
			   const struct op_record *part);
/* The process has failed a self-check. HOST is a name, and PID is 0 if it is not known. */
void evidence_distrust_process(struct evidence *evidence, const struct value *host, uint32_t pid);

/* Drops each time that a distrusted OSD has measured. What others saw of it stays. */
void evidence_drop_distrusted(struct evidence *evidence);
/* Where only some OSDs have BlueStore's stages, counts the writes of all as if none had. */
void evidence_level_store_stages(struct evidence *evidence);
