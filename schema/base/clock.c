#include "schema/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "schema/base/buffer.h"
#include "schema/base/scoped.h"

#define OWN_NAMESPACE "/proc/self/ns/time"
#define CHILDRENS_NAMESPACE "/proc/self/ns/time_for_children"
#define TIME_NAMESPACE_FLAG 0x80 /* CLONE_NEWTIME, which glibc names only since 2.36 */

/* What our time namespace adds to the host's clocks. Set once, before any thread starts. */
static struct {
	uint64_t monotonic_ns;
	uint64_t boot_ns; /* 0 on Linux 5.11 and later, where /proc applies the offset itself */
} offsets;

/* A line is "monotonic SECONDS NANOSECONDS". A negative offset wraps around, as it should. */
uint64_t clock_offset_in(const char *text, const char *clock)
{
	const char *line = strstr(text, clock);
	uint64_t seconds;
	char *rest;

	if (!line)
		return 0;
	seconds = (uint64_t)strtoll(line + strlen(clock), &rest, 10);
	return seconds * NS_PER_S + strtoull(rest, NULL, 10);
}

/*
 * /proc gives the offsets of the namespace that children get. On older kernels, a program that
 * `unshare --time` runs without a fork is not in that one yet, and cannot start threads either.
 */
static bool enter_childrens_namespace(const struct stat *own, struct error *err)
{
	SCOPED_FD fd = open(CHILDRENS_NAMESPACE, O_RDONLY | O_CLOEXEC);
	struct stat childrens;

	if (fd >= 0 && fstat(fd, &childrens) == 0 &&
	    (childrens.st_ino == own->st_ino || setns(fd, TIME_NAMESPACE_FLAG) == 0))
		return true;
	error_errno(err, errno,
		    "cannot enter the time namespace that was created for this process");
	return error_remedy(err, "Run unshare with --fork.");
}

bool clock_learn_offsets(struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	struct utsname system;
	struct stat own;

	/* The kernel was built without time namespaces. */
	if (stat(OWN_NAMESPACE, &own) != 0)
		return true;
	if (!enter_childrens_namespace(&own, err) ||
	    !buffer_read_file(&text, "/proc/self/timens_offsets", 4096, err))
		return false;
	offsets.monotonic_ns = clock_offset_in(buffer_string(&text), "monotonic");
	if (uname(&system) == 0 && strverscmp(system.release, "5.11") < 0)
		offsets.boot_ns = clock_offset_in(buffer_string(&text), "boottime");
	return true;
}

uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC) - offsets.monotonic_ns;
}

uint64_t procfs_boot_clock_ns(void)
{
	return clock_ns(CLOCK_BOOTTIME) - offsets.boot_ns;
}
