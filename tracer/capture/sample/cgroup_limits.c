#include "tracer/capture/sample/cgroup_limits.h"

#include <errno.h>
#include <stdio.h>
#include <sys/sysmacros.h>

/* v1 shows the lack of a memory limit as a number near 2^63. */
#define NO_MEMORY_LIMIT (1ull << 62)

enum {
	CPU_PERIODS,
	CPU_THROTTLED_PERIODS,
	CPU_THROTTLED_US,
};

/* One cgroup's files. */
struct cgroup_folder {
	struct kernel_files *files;
	const char *path;
	bool is_v2;
	const char *disk; /* "MAJOR:MINOR ", for I/O */
};

struct resource {
	size_t limit_count;
	void (*read_limits)(const struct cgroup_folder *folder, struct value *limits);
	void (*read_counters)(const struct cgroup_folder *folder, struct value *counters);
	/* How much the limits held the cgroup back in a period, on any scale. */
	double (*strain)(const struct limit_reading *period);
	/* The counters rise only under a limit, so a reading from before the limit is still true.
	 */
	bool counts_only_if_limited;
};

void limit_history_release(struct limit_history *history)
{
	free(history->levels);
}

void cgroup_history_release(struct cgroup_history *history)
{
	limit_history_release(&history->cpu);
	limit_history_release(&history->memory);
}

static const char *read_file(const struct cgroup_folder *folder, const char *name)
{
	return kernel_file_read(folder->files, "%s/%s", folder->path, name);
}

/* A cgroup has no such file if the controller is off in it. That is read as an empty file. */
static const char *read_limit_file(const struct cgroup_folder *folder, const char *name)
{
	return read_file(folder, name) ?: errno == ENOENT ? "" : NULL;
}

/* TEXT is the file that NUMBER is from. Anything but a number, such as "max" or -1, is no limit. */
static struct value as_limit(const char *text, struct value number)
{
	return text && !value_present(&number) ? ABSENT_VALUE : number;
}

static struct value read_limit(const struct cgroup_folder *folder, const char *name)
{
	const char *text = read_limit_file(folder, name);

	return as_limit(text, text_number(text));
}

static void read_cpu_limit(const struct cgroup_folder *folder, struct value *limits)
{
	const char *text = read_limit_file(folder, folder->is_v2 ? "cpu.max" : "cpu.cfs_quota_us");
	struct value numbers[2];

	text_numbers(text, numbers, ARRAY_SIZE(numbers));
	limits[0] = as_limit(text, numbers[0]);
	if (!value_present(&limits[0]))
		return;
	if (!folder->is_v2)
		numbers[1] = text_number(read_file(folder, "cpu.cfs_period_us"));
	limits[0] = numbers[1].u ? value_scaled(numbers[0], 1000000, numbers[1].u) : UNKNOWN_VALUE;
}

static void read_cpu_counters(const struct cgroup_folder *folder, struct value *counters)
{
	const char *text = read_file(folder, "cpu.stat");

	counters[CPU_PERIODS] = text_number_after(text, "nr_periods ");
	counters[CPU_THROTTLED_PERIODS] = text_number_after(text, "nr_throttled ");
	counters[CPU_THROTTLED_US] =
		folder->is_v2 ? text_number_after(text, "throttled_usec ")
			      : value_scaled(text_number_after(text, "throttled_time "), 1, 1000);
}

/* Among cgroups that were held back equally often, the lowest limit wins. */
static double count_then_limit(uint64_t count, uint64_t limit)
{
	return (double)count + 1 / ((double)limit + 2);
}

static double cpu_strain(const struct limit_reading *period)
{
	return count_then_limit(period->counters[CPU_THROTTLED_PERIODS].u, period->limits[0].u);
}

static void read_memory_limit(const struct cgroup_folder *folder, struct value *limits)
{
	struct value high = folder->is_v2 ? read_limit(folder, "memory.high") : ABSENT_VALUE;

	limits[0] = read_limit(folder, folder->is_v2 ? "memory.max" : "memory.limit_in_bytes");
	if (limits[0].u >= NO_MEMORY_LIMIT)
		limits[0] = ABSENT_VALUE;
	if (limits[0].state == VALUE_ABSENT || (value_present(&high) && high.u < limits[0].u))
		limits[0] = high;
}

static void read_memory_counters(const struct cgroup_folder *folder, struct value *counters)
{
	const char *text =
		read_file(folder, folder->is_v2 ? "memory.events.local" : "memory.failcnt");

	if (folder->is_v2) {
		counters[0] = value_sum(text_number_after(text, "high "),
					text_number_after(text, "max "));
		return;
	}
	/* A limit on memory and swap together is tried first, and has its own count. */
	counters[0] = text_number(text);
	counters[0] = value_sum(
		counters[0], value_uint(text_number(read_file(folder, "memory.memsw.failcnt")).u));
}

static double memory_strain(const struct limit_reading *period)
{
	return count_then_limit(period->counters[0].u, period->limits[0].u);
}

/* The number after KEY in the line of TEXT that starts with DISK. */
static struct value disk_number(const char *text, const char *disk, const char *key)
{
	for (const char *line = text; line && *line; line += *line == '\n') {
		size_t length = strcspn(line, "\n");
		char copy[256];

		if (!strncmp(line, disk, strlen(disk))) {
			snprintf(copy, sizeof(copy), "%.*s", (int)length, line);
			if (strstr(copy, key))
				return text_number_after(copy, key);
		}
		line += length;
	}
	return UNKNOWN_VALUE;
}

/* The order is that of the members of a device: reads, writes, bytes read, bytes written. */
static void read_io_limits(const struct cgroup_folder *folder, struct value *limits)
{
	static const char *const v2_keys[MAX_LIMITS] = { "riops=", "wiops=", "rbps=", "wbps=" };
	static const char *const v1_files[MAX_LIMITS] = {
		"blkio.throttle.read_iops_device",
		"blkio.throttle.write_iops_device",
		"blkio.throttle.read_bps_device",
		"blkio.throttle.write_bps_device",
	};
	const char *text = folder->is_v2 ? read_limit_file(folder, "io.max") : NULL;

	for (size_t i = 0; i < MAX_LIMITS; i++) {
		if (!folder->is_v2)
			text = read_limit_file(folder, v1_files[i]);
		limits[i] = as_limit(text, disk_number(text, folder->disk,
						       folder->is_v2 ? v2_keys[i] : folder->disk));
	}
}

static void read_io_counters(const struct cgroup_folder *folder, struct value *counters)
{
	static const char *const v2_keys[MAX_LIMITS] = { "rios=", "wios=", "rbytes=", "wbytes=" };
	const char *text = folder->is_v2 ? read_file(folder, "io.stat") : NULL;

	for (size_t i = 0; i < MAX_LIMITS; i++) {
		const char *v1_key = i % 2 ? "Write " : "Read ";

		if (!folder->is_v2 && i % 2 == 0)
			text = read_file(folder, i ? "blkio.throttle.io_service_bytes"
						   : "blkio.throttle.io_serviced");
		counters[i] = disk_number(text, folder->disk, folder->is_v2 ? v2_keys[i] : v1_key);
		/* A disk is not listed until the cgroup has used it. */
		if (text && !value_present(&counters[i]))
			counters[i] = value_uint(0);
	}
}

static double io_strain(const struct limit_reading *period)
{
	double highest = 0;

	for (size_t i = 0; i < MAX_LIMITS; i++) {
		double share =
			((double)period->counters[i].u + 1) / ((double)period->limits[i].u + 1);

		if (value_present(&period->limits[i]) && share > highest)
			highest = share;
	}
	return highest;
}

static const struct resource cpu = { 1, read_cpu_limit, read_cpu_counters, cpu_strain, true };
static const struct resource memory = { 1, read_memory_limit, read_memory_counters, memory_strain,
					true };
static const struct resource io = { MAX_LIMITS, read_io_limits, read_io_counters, io_strain,
				    false };

static bool has_state(const struct limit_reading *reading, const struct resource *resource,
		      enum value_state state)
{
	for (size_t i = 0; i < resource->limit_count; i++) {
		if (reading->limits[i].state == state)
			return true;
	}
	return false;
}

static struct limit_reading all_in_state(enum value_state state)
{
	struct limit_reading reading = { 0 };

	for (size_t i = 0; i < MAX_LIMITS; i++)
		reading.limits[i].state = reading.counters[i].state = state;
	return reading;
}

/* The limits that the cgroup had at either end of the period, and its counters' increases. */
static struct limit_reading read_period(const struct resource *resource,
					const struct cgroup_folder *folder,
					struct limit_reading *last, bool is_first)
{
	struct limit_reading now = { 0 }, period;

	resource->read_limits(folder, now.limits);
	period = has_state(&now, resource, VALUE_KNOWN) || !has_state(last, resource, VALUE_KNOWN)
			 ? now
			 : *last;
	memcpy(last->limits, now.limits, sizeof(now.limits));
	if (has_state(&period, resource, VALUE_KNOWN) ||
	    (is_first && resource->counts_only_if_limited))
		resource->read_counters(folder, now.counters);
	else if (resource->counts_only_if_limited)
		return period;
	for (size_t i = 0; i < MAX_LIMITS; i++)
		period.counters[i] = counter_increase(&last->counters[i], now.counters[i]);
	return period;
}

/* Replaces *WORST with the period of any of the first COUNT levels whose limit weighs more. */
static void find_worst(const struct resource *resource, struct limit_history *history,
		       const struct cgroup *cgroup, size_t count, struct cgroup_folder folder,
		       struct limit_reading *worst)
{
	bool is_first = history->moves != cgroup->moves;

	if (is_first)
		history->count = 0;
	history->moves = cgroup->moves;
	while (history->count < count)
		*APPEND(history->levels, history->count) = (struct limit_reading){ 0 };
	folder.is_v2 = cgroup->is_v2;
	for (size_t i = 0; i < count; i++) {
		bool has_limit = has_state(worst, resource, VALUE_KNOWN);
		struct limit_reading period;

		folder.path = cgroup->folders[i];
		period = read_period(resource, &folder, &history->levels[i], is_first);
		if (has_state(&period, resource, VALUE_KNOWN)) {
			if (!has_limit || resource->strain(&period) > resource->strain(worst))
				*worst = period;
		} else if (!has_limit && has_state(&period, resource, VALUE_UNKNOWN)) {
			*worst = all_in_state(VALUE_UNKNOWN);
		}
	}
}

static struct limit_reading sample_resource(const struct resource *resource,
					    struct limit_history *history,
					    const struct cgroup *cgroup, struct kernel_files *files)
{
	struct limit_reading worst =
		all_in_state(cgroup->is_complete ? VALUE_ABSENT : VALUE_UNKNOWN);

	find_worst(resource, history, cgroup, cgroup->count,
		   (struct cgroup_folder){ .files = files }, &worst);
	return worst;
}

static void sample_pressure(struct cgroup_history *history, const struct cgroup *cgroup,
			    struct kernel_files *files, struct sample *sample)
{
	if (history->pressure_moves != cgroup->moves)
		memset(history->pressure_us, 0, sizeof(history->pressure_us));
	history->pressure_moves = cgroup->moves;
	for (size_t i = 0; cgroup->count && i < PRESSURE_COUNT; i++) {
		const char *text = kernel_file_read(files, "%s/%s.pressure", cgroup->folders[0],
						    pressure_names[i]);

		sample->measures[HOST_CPU_PRESSURE + i] =
			counter_increase(&history->pressure_us[i], pressure_total_us(text));
	}
}

void cgroup_limits_sample(struct cgroup_history *history, const struct cgroup_set *cgroups,
			  struct kernel_files *files, struct sample *sample)
{
	struct limit_reading period =
		sample_resource(&cpu, &history->cpu, &cgroups->of[CGROUP_CPU], files);

	sample->measures[HOST_CPU_LIMIT] = period.limits[0];
	sample->measures[HOST_CPU_PERIODS] = period.counters[CPU_PERIODS];
	sample->measures[HOST_THROTTLED_PERIODS] = period.counters[CPU_THROTTLED_PERIODS];
	sample->measures[HOST_THROTTLED] = period.counters[CPU_THROTTLED_US];
	period = sample_resource(&memory, &history->memory, &cgroups->of[CGROUP_MEMORY], files);
	sample->measures[HOST_MEMORY_LIMIT] = period.limits[0];
	sample->measures[HOST_MEMORY_LIMIT_HITS] = period.counters[0];
	sample_pressure(history, &cgroups->of[CGROUP_UNIFIED], files, sample);
}

void cgroup_limits_sample_io(struct limit_history *histories, const dev_t *disks, size_t count,
			     const struct cgroup *cgroup, struct kernel_files *files,
			     struct value *device)
{
	/* On v1, a limit on I/O does not apply to the cgroups below it. */
	size_t levels = cgroup->is_v2 ? cgroup->count : min_u64(cgroup->count, 1);
	bool sees_all = cgroup->is_complete || (!cgroup->is_v2 && levels);
	struct limit_reading worst = all_in_state(sees_all ? VALUE_ABSENT : VALUE_UNKNOWN);

	for (size_t i = 0; i < count; i++) {
		char disk[32];

		snprintf(disk, sizeof(disk), "%u:%u ", major(disks[i]), minor(disks[i]));
		find_worst(&io, &histories[i], cgroup, levels,
			   (struct cgroup_folder){ .files = files, .disk = disk }, &worst);
	}
	memcpy(&device[DEVICE_READ_IOPS_LIMIT], worst.limits, sizeof(worst.limits));
	memcpy(&device[DEVICE_CGROUP_READS], worst.counters, sizeof(worst.counters));
}
