/* Which container a process is in, found without asking any container engine. */
#pragma once

#include "schema/base/arena.h"

/* A name that its engine knows it by, if its cgroup tells; else its mount namespace. NULL if none.
 */
const char *container_of_process(uint32_t pid, struct arena *arena);
/* The first of those, from the text of /proc/PID/cgroup. */
const char *container_from_cgroups(const char *text, struct arena *arena);
