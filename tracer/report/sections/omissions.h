/* What a report says of thresholds, of time that was not recorded, and of ops recorded twice. */
#pragma once

#include "tracer/report/document.h"
#include "tracer/report/report_reading.h"

/* The findings for processes that failed a self-check, which come before all others. */
void compose_failed_checks(struct document *document, const struct trace_problems *findings);
/* Comes first: the finding that says why a report has no figures or no suspects. */
void compose_withheld(struct document *document, const struct report_reading *reading);
void compose_omissions(struct document *document, const struct report_reading *reading,
		       const struct trace_totals *totals);
