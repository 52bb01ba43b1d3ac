/* Says what a cause is, how it is known, and what to do. */
#pragma once

#include "tracer/report/causes/causes.h"
#include "tracer/report/document.h"

/* Adds a finding of the kind "cause". IS_FILTERED: the rows of some processes were left out. */
void cause_add_finding(struct document *doc, const struct cause *cause,
		       const struct history *history, bool is_filtered);
