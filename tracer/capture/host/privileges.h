/* The tracer's own capabilities and limits. */
#pragma once

#include <linux/capability.h>

#include "schema/base/error.h"

#define CAPABILITY(number) (1ull << (number))

/* The effective capabilities, as CAPABILITY bits. */
uint64_t privileges_held(void);
/* False in a user namespace, where capabilities give no right to use BPF. */
bool privileges_apply_to_host(void);
/* Permanently drops all other capabilities, in this thread and the threads that it starts. */
bool privileges_keep_only(uint64_t capabilities, struct error *err);

/* Raises the soft limit of an RLIMIT_ resource to its hard limit. */
void privileges_raise_limit(int resource);
