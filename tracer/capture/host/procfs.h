/* Reading /proc. A process can go at any moment, so every answer may be "no longer there". */
#pragma once

#include "schema/base/buffer.h"
#include "schema/cli/option_values.h"

#define COMM_BYTES 16

struct process_stat {
	char comm[COMM_BYTES];
	uint32_t parent;
	bool is_kernel_thread;
	bool is_only_forked;	/* it has run no program of its own */
	uint64_t start_ticks;	/* with the pid, it names one process for good */
	uint64_t stack_address; /* changes at exec; 0 if we may not know */
};

/* Fails unless the pids of /proc are those that system calls take. */
bool procfs_check(struct error *err);
void procfs_list_pids(struct number_list *pids);

/* False if the process has ended, even if it is still a zombie. */
bool procfs_stat(uint32_t pid, struct process_stat *stat);
/* Its start on the monotonic clock, which is up to 10 ms early. */
uint64_t procfs_start_ns(const struct process_stat *stat);
/* The name of the file that it runs, to be freed; NULL if we may not know. */
char *procfs_program_name(uint32_t pid);
/* The number after NAME in its status file, such as "Tgid" or "VmLib"; 0 if there is none. */
uint64_t procfs_status_number(uint32_t pid, const char *name);
/* Where its main program starts in its memory; 0 if we may not know. */
uint64_t procfs_entry_address(uint32_t pid);
/* Fills TEXT with the file /proc/PID/NAME, or else leaves it empty. */
bool procfs_read(uint32_t pid, const char *name, struct buffer *text);
/* A variable in the text of /proc/PID/environ, or NULL. */
const char *environment_value(struct buffer *environment, const char *name);
/* Needs CAP_SYS_PTRACE. False, with errno set, unless all LENGTH bytes were read. */
bool process_read_memory(uint32_t pid, uint64_t address, void *bytes, size_t length);
