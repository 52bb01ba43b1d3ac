/* The tracer's own capabilities and limits. */
#pragma once

#include <linux/capability.h>

#include "schema/base/error.h"

#define CAPABILITY(number) (1ull << (number))

/* The CAPABILITY bits of those that are in effect. */
uint64_t privileges_held(void);
/* Whether they count: in a user namespace, they give no right to BPF. */
bool privileges_are_the_hosts(void);
/* Gives up all others for good, in the calling thread and those that it starts. */
bool privileges_keep_only(uint64_t capabilities, struct error *err);

/* Raises one of the RLIMIT_ limits as far as needs no privilege. */
void privileges_raise_limit(int resource);
