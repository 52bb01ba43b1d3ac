/* Has cephtrace-symgen make the profiles that are missing or out of date, if it is installed. */
#pragma once

#include "tracer/capture/target/ceph_file.h"

/*
 * Each new profile goes into STORE and to its file. symgen itself says why it cannot make one.
 * False if one is missing and symgen is not installed.
 */
bool generate_missing_profiles(struct profile_store *store, const struct target_list *targets);
