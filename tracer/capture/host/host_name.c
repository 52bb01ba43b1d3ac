#include "tracer/capture/host/host_name.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/cli/log.h"
#include "schema/cli/thread.h"
#include "tracer/capture/host/container.h"

#define INITIAL_UTS_INODE 0xEFFFFFFEU /* the kernel's PROC_UTS_INIT_INO */

/* Also true in a chroot, and in a container that was given the host's namespace. */
static bool is_in_initial_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/uts", &status) == 0 && status.st_ino == INITIAL_UTS_INODE;
}

/* Returns SYSTEM, or NULL without the privilege. */
static void *uname_in_host_namespace(void *system)
{
	SCOPED_FREE char *path = memory_printf("/proc/%" PRIu32 "/ns/uts", host_process());
	SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && setns(fd, CLONE_NEWUTS) == 0 && uname(system) == 0 ? system : NULL;
}

/* A separate thread enters the host's namespace, so that a traced command stays in ours. */
static bool read_host_uts_name(struct utsname *system)
{
	void *answer = NULL;
	pthread_t thread;

	if (thread_start(&thread, uname_in_host_namespace, system))
		pthread_join(thread, &answer);
	return answer;
}

static bool read_etc_hostname(struct utsname *system)
{
	RELEASED_BY(process_root_release) struct process_root host = { .pid = host_process() };
	RELEASED_BY(buffer_release) struct buffer text = { 0 };

	if (!process_root_read_file(&host, "/etc/hostname", &text))
		return false;
	buffer_append_char(&text, '\0');
	for (char *rest = text.bytes, *line; (line = strsep(&rest, "\r\n"));) {
		if (*line && *line != '#' && strlen(line) < sizeof(system->nodename)) {
			snprintf(system->nodename, sizeof(system->nodename), "%s", line);
			return true;
		}
	}
	return false;
}

/* Podman and Docker give a container the start of its id as its host name. */
static bool is_container_id(const char *name)
{
	return strspn(name, "0123456789abcdef") == SHORT_ID_DIGITS && !name[SHORT_ID_DIGITS];
}

const char *host_name_find(struct utsname *system)
{
	bool is_of_host;

	uname(system);
	/* Our systemd unit forbids setns, but shares the host's root and inherits its name. */
	is_of_host = read_host_uts_name(system) || is_in_initial_namespace() ||
		     !process_roots_differ((uint32_t)getpid(), host_process()) ||
		     read_etc_hostname(system);
	if (!is_of_host || is_container_id(system->nodename))
		log_warning("the host name '%s' may be only this container's; give the container "
			    "--privileged and --pid=host, or name the host with --host-name",
			    system->nodename);
	return system->nodename;
}
