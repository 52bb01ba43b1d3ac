#include "tracer/capture/sample/devices.h"

#include <stdio.h>
#include <sys/sysmacros.h>

/* An OSD that is starting has not opened its devices yet. After that, a search is rarely of use. */
#define EAGER_PERIODS 30
#define SEARCH_EVERY_PERIODS 30

static void sampled_device_release(struct sampled_device *device)
{
	block_device_release(&device->block);
	for (size_t i = 0; i < MAX_STACKED_DISKS; i++)
		limit_history_release(&device->limits[i]);
	*device = (struct sampled_device){ 0 };
}

void device_set_release(struct device_set *set)
{
	for (enum device_role role = 0; role < ROLE_COUNT; role++)
		sampled_device_release(&set->roles[role]);
}

static void search(struct device_set *set, uint32_t pid)
{
	struct osd_devices before = set->found;

	set->is_complete = osd_devices_find(pid, &set->found);
	for (enum device_role role = 0; role < ROLE_COUNT; role++) {
		dev_t number = set->found.numbers[role];
		char folder[64];

		if (number == before.numbers[role])
			continue;
		snprintf(folder, sizeof(folder), "/sys/dev/block/%u:%u", major(number),
			 minor(number));
		sampled_device_release(&set->roles[role]);
		block_device_init(&set->roles[role].block, folder);
	}
}

void device_set_sample(struct device_set *set, const struct cgroup *cgroup,
		       struct kernel_files *files, struct sample *sample)
{
	static const char *const role_names[ROLE_COUNT] = { DEVICE_ROLE_DATA, DEVICE_ROLE_DB,
							    DEVICE_ROLE_WAL };
	struct value *records =
		arena_alloc(&sample->arena, ROLE_COUNT, DEVICE_MEMBER_COUNT * sizeof(*records));
	size_t count = 0;

	if (!set->is_complete &&
	    (set->periods < EAGER_PERIODS || set->periods % SEARCH_EVERY_PERIODS == 0))
		search(set, sample->pid);
	set->periods++;
	for (enum device_role role = 0; role < ROLE_COUNT; role++) {
		struct sampled_device *device = &set->roles[role];
		struct value *record = &records[count * DEVICE_MEMBER_COUNT];

		if (!set->found.has_role[role])
			continue;
		count++;
		record[DEVICE_ROLE] = value_string(role_names[role]);
		if (!device->block.disk_count)
			continue;
		record[DEVICE_NAME] =
			value_string(arena_strdup(&sample->arena, device->block.name));
		block_device_sample(&device->block, files, record);
		cgroup_limits_sample_io(device->limits, device->block.disks,
					device->block.disk_count, cgroup, files, record);
	}
	sample->devices = count ? value_list(records, count) : UNKNOWN_VALUE;
}
