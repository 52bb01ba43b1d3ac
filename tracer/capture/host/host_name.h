/* The name of the machine, also when the tracer is in a container that has a name of its own. */
#pragma once

#include <sys/utsname.h>

/* The name is kept in SYSTEM. Warns if it may be only the container's. */
const char *host_name_find(struct utsname *system);
