#include "tracer/capture/sample/block_device.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/row/host_sample.h"

#define SECTOR_BYTES 512
#define MAX_DEPTH 6
#define NAMED_DISKS 4

/* Numbers of the file `stat`, counted from 0. */
enum {
	STAT_IN_FLIGHT = 8,
	STAT_FLUSHES = 15,
};

static const struct {
	enum device_member member;
	size_t place;
	uint64_t scale;
} statistics[] = {
	{ DEVICE_READS, 0, 1 },
	{ DEVICE_READ_BYTES, 2, SECTOR_BYTES },
	{ DEVICE_READ_TIME, 3, 1000 },
	{ DEVICE_WRITES, 4, 1 },
	{ DEVICE_WRITE_BYTES, 6, SECTOR_BYTES },
	{ DEVICE_WRITE_TIME, 7, 1000 },
	{ DEVICE_BUSY_TIME, 9, 1000 },
	{ DEVICE_FLUSHES, STAT_FLUSHES, 1 },
	{ DEVICE_FLUSH_TIME, STAT_FLUSHES + 1, 1000 },
};

/* A walk from a device down to the disks at the bottom of its stack. */
struct disk_walk {
	struct kernel_files files;
	struct buffer names;
	size_t bottom_count, hdd_count, ssd_count, nvme_count;
};

static void disk_walk_release(struct disk_walk *walk)
{
	kernel_files_release(&walk->files);
	buffer_release(&walk->names);
}

/* The real folder of the device in FOLDER, or of its disk if it is a partition; or NULL. */
static char *whole_disk(struct kernel_files *files, const char *folder)
{
	char *path = realpath(folder, NULL);

	if (path && kernel_file_read(files, "%s/partition", path))
		*strrchr(path, '/') = '\0';
	return path;
}

/* False if the device has it already. */
static bool add_disk(struct block_device *device, const char *numbers)
{
	const char *colon = numbers ? strchr(numbers, ':') : NULL;
	dev_t number;

	if (!colon)
		return false;
	number = makedev((unsigned)text_number(numbers).u, (unsigned)text_number(colon + 1).u);
	for (size_t i = 0; i < device->disk_count; i++) {
		if (device->disks[i] == number)
			return false;
	}
	if (device->disk_count < MAX_STACKED_DISKS)
		device->disks[device->disk_count++] = number;
	return true;
}

static void note_bottom(struct disk_walk *walk, const char *disk, bool is_named)
{
	struct value rotational =
		text_number(kernel_file_read(&walk->files, "%s/queue/rotational", disk));

	walk->hdd_count += value_present(&rotational) && rotational.u;
	walk->ssd_count += value_present(&rotational) && !rotational.u;
	walk->nvme_count += !strncmp(basename(disk), "nvme", strlen("nvme"));
	if (walk->bottom_count++ <= NAMED_DISKS && is_named)
		buffer_printf(&walk->names, "%s%s", walk->names.length ? ", " : "",
			      walk->bottom_count > NAMED_DISKS ? "..." : basename(disk));
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static void walk_down(struct block_device *device, struct disk_walk *walk, const char *folder,
		      int depth)
{
	SCOPED_FREE char *disk = whole_disk(&walk->files, folder);
	SCOPED_FREE char *lower = NULL;
	SCOPED_FREE struct dirent **entries = NULL;
	int count;

	if (!disk || depth > MAX_DEPTH ||
	    !add_disk(device, kernel_file_read(&walk->files, "%s/dev", disk)))
		return;
	lower = memory_printf("%s/slaves", disk);
	count = scandir(lower, &entries, is_visible, alphasort);
	if (count <= 0)
		note_bottom(walk, disk, depth > 0);
	for (int i = 0; i < count; i++) {
		SCOPED_FREE char *next = memory_printf("%s/%s", lower, entries[i]->d_name);

		walk_down(device, walk, next, depth + 1);
		free(entries[i]);
	}
}

void block_device_init(struct block_device *device, const char *folder)
{
	RELEASED_BY(disk_walk_release) struct disk_walk walk = { 0 };
	SCOPED_FREE char *disk = whole_disk(&walk.files, folder);
	SCOPED_FREE char *queues = NULL;

	*device = (struct block_device){ .folder = disk ? realpath(folder, NULL) : NULL };
	if (!device->folder)
		return;
	walk_down(device, &walk, folder, 0);
	if (walk.names.length)
		snprintf(device->name, sizeof(device->name), "%s (%s)", basename(device->folder),
			 buffer_string(&walk.names));
	else
		snprintf(device->name, sizeof(device->name), "%s", basename(device->folder));
	if (walk.hdd_count)
		device->class = DEVICE_CLASS_HDD;
	else if (walk.ssd_count && walk.ssd_count == walk.bottom_count)
		device->class =
			walk.nvme_count == walk.bottom_count ? DEVICE_CLASS_NVME : DEVICE_CLASS_SSD;
	/* The kernel counts flushes only on a whole disk that has a request queue. */
	queues = memory_printf("%s/mq", device->folder);
	device->counts_flushes = access(queues, F_OK) == 0;
	device->switch_path = memory_printf("%s/queue/iostats", disk);
}

void block_device_release(struct block_device *device)
{
	free(device->folder);
	free(device->switch_path);
}

void block_device_sample(struct block_device *device, struct kernel_files *files,
			 struct value *record)
{
	struct value now[BLOCK_STAT_COUNT] = { 0 }, is_counting;

	if (!device->folder)
		return;
	record[DEVICE_CLASS] = value_string(device->class);
	text_numbers(kernel_file_read(files, "%s/stat", device->folder), now,
		     device->counts_flushes ? BLOCK_STAT_COUNT : STAT_FLUSHES);
	record[DEVICE_IN_FLIGHT] = now[STAT_IN_FLIGHT];
	for (size_t i = 0; i < ARRAY_SIZE(statistics); i++) {
		size_t place = statistics[i].place;

		record[statistics[i].member] =
			value_scaled(counter_increase(&device->counters[place], now[place]),
				     statistics[i].scale, 1);
	}
	if (record[DEVICE_READS].u || record[DEVICE_WRITES].u || record[DEVICE_IN_FLIGHT].u)
		return;
	/* A device whose statistics are turned off only seems idle. */
	is_counting = text_number(kernel_file_read(files, "%s", device->switch_path));
	if (value_present(&is_counting) && !is_counting.u && device->disk_count == 1) {
		for (enum device_member member = DEVICE_READS; member <= DEVICE_IN_FLIGHT; member++)
			record[member] = UNKNOWN_VALUE;
	}
}
