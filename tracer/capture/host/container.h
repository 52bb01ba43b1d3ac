/* Finds a process's container and its name, without contacting any container engine. */
#pragma once

#include "tracer/capture/host/process_root.h"

/* The length of a container id as Docker and Podman show it. */
#define SHORT_ID_DIGITS 12

/* Each is empty if there is none, or if it is not known. */
struct container_names {
	/* The first 12 digits of its id; otherwise snap:NAME, lxc:NAME or mnt:NAMESPACE */
	char id[128];
	char name[256]; /* as the engine names it, or in a pod as Kubernetes does */
	char pod[256];
	char pod_namespace[64];
};

/* HOST is the root of host_process, in which Docker and the kubelet keep their files. */
void container_of_process(uint32_t pid, struct process_root *host,
			  struct container_names *container);
/* Sets the id from the text of /proc/PID/cgroup, if that has one. */
void container_from_cgroups(const char *text, struct container_names *container);

/*
 * The pid of a process that has the host's root and host name. That is process 1 if we may inspect
 * it, otherwise the process that started the tracer's container, otherwise the tracer.
 */
uint32_t host_process(void);
/* False if either is not known. */
bool process_roots_differ(uint32_t pid, uint32_t other_pid);
