/* Tests whether probes work here, by probing the tracer itself and no other process. */
#pragma once

#include "tracer/capture/host/attach_failure.h"
#include "tracer/capture/probe/uprobe.h"

struct self_test {
	enum uprobe_method method;   /* if it succeeded */
	enum attach_failure failure; /* if it failed */
};

/* Takes the same steps as a recording, and fails with the same message. */
bool self_test_run(struct self_test *test, struct error *err);
