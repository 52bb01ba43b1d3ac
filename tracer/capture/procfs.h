/* Reading /proc. A process can go at any moment, so every answer may be "no longer there". */
#pragma once

#include "schema/base/buffer.h"
#include "schema/base/option_values.h"

#define COMM_BYTES 16

struct process_stat {
	char comm[COMM_BYTES];
	uint32_t parent;
	bool is_kernel_thread;
	uint64_t start_ticks;	/* with the pid, it names one process for good */
	uint64_t stack_address; /* changes at exec; 0 if we may not know */
};

void procfs_list_pids(struct number_list *pids);

/* False if the process has ended, even if it is still a zombie. */
bool procfs_stat(uint32_t pid, struct process_stat *stat);
/* The number after NAME in its status file, such as "Tgid" or "VmLib"; 0 if there is none. */
uint64_t procfs_status_number(uint32_t pid, const char *name);
/* Where its main program starts in its memory; 0 if we may not know. */
uint64_t procfs_entry_address(uint32_t pid);
/* The id of the OSD that it is, or -1. */
int64_t procfs_osd_id(uint32_t pid);
/* The same from a command line: LENGTH bytes of words that each end in a NUL. */
int64_t osd_id_from_command_line(const char *words, size_t length);
