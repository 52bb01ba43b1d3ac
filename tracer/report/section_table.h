#pragma once

#include "tracer/report/section.h"

/* In the order of the report. */
extern const struct report_section *const report_sections[];
extern const size_t report_section_count;
