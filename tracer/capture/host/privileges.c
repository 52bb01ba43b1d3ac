#include "tracer/capture/host/privileges.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HOST_USER_NAMESPACE_INODE 0xeffffffdu

static long transfer(long call, struct __user_cap_data_struct *halves)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };

	return syscall(call, &header, halves);
}

uint64_t privileges_held(void)
{
	struct __user_cap_data_struct halves[2] = { 0 };

	transfer(SYS_capget, halves);
	return (uint64_t)halves[1].effective << 32 | halves[0].effective;
}

bool privileges_apply_to_host(void)
{
	struct stat status;

	return stat("/proc/self/ns/user", &status) != 0 ||
	       status.st_ino == HOST_USER_NAMESPACE_INODE;
}

bool privileges_keep_only(uint64_t capabilities, struct error *err)
{
	uint64_t kept = privileges_held() & capabilities;
	struct __user_cap_data_struct halves[2] = {
		{ .effective = (uint32_t)kept, .permitted = (uint32_t)kept },
		{ .effective = (uint32_t)(kept >> 32), .permitted = (uint32_t)(kept >> 32) },
	};

	/* Without NO_NEW_PRIVS, root would regain every capability by running a program. */
	return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && transfer(SYS_capset, halves) == 0) ||
	       error_errno(err, errno, "cannot give up capabilities");
}

void privileges_raise_limit(int resource)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resource, &limit);
	}
}
