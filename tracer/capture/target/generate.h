/* Has cephtrace-symgen make the profiles that are missing or out of date, if it is installed. */
#pragma once

#include "tracer/capture/target/ceph_file.h"

/*
 * Adds each new profile to STORE, and sets it on its ceph_file. symgen prints its own errors.
 * Returns false only if a profile is missing and symgen is not installed.
 */
bool generate_missing_profiles(struct profile_store *store, const struct target_list *targets);
