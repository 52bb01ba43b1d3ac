/* Reading /proc. A process can exit at any moment, so any of these functions can fail. */
#pragma once

#include "schema/base/buffer.h"
#include "schema/cli/option_values.h"

#define COMM_BYTES 16

struct process_stat {
	char comm[COMM_BYTES];
	uint32_t parent;
	bool is_kernel_thread;
	bool is_only_forked; /* it has not called exec since its fork */
	uint32_t thread_count;
	uint64_t major_faults;
	uint64_t start_ticks;	/* with the pid, identifies the process even if the pid is reused */
	uint64_t stack_address; /* changes at exec; 0 without the permission to read it */
};

/* For files in /proc and /sys. They give false or 0 if PATH cannot be read. */
bool system_file_contains(const char *path, const char *text);
long system_file_number(const char *path);

/* Fails unless /proc belongs to our PID namespace. */
bool procfs_check(struct error *err);
void procfs_list_pids(struct number_list *pids);

/* False if the process has ended, even if it is still a zombie. */
bool procfs_stat(uint32_t pid, struct process_stat *stat);
/* The same from the TEXT of /proc/PID/stat. */
bool procfs_parse_stat(const char *text, struct process_stat *stat);
/* The process's start time on the monotonic clock. It can be up to 10 ms early. */
uint64_t procfs_start_ns(const struct process_stat *stat);
size_t procfs_count_threads(uint32_t pid, const char *name);
/* The base name of the process's executable, to be freed. NULL if it cannot be read. */
char *procfs_program_name(uint32_t pid);
/* A number in /proc/PID/status, such as "Tgid" or "VmLib"; 0 if there is none. */
uint64_t procfs_status_number(uint32_t pid, const char *name);
/* The address of the executable's entry point in the process; 0 if it cannot be read. */
uint64_t procfs_entry_address(uint32_t pid);
/* The inode of the process's descriptor FD if that is a socket, or else 0. */
uint64_t procfs_socket_inode(uint32_t pid, int fd);
/* Fills TEXT with the file /proc/PID/NAME, or else leaves it empty. */
bool procfs_read(uint32_t pid, const char *name, struct buffer *text);
/* A variable in the text of /proc/PID/environ, or NULL. */
const char *environment_value(struct buffer *environment, const char *name);
/* Undoes the octal escapes in a path of /proc/PID/mountinfo, in place. Returns TEXT. */
char *mountinfo_unescape(char *text);
/* Needs CAP_SYS_PTRACE. False, with errno set, unless all LENGTH bytes were read. */
bool process_read_memory(uint32_t pid, uint64_t address, void *bytes, size_t length);
