/* The HTML's charts of a cause: its latency and its evidence, stacked on one time axis. */
#pragma once

#include "tracer/report/document.h"

void chart_cause(struct buffer *out, const struct cause_charts *charts);
