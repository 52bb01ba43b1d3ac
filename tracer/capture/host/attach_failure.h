/*
 * Why the kernel refused a step of tracing. Many causes share one errno, so each cause is tested
 * separately. `record` and `doctor` both use these explanations.
 */
#pragma once

#include "schema/base/error.h"

enum attempt {
	ATTEMPT_BPF, /* making a map, a program or a link */
	ATTEMPT_PERF_EVENT,
};

enum attach_failure {
	ATTACH_FAILURE_UNKNOWN,
	ATTACH_FAILURE_CAPABILITIES,
	ATTACH_FAILURE_LOCKDOWN,
	ATTACH_FAILURE_PARANOID,
	ATTACH_FAILURE_MEMLOCK,
	ATTACH_FAILURE_POLICY, /* seccomp, or a security module */
	ATTACH_FAILURE_KERNEL, /* it lacks a feature */
};

/* CODE is the errno that the attempt failed with. */
enum attach_failure attach_failure_find(enum attempt attempt, int code);
/* Adds the cause and the remedy to ERR, unless it has a remedy. Returns false. */
bool attach_failure_explain(enum attempt attempt, struct error *err);
/* The same for a process, or a file of one, that could not be read. */
bool attach_failure_explain_unreadable(struct error *err);

/* The value of kernel.perf_event_paranoid. */
long perf_event_paranoid(void);
/* Whether this kernel counts BPF's memory against RLIMIT_MEMLOCK. */
bool attach_failure_memlock_applies(void);
