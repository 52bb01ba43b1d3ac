#include "tracer/capture/host/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/uio.h>

#include "schema/base/clock.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"

/* A command line has at most 6 MiB, unless the process has changed its bounds with prctl. */
#define MAX_FILE_BYTES (8 << 20)
#define MAX_SYSTEM_FILE_BYTES (64 << 20)
#define ONLY_FORKED_FLAG 0x00000040
#define KERNEL_THREAD_FLAG 0x00200000

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_MAJOR_FAULTS = 12,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_START_STACK = 28,
};

bool system_file_contains(const char *path, const char *text)
{
	RELEASED_BY(buffer_release) struct buffer content = { 0 };
	struct error ignored;

	return buffer_read_file(&content, path, MAX_SYSTEM_FILE_BYTES, &ignored) &&
	       strstr(buffer_string(&content), text);
}

long system_file_number(const char *path)
{
	RELEASED_BY(buffer_release) struct buffer content = { 0 };
	struct error ignored;

	buffer_read_file(&content, path, MAX_SYSTEM_FILE_BYTES, &ignored);
	return strtol(buffer_string(&content), NULL, 10);
}

/* Unlike stat, readlink never waits for the file system of a descriptor that is no socket. */
uint64_t procfs_socket_inode(uint32_t pid, int fd)
{
	static const char prefix[] = "socket:[";
	SCOPED_FREE char *path = memory_printf("/proc/%u/fd/%d", pid, fd);
	char target[32] = "";

	if (readlink(path, target, sizeof(target) - 1) < 0 ||
	    strncmp(target, prefix, strlen(prefix)) != 0)
		return 0;
	return strtoull(target + strlen(prefix), NULL, 10);
}

bool procfs_read(uint32_t pid, const char *name, struct buffer *text)
{
	struct error ignored;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/%s", pid, name);
	if (buffer_read_file(text, path, MAX_FILE_BYTES, &ignored))
		return true;
	text->length = 0;
	return false;
}

/* NSpid lists our pid in each namespace from that of /proc down to ours. There must be one. */
bool procfs_check(struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	const char *line;

	if (buffer_read_file(&text, "/proc/self/status", MAX_FILE_BYTES, err)) {
		line = strstr(buffer_string(&text), "\nNSpid:\t");
		if (!line || line[8 + strspn(line + 8, "0123456789")] == '\n')
			return true;
	}
	error_set(err, "/proc is missing, or is that of another PID namespace");
	return error_remedy(err,
			    "Mount this namespace's /proc, or for a container add:  --pid=host");
}

uint64_t procfs_start_ns(const struct process_stat *stat)
{
	uint64_t since_boot_ns = stat->start_ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
	uint64_t now_ns = monotonic_ns();

	return now_ns - min_u64(now_ns, procfs_boot_clock_ns() - since_boot_ns);
}

char *procfs_program_name(uint32_t pid)
{
	char link[32], path[PATH_MAX] = "";
	char *mark;

	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/exe", pid);
	if (readlink(link, path, sizeof(path) - 1) <= 0)
		return NULL;
	mark = strstr(path, " (deleted)");
	if (mark)
		*mark = '\0';
	return memory_strdup(basename(path));
}

uint64_t procfs_entry_address(uint32_t pid)
{
	RELEASED_BY(buffer_release) struct buffer vector = { 0 };
	uint64_t pair[2];

	procfs_read(pid, "auxv", &vector);
	for (size_t at = 0; at + sizeof(pair) <= vector.length; at += sizeof(pair)) {
		memcpy(pair, vector.bytes + at, sizeof(pair));
		if (pair[0] == AT_ENTRY)
			return pair[1];
	}
	return 0;
}

static void list_ids(const char *path, struct number_list *pids)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		if (isdigit((unsigned char)entry->d_name[0]))
			*APPEND(pids->items, pids->count) = strtoull(entry->d_name, NULL, 10);
	}
	closedir(folder);
}

void procfs_list_pids(struct number_list *pids)
{
	list_ids("/proc", pids);
}

size_t procfs_count_threads(uint32_t pid, const char *name)
{
	SCOPED_FREE char *folder = memory_printf("/proc/%" PRIu32 "/task", pid);
	SCOPED_FREE char *line = memory_printf("%s\n", name);
	RELEASED_BY(number_list_release) struct number_list ids = { 0 };
	size_t count = 0;

	list_ids(folder, &ids);
	for (size_t i = 0; i < ids.count; i++) {
		SCOPED_FREE char *path = memory_printf("%s/%" PRIu64 "/comm", folder, ids.items[i]);

		count += system_file_contains(path, line);
	}
	return count;
}

bool procfs_stat(uint32_t pid, struct process_stat *stat)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };

	return procfs_read(pid, "stat", &text) && procfs_parse_stat(buffer_string(&text), stat);
}

bool procfs_parse_stat(const char *text, struct process_stat *stat)
{
	uint64_t fields[STAT_START_STACK + 1] = { 0 };
	const char *name, *name_end;
	char *next, state;

	/* The name may itself hold parentheses and spaces. */
	name = strchr(text, '(');
	name_end = strrchr(text, ')');
	if (!name || !name_end || strlen(name_end) < 4)
		return false;
	state = name_end[2];
	next = (char *)name_end + 3;
	for (size_t i = STAT_STATE + 1; i < ARRAY_SIZE(fields); i++)
		fields[i] = strtoull(next, &next, 10);
	*stat = (struct process_stat){
		.parent = (uint32_t)fields[STAT_PARENT],
		.is_kernel_thread = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG,
		.is_only_forked = fields[STAT_FLAGS] & ONLY_FORKED_FLAG,
		.thread_count = (uint32_t)fields[STAT_THREADS],
		.major_faults = fields[STAT_MAJOR_FAULTS],
		.start_ticks = fields[STAT_START_TIME],
		.stack_address = fields[STAT_START_STACK],
	};
	memcpy(stat->comm, name + 1, min_u64((size_t)(name_end - name - 1), COMM_BYTES - 1));
	/* A main thread that has exited shows as a zombie while the other threads still run. */
	return (state != 'Z' && state != 'X') || fields[STAT_THREADS] > 1;
}

uint64_t procfs_status_number(uint32_t pid, const char *name)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	const char *line;
	char prefix[32];

	snprintf(prefix, sizeof(prefix), "\n%s:", name);
	procfs_read(pid, "status", &text);
	line = strstr(buffer_string(&text), prefix);
	return line ? strtoull(line + strlen(prefix), NULL, 10) : 0;
}

bool process_read_memory(uint32_t pid, uint64_t address, void *bytes, size_t length)
{
	struct iovec local = { bytes, length };
	struct iovec remote = { (void *)address, length }; /* NOLINT(performance-no-int-to-ptr) */

	return process_vm_readv((pid_t)pid, &local, 1, &remote, 1, 0) == (ssize_t)length;
}

const char *environment_value(struct buffer *environment, const char *name)
{
	const char *entry = buffer_string(environment), *end = entry + environment->length;
	size_t length = strlen(name);

	for (; entry < end; entry += strlen(entry) + 1) {
		if (!strncmp(entry, name, length) && entry[length] == '=')
			return entry + length + 1;
	}
	return NULL;
}

char *mountinfo_unescape(char *text)
{
	char *out = text;

	for (const char *at = text; *at; at++) {
		if (*at != '\\' || strspn(at + 1, "01234567") < 3) {
			*out++ = *at;
			continue;
		}
		*out++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
		at += 3;
	}
	*out = '\0';
	return text;
}
