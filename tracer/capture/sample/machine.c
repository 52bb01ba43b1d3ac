#include "tracer/capture/sample/machine.h"

#include <sched.h>

/* The numbers of a CPU's line in /proc/stat. A guest's time is part of the first two. */
enum {
	LINE_CPU,
	LINE_USER,
	LINE_NICE,
	LINE_SYSTEM,
	LINE_IDLE,
	LINE_IO_WAIT,
	LINE_IRQ,
	LINE_SOFT_IRQ,
	LINE_STOLEN,
	LINE_COUNT,
};

struct cpu_times {
	bool is_online;
	uint64_t busy_ticks, stolen_ticks;
};

const char *const pressure_names[PRESSURE_COUNT] = { "cpu", "memory", "io" };

void machine_release(struct machine *machine)
{
	free(machine->cpus);
}

void machine_read(struct machine *machine, struct kernel_files *files)
{
	const char *line = kernel_file_read(files, "/proc/stat");

	machine->cpu_count = 0;
	while (line && (line = strstr(line, "\ncpu"))) {
		struct value numbers[LINE_COUNT];

		line += strlen("\ncpu");
		text_numbers(line, numbers, LINE_COUNT);
		if (!value_present(&numbers[LINE_STOLEN]) || numbers[LINE_CPU].u >= CPU_SETSIZE)
			break;
		while (machine->cpu_count <= numbers[LINE_CPU].u)
			*APPEND(machine->cpus, machine->cpu_count) = (struct cpu_times){ 0 };
		machine->cpus[numbers[LINE_CPU].u] = (struct cpu_times){
			.is_online = true,
			.busy_ticks = numbers[LINE_USER].u + numbers[LINE_NICE].u +
				      numbers[LINE_SYSTEM].u + numbers[LINE_IRQ].u +
				      numbers[LINE_SOFT_IRQ].u,
			.stolen_ticks = numbers[LINE_STOLEN].u,
		};
	}
	for (size_t i = 0; i < PRESSURE_COUNT; i++)
		machine->pressure_us[i] = pressure_total_us(
			kernel_file_read(files, "/proc/pressure/%s", pressure_names[i]));
}

void machine_copy(struct machine *copy, const struct machine *machine)
{
	copy->cpu_count = 0;
	for (size_t i = 0; i < machine->cpu_count; i++)
		*APPEND(copy->cpus, copy->cpu_count) = machine->cpus[i];
	memcpy(copy->pressure_us, machine->pressure_us, sizeof(copy->pressure_us));
}

static void sample_cpus(const struct machine *before, const struct machine *now,
			struct sample *sample)
{
	uint64_t tick_us = 1000000 / (uint64_t)sysconf(_SC_CLK_TCK);
	uint64_t count = 0, busy_ticks = 0, stolen_ticks = 0;
	cpu_set_t allowed;

	if (sched_getaffinity((pid_t)sample->pid, sizeof(allowed), &allowed) != 0)
		return;
	for (size_t i = 0; i < min_u64(before->cpu_count, now->cpu_count); i++) {
		const struct cpu_times *first = &before->cpus[i], *last = &now->cpus[i];

		if (!CPU_ISSET(i, &allowed) || !first->is_online || !last->is_online)
			continue;
		if (last->busy_ticks < first->busy_ticks ||
		    last->stolen_ticks < first->stolen_ticks)
			return;
		count++;
		busy_ticks += last->busy_ticks - first->busy_ticks;
		stolen_ticks += last->stolen_ticks - first->stolen_ticks;
	}
	/* A CPU came online within the period, or a container hides some. */
	if (count != (uint64_t)CPU_COUNT(&allowed))
		return;
	sample->measures[HOST_CPUS] = value_uint(count);
	sample->measures[HOST_CPUS_BUSY] = value_uint(busy_ticks * tick_us);
	sample->measures[HOST_CPUS_STOLEN] = value_uint(stolen_ticks * tick_us);
}

void machine_sample(const struct machine *before, const struct machine *now, struct sample *sample)
{
	sample_cpus(before, now, sample);
	for (size_t i = 0; i < PRESSURE_COUNT; i++) {
		struct value last = before->pressure_us[i];

		sample->measures[HOST_HOST_CPU_PRESSURE + i] =
			counter_increase(&last, now->pressure_us[i]);
	}
}
