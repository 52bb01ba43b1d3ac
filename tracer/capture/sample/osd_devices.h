/* Finds the block devices that an OSD has open. It opens none of them. */
#pragma once

#include <sys/types.h>

#include "schema/base/macros.h"

enum device_role {
	ROLE_DATA,
	ROLE_DB,
	ROLE_WAL,
	ROLE_COUNT,
};

struct osd_devices {
	bool has_role[ROLE_COUNT];
	/* For a store in a file, that of its file system. 0 if it is not known. */
	dev_t numbers[ROLE_COUNT];
};

/* False unless the OSD has opened its store, with all the devices that its folder names. */
bool osd_devices_find(uint32_t pid, struct osd_devices *devices);
