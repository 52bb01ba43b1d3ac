/* The checks of `cephtrace doctor`. */
#pragma once

#include "tracer/capture/target/profile_store.h"

enum check_id {
	CHECK_CAPABILITIES,
	CHECK_KERNEL,
	CHECK_LOCKDOWN,
	CHECK_PARANOID,
	CHECK_MEMLOCK,
	CHECK_POLICY,
	CHECK_PROBE,
	CHECK_PROCESSES,
	CHECK_PROFILES,
	CHECK_GROUPS,
	CHECK_KERNEL_CLIENTS,
	CHECK_COUNT,
};

enum check_status {
	STATUS_OK,
	STATUS_SKIPPED, /* it does not apply, or another failure hides the answer */
	STATUS_WARNING, /* some things cannot be traced */
	STATUS_FAILED,
};

struct doctor_check {
	const char *name;
	enum check_status status;
	struct error finding;
};

/* Returns CHECK_COUNT checks, to be freed. Fails only if /proc or the profiles cannot be read. */
struct doctor_check *doctor_checks_run(const struct profile_search *search, struct error *err);
