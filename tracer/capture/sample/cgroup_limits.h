/*
 * The limits that a process's cgroup and its ancestors put on its CPU, memory and I/O. If several
 * of them have a limit, the sample describes the one that held the process back most.
 */
#pragma once

#include <sys/types.h>

#include "tracer/capture/sample/cgroups.h"
#include "tracer/capture/sample/machine.h"

#define MAX_LIMITS 4

/* The last reading of one cgroup. A limit is absent if there is none. */
struct limit_reading {
	struct value limits[MAX_LIMITS];
	struct value counters[MAX_LIMITS];
};

/* Follows the limits on one resource. Zero it at first. */
struct limit_history {
	uint64_t moves; /* of the cgroup that the readings are from */
	struct limit_reading *levels;
	size_t count;
};

struct cgroup_history {
	struct limit_history cpu, memory;
	uint64_t pressure_moves;
	struct value pressure_us[PRESSURE_COUNT];
};

void limit_history_release(struct limit_history *history);
void cgroup_history_release(struct cgroup_history *history);

/* Ends a period, and sets the sample's measures of CPU and memory limits, and of pressure. */
void cgroup_limits_sample(struct cgroup_history *history, const struct cgroup_set *cgroups,
			  struct kernel_files *files, struct sample *sample);

/*
 * Ends a period, and sets the limits and the cgroup's use in DEVICE, a record of `devices`. A limit
 * may be on any of the COUNT whole DISKS that its I/O passes. Each has one of the HISTORIES.
 */
void cgroup_limits_sample_io(struct limit_history *histories, const dev_t *disks, size_t count,
			     const struct cgroup *cgroup, struct kernel_files *files,
			     struct value *device);
