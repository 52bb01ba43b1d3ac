/* The counters of the whole host: the use of each CPU, and pressure. */
#pragma once

#include "tracer/capture/sample/kernel_files.h"
#include "tracer/capture/sample/sample.h"

#define PRESSURE_COUNT 3

/* "cpu", "memory" and "io", in the order of their measures. */
extern const char *const pressure_names[PRESSURE_COUNT];

/* One reading, which serves every process. A zeroed struct is one in which nothing is known. */
struct machine {
	struct cpu_times *cpus; /* by number */
	size_t cpu_count;
	struct value pressure_us[PRESSURE_COUNT];
};

void machine_release(struct machine *machine);
void machine_read(struct machine *machine, struct kernel_files *files);

/* Sets the sample's measures of the host, and of the CPUs on which its process may run. */
void machine_sample(const struct machine *before, const struct machine *now, struct sample *sample);
void machine_copy(struct machine *copy, const struct machine *machine);

/* The total of the `some` line in the TEXT of a pressure file, which may be NULL. */
static inline struct value pressure_total_us(const char *text)
{
	return text_number_after(text, "total=");
}
