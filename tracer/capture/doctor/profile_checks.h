/* The checks of `cephtrace doctor` that are about the profiles of the running processes. */
#pragma once

#include "tracer/capture/doctor/doctor_checks.h"
#include "tracer/capture/doctor/process_list.h"

void check_profiles(struct check *check, const struct process_list *survey);
void check_groups(struct check *check, const struct process_list *survey);
