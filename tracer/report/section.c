#include "tracer/report/section.h"

/* Each name is defined in one file of sections/. */
#define SECTIONS(X)           \
	X(warnings_section)   \
	X(experience_section) \
	X(suspects_section)   \
	X(causes_section)     \
	X(slowest_section)    \
	X(osd_exits_section)  \
	X(outcomes_section)   \
	X(stages_section)     \
	X(delays_section)     \
	X(network_section)    \
	X(background_section) \
	X(probes_section)     \
	X(latency_section)    \
	X(busiest_section)    \
	X(coverage_section)

#define DECLARATION(name) extern const struct report_section name;
#define ADDRESS(name) &(name),

SECTIONS(DECLARATION)

const struct report_section *const report_sections[] = { SECTIONS(ADDRESS) };
const size_t report_section_count = ARRAY_SIZE(report_sections);
