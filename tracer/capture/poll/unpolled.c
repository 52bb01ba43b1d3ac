#include "tracer/capture/poll/unpolled.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "schema/base/clock.h"
#include "schema/cli/log.h"
#include "tracer/capture/host/privileges.h"
#include "tracer/capture/host/procfs.h"
#include "tracer/capture/probe/runtime.h"

struct unpolled_process {
	uint32_t pid;
	uint64_t start_ticks;
	const char *reason;
	char *detail;
};

void unpolled_release(struct unpolled *unpolled)
{
	for (size_t i = 0; i < unpolled->count; i++)
		free(unpolled->items[i].detail);
	free(unpolled->items);
}

static bool write_event(struct unpolled *unpolled, const struct unpolled_process *process,
			struct error *err)
{
	return assembler_event(unpolled->assembler, monotonic_ns(), EVENT_UNPOLLED, process->pid,
			       ABSENT_VALUE, process->detail, err);
}

bool unpolled_add(struct unpolled *unpolled, uint32_t pid, const char *who, const char *reason,
		  struct error *err)
{
	struct process_stat stat = { 0 };
	struct unpolled_process *process;
	bool is_new_reason = true;

	if (pid && !procfs_stat(pid, &stat))
		return true;
	for (size_t i = 0; i < unpolled->count; i++) {
		process = &unpolled->items[i];
		if (strcmp(process->reason, reason) != 0)
			continue;
		if (process->pid == pid && process->start_ticks == stat.start_ticks)
			return true;
		is_new_reason = false;
	}
	/* The user has dropped that group, or has been warned that it is lost. */
	if (is_new_reason && strcmp(reason, UNPOLLED_WITHOUT_GROUP) != 0)
		log_note("ops that were stuck before the recording are unseen in %s: %s", who,
			 reason);
	process = APPEND(unpolled->items, unpolled->count);
	*process = (struct unpolled_process){ pid, stat.start_ticks, reason,
					      memory_printf("%s: %s", who, reason) };
	return write_event(unpolled, process, err);
}

bool unpolled_add_unreadable(struct unpolled *unpolled, const struct selection *selection,
			     struct error *err)
{
	if (selection->command || selection_is_of_processes(selection) ||
	    (privileges_held() & CAPABILITY(CAP_SYS_PTRACE)) ||
	    !(probe_choice_has_source(&selection->probes, "osd") ||
	      probe_choice_has_source(&selection->probes, "client")))
		return true;
	return unpolled_add(unpolled, 0, "other users' processes", UNPOLLED_DENIED, err);
}

bool unpolled_repeat_events(struct unpolled *unpolled, struct error *err)
{
	size_t total = unpolled->count;
	bool ok = true;

	unpolled->count = 0;
	for (size_t i = 0; i < total; i++) {
		struct unpolled_process process = unpolled->items[i];
		struct process_stat stat;

		if (process.pid &&
		    (!procfs_stat(process.pid, &stat) || stat.start_ticks != process.start_ticks)) {
			free(process.detail);
			continue;
		}
		unpolled->items[unpolled->count++] = process;
		ok = ok && write_event(unpolled, &process, err);
	}
	return ok;
}

bool poll_has_own_pid(uint32_t pid)
{
	uint64_t our_inode = runtime_pid_namespace().inode;
	SCOPED_FREE char *path = memory_printf("/proc/%" PRIu32 "/ns/pid", pid);
	struct stat status;

	return !our_inode || (stat(path, &status) == 0 && status.st_ino == our_inode);
}
