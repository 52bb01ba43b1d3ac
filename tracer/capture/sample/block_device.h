/* What /sys says of a block device, and of the disks beneath it. */
#pragma once

#include <sys/types.h>

#include "tracer/capture/sample/kernel_files.h"

#define MAX_STACKED_DISKS 8
#define BLOCK_STAT_COUNT 17

/* A zeroed struct is a device of which nothing is known. */
struct block_device {
	char *folder;	   /* in /sys */
	char name[128];	   /* such as "sdb2", or "dm-3 (sdb)" */
	const char *class; /* NULL if it is not known */
	/* The whole devices that its I/O passes, from the top down */
	dev_t disks[MAX_STACKED_DISKS];
	size_t disk_count;
	bool counts_flushes;
	char *switch_path; /* of queue/iostats */
	struct value counters[BLOCK_STAT_COUNT];
};

/* FOLDER is the device's in /sys/dev/block. It does not exist for tmpfs, btrfs and the like. */
void block_device_init(struct block_device *device, const char *folder);
void block_device_release(struct block_device *device);

/* Ends a period, and sets the class and the statistics in RECORD, a record of `devices`. */
void block_device_sample(struct block_device *device, struct kernel_files *files,
			 struct value *record);
