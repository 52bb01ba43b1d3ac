/* Signals: the figures of one second that can be evidence for a cause. */
#pragma once

#include "tracer/report/causes/history.h"

/* Sets the signals that ROW, a host sample, gives. */
void signals_add_sample(struct history *history, struct names *names, const struct row *row);
/* Sets those that also depend on ops, on spans or on the host's other processes. */
void signals_derive(const struct history *history, const struct subject *subject,
		    struct second *second);
