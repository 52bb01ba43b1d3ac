/* Prints this host's Ceph processes, or the installed profiles, for `cephtrace list`. */
#pragma once

#include "tracer/capture/plan/probe_choice.h"
#include "tracer/capture/target/profile_store.h"

bool process_list_print(const struct profile_search *search, const struct probe_choice *choice,
			bool as_json, struct error *err);
bool profile_list_print(const struct profile_search *search, struct error *err);
