/* Tells the user which files have no profile, and how to make one. */
#pragma once

#include "tracer/capture/targets.h"

/* Warns of the targets that have no profile, and removes them. With NEED_ONE, fails if none is
 * left. */
bool missing_profiles_remove(struct target_list *targets, bool need_one, struct error *err);
