/* The device class of each OSD, within which its disk is compared. */
#pragma once

#include "tracer/report/suspects/osd_latency_cells.h"
#include "tracer/report/suspects/osd_tree.h"

/* Notes the devices in SAMPLE, a `host_sample`. NAMES interns the clusters of STATS. */
void device_classes_add_sample(struct osd_latency_stats *stats, struct names *names,
			       const struct row *sample);
/*
 * Sets `device_class` and `class_bit` of SNAPSHOT's OSDs, from TREE or else from the samples in
 * STATS. TREE may be NULL. The classes are interned in NAMES, which starts empty.
 */
void device_classes_assign(struct osd_latency_stats *snapshot,
			   const struct osd_latency_stats *stats, const struct osd_tree *tree,
			   struct names *names);
