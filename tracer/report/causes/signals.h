/* Signals: the figures of one second that can be evidence for a cause. */
#pragma once

#include "tracer/report/causes/history.h"
#include "tracer/report/document.h"

struct signal_type {
	const char *key;   /* in JSON */
	const char *title; /* of a chart */
	enum unit unit;
	bool is_usually_zero; /* so its usual value is known without a healthy second */
	bool is_setting;      /* it is configured, so it is not drawn */
};

extern const struct signal_type signal_types[SIGNAL_COUNT];

/* Sets the signals that ROW, a host sample, gives. */
void signals_add_sample(struct history *history, struct names *names, const struct row *row);
/* Sets those that also depend on ops, on spans or on the host's other processes. */
void signals_derive(const struct history *history, const struct subject *subject,
		    struct second *second);
