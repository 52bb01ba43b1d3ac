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

enum verdict {
	VERDICT_OK,
	VERDICT_SKIPPED, /* it does not apply, or another failure hides the answer */
	VERDICT_WARNING, /* some things cannot be traced */
	VERDICT_FAILED,
};

struct check {
	const char *name;
	enum verdict verdict;
	struct error finding;
};

/* Returns CHECK_COUNT of them, to be freed. It fails only if profiles cannot be searched for. */
struct check *doctor_checks_run(const struct profile_search *search, struct error *err);
