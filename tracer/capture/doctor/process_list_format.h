/* What this host has, on standard output. */
#pragma once

#include "tracer/capture/plan/probe_choice.h"
#include "tracer/capture/target/profile_store.h"

bool inventory_print_processes(const struct profile_search *search,
			       const struct probe_choice *choice, bool as_json, struct error *err);
bool inventory_print_profiles(const struct profile_search *search, struct error *err);
