/* How each signal is named and shown. */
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
