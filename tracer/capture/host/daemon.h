/* Which Ceph daemon a process is, and of which cluster, found as Ceph finds them at its start. */
#pragma once

#include "schema/base/buffer.h"

/* Each is empty if it is not known, or if the process is no daemon. */
struct daemon_names {
	char name[256]; /* such as osd.2 or client.rgw.a */
	char fsid[37];
	int64_t osd_id; /* as osd_id_of_process gives it */
};

void daemon_of_process(uint32_t pid, struct daemon_names *daemon);

/* The id of the OSD that the process is, by its command line, or -1. */
int64_t osd_id_of_process(uint32_t pid);
/* The same from a command line: LENGTH bytes of words that each end in a NUL. */
int64_t osd_id_from_command_line(const char *words, size_t length);
