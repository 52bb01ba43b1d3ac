/* Finds out whether probes work here, with one in this very process. No other process is touched.
 */
#pragma once

#include "tracer/capture/host/attach_failure.h"
#include "tracer/capture/probe/uprobe.h"

struct self_test {
	enum uprobe_method method;    /* if it succeeded */
	enum attach_failure obstacle; /* if it failed */
};

/* It takes the steps that a recording does, and fails with the same message. */
bool self_test_run(struct self_test *trial, struct error *err);
