/*
 * Finds the folders of a process's cgroups, on v1, v2 and hybrid hosts, also when the tracer has
 * mount and cgroup namespaces of its own.
 */
#pragma once

#include "tracer/capture/sample/kernel_files.h"

#define MAX_CGROUP_LEVELS 16

enum cgroup_controller {
	CGROUP_CPU,
	CGROUP_MEMORY,
	CGROUP_IO,
	CGROUP_FREEZER, /* v1 only */
	CGROUP_UNIFIED, /* v2 only; its freezer and pressure files need no controller */
	CGROUP_CONTROLLER_COUNT,
};

/* A zeroed struct is a cgroup that is out of reach. */
struct cgroup {
	char *name; /* as in /proc/PID/cgroup; NULL if the host has no such hierarchy */
	bool is_v2;
	/* The cgroup's folder, and then those of its ancestors. The root has no limits, and is left
	 * out. */
	char *folders[MAX_CGROUP_LEVELS];
	size_t count;
	bool is_complete; /* no ancestor is hidden, so a limit that is not found does not exist */
	uint64_t moves;	  /* rises whenever the other members change */
};

struct cgroup_set {
	struct cgroup of[CGROUP_CONTROLLER_COUNT];
};

void cgroup_set_release(struct cgroup_set *set);
/* Follows the process to the cgroups that it is in at present. */
void cgroup_set_update(struct cgroup_set *set, struct kernel_files *files, uint32_t pid);

/*
 * Finds the folders of CGROUP, whose name and version are set, among the mounts in MOUNTINFO. Their
 * paths are below ROOT. CONTROLLER is its name on v1. Keeps what CGROUP has, unless this finds
 * more.
 */
void cgroup_locate(struct cgroup *cgroup, const char *controller, uint32_t pid, const char *root,
		   const char *mountinfo);

/* Whether a freezer holds the process. Unknown if a freezer's cgroup is out of reach. */
struct value cgroup_set_is_frozen(const struct cgroup_set *set, struct kernel_files *files);
