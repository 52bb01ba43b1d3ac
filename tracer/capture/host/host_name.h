/* The name of the machine, also when the tracer is in a container that has a name of its own. */
#pragma once

#include <sys/utsname.h>

/* The result points into SYSTEM. Warns if it may be the container's name and not the host's. */
const char *host_name_find(struct utsname *system);
