/* Tables, on standard output, of what this host has. */
#pragma once

#include "tracer/capture/probe_choice.h"
#include "tracer/capture/profile_store.h"

bool inventory_print_processes(const struct profile_search *search,
			       const struct probe_choice *choice, struct error *err);
bool inventory_print_profiles(const struct profile_search *search, struct error *err);
