/* Tells the user which files cannot be probed, and how to make the profiles that they lack. */
#pragma once

#include "tracer/capture/target/ceph_file.h"

/* Sets ERR to name the first of MISSING, with the remedy for all. */
void missing_profiles_explain(const struct target_list *missing, bool others_are_traced,
			      struct error *err);
/*
 * Removes, with a warning, the TARGETS that cannot be probed. With NEED_ONE, the call fails instead
 * if no target would be left.
 */
bool missing_profiles_remove(struct target_list *targets, bool need_one, struct error *err);
