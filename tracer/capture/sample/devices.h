/* The `devices` of one OSD's samples. */
#pragma once

#include "tracer/capture/sample/block_device.h"
#include "tracer/capture/sample/cgroup_limits.h"
#include "tracer/capture/sample/osd_devices.h"

struct sampled_device {
	struct block_device block;
	struct limit_history limits[MAX_STACKED_DISKS];
};

/* Zero it at first. */
struct device_set {
	struct osd_devices found;
	bool is_complete;
	uint64_t periods;
	struct sampled_device roles[ROLE_COUNT];
};

void device_set_release(struct device_set *set);

/* Ends a period, and sets the sample's `devices`. CGROUP is the OSD's for I/O. */
void device_set_sample(struct device_set *set, const struct cgroup *cgroup,
		       struct kernel_files *files, struct sample *sample);
