/* Which container a process is in, and what that is called, found without asking any engine. */
#pragma once

#include "tracer/capture/host/process_root.h"

/* Of a container id, as engines show it. */
#define SHORT_ID_DIGITS 12

/* Each is empty if there is none, or if it is not known. */
struct container_names {
	/* The first 12 digits of its id; otherwise snap:NAME, lxc:NAME or mnt:NAMESPACE */
	char id[128];
	char name[256]; /* its engine's; in a pod, the one that it has there */
	char pod[256];
	char pod_namespace[64];
};

/* HOST is the root of host_process, in which Docker and the kubelet keep their files. */
void container_of_process(uint32_t pid, struct process_root *host,
			  struct container_names *container);
/* Sets the id from the text of /proc/PID/cgroup, if that has one. */
void container_from_cgroups(const char *text, struct container_names *container);

/*
 * A process that has the host's root and name. It is process 1, if we may look at that; otherwise
 * the one that started the tracer's container; otherwise the tracer.
 */
uint32_t host_process(void);
/* False if either is not known. */
bool process_roots_differ(uint32_t pid, uint32_t other_pid);
