#include "tracer/capture/host/attach_failure.h"

#include <errno.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "schema/base/scoped.h"
#include "tracer/capture/host/privileges.h"
#include "tracer/capture/host/procfs.h"

#define FOR_PROBES (CAPABILITY(CAP_BPF) | CAPABILITY(CAP_PERFMON))
#define FOR_MAPPED_FILES (CAPABILITY(CAP_SYS_ADMIN) | CAPABILITY(CAP_CHECKPOINT_RESTORE))

long perf_event_paranoid(void)
{
	return system_file_number("/proc/sys/kernel/perf_event_paranoid");
}

/* Uses the kernel version, since the memlock limit itself could make a test of BPF fail. */
bool attach_failure_memlock_applies(void)
{
	struct utsname system;

	return uname(&system) == 0 && strverscmp(system.release, "5.11") < 0;
}

static bool is_memlock_limited(void)
{
	struct rlimit limit;

	return attach_failure_memlock_applies() && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
	       limit.rlim_cur != RLIM_INFINITY;
}

/* An invalid request gives EINVAL only if the caller may use the bpf system call at all. */
static bool is_bpf_denied(void)
{
	union bpf_attr invalid = { .map_type = UINT32_MAX };

	return syscall(SYS_bpf, BPF_MAP_CREATE, &invalid, sizeof(invalid)) < 0 && errno != EINVAL;
}

/* Asks for the perf event that needs the least privilege: the caller's own CPU time. */
static bool is_perf_denied(void)
{
	struct perf_event_attr request = { .size = sizeof(request),
					   .type = PERF_TYPE_SOFTWARE,
					   .config = PERF_COUNT_SW_TASK_CLOCK,
					   .exclude_kernel = 1 };
	SCOPED_FD event = (int)syscall(SYS_perf_event_open, &request, 0, -1, -1, 0);

	return event < 0;
}

static bool has_seccomp_filter(void)
{
	return procfs_status_number((uint32_t)getpid(), "Seccomp");
}

static bool is_locked_down(void)
{
	const char *path = "/sys/kernel/security/lockdown";

	return system_file_contains(path, "[") && !system_file_contains(path, "[none]");
}

static bool has_sys_admin(void)
{
	return privileges_held() & CAPABILITY(CAP_SYS_ADMIN);
}

static uint64_t missing_for_probes(void)
{
	return has_sys_admin() ? 0 : FOR_PROBES & ~privileges_held();
}

static enum attach_failure find_for_perf_event(int code)
{
	if (code == EACCES && !has_sys_admin())
		return is_perf_denied() && perf_event_paranoid() > 2 ? ATTACH_FAILURE_PARANOID
								     : ATTACH_FAILURE_CAPABILITIES;
	return !is_perf_denied() && is_locked_down() ? ATTACH_FAILURE_LOCKDOWN
						     : ATTACH_FAILURE_POLICY;
}

enum attach_failure attach_failure_find(enum attempt attempt, int code)
{
	if (code == ENOSYS || code == EINVAL || code == EOPNOTSUPP || code == ENOENT)
		return ATTACH_FAILURE_KERNEL;
	if (code != EPERM && code != EACCES)
		return ATTACH_FAILURE_UNKNOWN;
	if (missing_for_probes() || !privileges_apply_to_host())
		return ATTACH_FAILURE_CAPABILITIES;
	if (attempt == ATTEMPT_PERF_EVENT)
		return find_for_perf_event(code);
	if (is_bpf_denied())
		return !has_seccomp_filter() && is_locked_down() ? ATTACH_FAILURE_LOCKDOWN
								 : ATTACH_FAILURE_POLICY;
	return code == EPERM && is_memlock_limited() ? ATTACH_FAILURE_MEMLOCK
						     : ATTACH_FAILURE_POLICY;
}

static bool suggest_privileges(struct error *err)
{
	if (geteuid() != 0)
		return error_remedy(err, "Run as root, for example with sudo.");
	return error_remedy(err, "Grant the missing capability to this container or service.");
}

static bool explain_capabilities(struct error *err)
{
	uint64_t missing = missing_for_probes();

	if (!privileges_apply_to_host()) {
		error_remedy(err, "This is a user namespace, whose capabilities do not cover BPF.");
		return error_remedy(
			err, "Run cephtrace on the host, or in a container that is not rootless.");
	}
	if (missing)
		error_remedy(err, "This process lacks %s.",
			     missing == FOR_PROBES	      ? "CAP_BPF and CAP_PERFMON"
			     : missing == CAPABILITY(CAP_BPF) ? "CAP_BPF"
							      : "CAP_PERFMON");
	else
		error_remedy(err,
			     "This process lacks CAP_SYS_ADMIN, which this kernel requires for "
			     "probes.");
	return suggest_privileges(err);
}

static bool explain_policy(struct error *err)
{
	if (has_seccomp_filter()) {
		error_remedy(err,
			     "A seccomp filter is in force. Either it or a security module forbids "
			     "the call.");
		return error_remedy(err,
				    "Allow the calls bpf and perf_event_open; for a container, "
				    "add:  --security-opt seccomp=unconfined");
	}
	error_remedy(err, "A security module, such as SELinux or AppArmor, seems to forbid it.");
	return error_remedy(err,
			    "Look for the denial in the audit log, and allow BPF and perf events.");
}

bool attach_failure_explain(enum attempt attempt, struct error *err)
{
	switch (err->remedy[0] ? ATTACH_FAILURE_UNKNOWN : attach_failure_find(attempt, err->code)) {
	case ATTACH_FAILURE_CAPABILITIES:
		return explain_capabilities(err);
	case ATTACH_FAILURE_LOCKDOWN:
		error_remedy(err, "The kernel is locked down.");
		return error_remedy(err, "Boot with lockdown=integrity, or without Secure Boot.");
	case ATTACH_FAILURE_PARANOID:
		error_remedy(err,
			     "kernel.perf_event_paranoid is %ld, which requires CAP_SYS_ADMIN.",
			     perf_event_paranoid());
		return error_remedy(
			err, "Grant CAP_SYS_ADMIN. On some kernels it is enough to run:  sysctl "
			     "kernel.perf_event_paranoid=2");
	case ATTACH_FAILURE_MEMLOCK:
		error_remedy(err,
			     "This kernel counts BPF's memory against the memlock limit, which "
			     "is too low.");
		return error_remedy(err,
				    "Grant CAP_SYS_RESOURCE, or first run:  ulimit -l unlimited");
	case ATTACH_FAILURE_POLICY:
		return explain_policy(err);
	case ATTACH_FAILURE_KERNEL:
		error_remedy(err, "The kernel lacks a feature%s.",
			     has_seccomp_filter() ? ", or a seccomp filter hides it" : "");
		return error_remedy(err, "Use Linux 5.8 or later, built with CONFIG_BPF_SYSCALL, "
					 "CONFIG_BPF_EVENTS and CONFIG_UPROBE_EVENTS.");
	default:
		return false;
	}
}

bool attach_failure_explain_unreadable(struct error *err)
{
	uint64_t held = privileges_held();
	bool may_read = held & (CAPABILITY(CAP_DAC_READ_SEARCH) | CAPABILITY(CAP_DAC_OVERRIDE));

	if (err->code != EPERM && err->code != EACCES)
		return false;
	if (!(held & CAPABILITY(CAP_SYS_PTRACE)))
		error_remedy(err, "This process lacks CAP_SYS_PTRACE, which it needs to see other "
				  "processes' mapped files.");
	else if (!may_read && err->code == EACCES)
		error_remedy(err,
			     "This process lacks CAP_DAC_READ_SEARCH, which it needs to read other "
			     "users' files.");
	else if (!(held & FOR_MAPPED_FILES))
		error_remedy(err,
			     "This process lacks CAP_CHECKPOINT_RESTORE, which it needs to open a "
			     "mapped file that was replaced or is in a chroot.");
	else
		return error_remedy(err,
				    "A security module or a user namespace denies access to that "
				    "process. This matters only if it uses Ceph.");
	return suggest_privileges(err);
}
