#include "tracer/capture/probe/perf_probe.h"

#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "schema/base/buffer.h"
#include "schema/base/scoped.h"

/* As /sys/bus/event_source/devices/uprobe/format/ref_ctr_offset says, since Linux 4.20. */
#define SEMAPHORE_SHIFT 32

static bool read_type(const char *kind, uint32_t *type, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	char path[64];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", kind);
	if (!buffer_read_file(&text, path, 64, err))
		return error_remedy(err,
				    "Mount /sys, and use a kernel that has CONFIG_%cPROBE_EVENTS.",
				    toupper(*kind));
	*type = (uint32_t)strtoul(buffer_string(&text), NULL, 10);
	return true;
}

bool perf_probe_is_supported(const char *kind)
{
	struct error ignored;
	uint32_t type;

	return read_type(kind, &type, &ignored);
}

static int attach(const char *kind, int program_fd, struct perf_event_attr request, uint32_t pid,
		  struct error *err)
{
	int event;

	request.size = sizeof(request);
	if (!read_type(kind, &request.type, err))
		return -1;
	/* An event for all processes must name a CPU, but its program runs on every one. */
	event = (int)syscall(SYS_perf_event_open, &request, pid ? (pid_t)pid : -1, pid ? -1 : 0, -1,
			     PERF_FLAG_FD_CLOEXEC);
	if (event >= 0 && ioctl(event, PERF_EVENT_IOC_SET_BPF, program_fd) == 0)
		return event;
	error_errno(err, errno, "cannot make a %s", kind);
	scoped_close(&event);
	return -1;
}

int perf_probe_attach_kprobe(int program_fd, const char *name, uint64_t address, struct error *err)
{
	struct perf_event_attr request = { .config1 = (uintptr_t)name, .config2 = address };

	return attach("kprobe", program_fd, request, 0, err);
}

int perf_probe_attach_uprobe(int program_fd, const char *path, uint64_t file_offset,
			     uint64_t semaphore_offset, uint32_t pid, struct error *err)
{
	struct perf_event_attr request = { .config = semaphore_offset << SEMAPHORE_SHIFT,
					   .config1 = (uintptr_t)path,
					   .config2 = file_offset };

	return attach("uprobe", program_fd, request, pid, err);
}
