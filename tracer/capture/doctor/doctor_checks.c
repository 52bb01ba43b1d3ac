#include "tracer/capture/doctor/doctor_checks.h"

#include <sys/utsname.h>

#include "tracer/capture/doctor/process_list.h"
#include "tracer/capture/doctor/self_test.h"
#include "tracer/capture/host/privileges.h"
#include "tracer/capture/probe/kernel_support.h"
#include "tracer/capture/probe/runtime.h"
#include "tracer/capture/target/missing_profiles.h"

static const char *const check_names[CHECK_COUNT] = {
	[CHECK_CAPABILITIES] = "capabilities",
	[CHECK_KERNEL] = "kernel",
	[CHECK_LOCKDOWN] = "lockdown",
	[CHECK_PARANOID] = "perf_event_paranoid",
	[CHECK_MEMLOCK] = "memlock",
	[CHECK_POLICY] = "security_policy",
	[CHECK_PROBE] = "probe",
	[CHECK_PROCESSES] = "processes",
	[CHECK_PROFILES] = "profiles",
	[CHECK_GROUPS] = "groups",
	[CHECK_KERNEL_CLIENTS] = "kernel_clients",
};

static const enum check_id check_of_obstacle[] = {
	[ATTACH_FAILURE_UNKNOWN] = CHECK_PROBE,
	[ATTACH_FAILURE_CAPABILITIES] = CHECK_CAPABILITIES,
	[ATTACH_FAILURE_LOCKDOWN] = CHECK_LOCKDOWN,
	[ATTACH_FAILURE_PARANOID] = CHECK_PARANOID,
	[ATTACH_FAILURE_MEMLOCK] = CHECK_MEMLOCK,
	[ATTACH_FAILURE_POLICY] = CHECK_POLICY,
	[ATTACH_FAILURE_KERNEL] = CHECK_KERNEL,
};

static void describe_success(struct check *checks, enum uprobe_method method)
{
	bool is_perf = method == UPROBE_PERF_EVENT;
	struct utsname system;

	uname(&system);
	error_set(&checks[CHECK_CAPABILITIES].finding, "enough to attach probes");
	error_set(&checks[CHECK_KERNEL].finding, "Linux %s has the ring buffer and uprobes",
		  system.release);
	error_set(&checks[CHECK_PARANOID].finding, "%ld, which %s", attach_failure_paranoia(),
		  is_perf ? "lets this process make probes" : "matters only for kernel clients");
	error_set(&checks[CHECK_MEMLOCK].finding, "%s",
		  attach_failure_memlock_applies() ? "the limit is high enough"
						   : "this kernel does not apply it to BPF");
	error_set(&checks[CHECK_POLICY].finding,
		  "no seccomp filter or security module is in the way");
	error_set(&checks[CHECK_PROBE].finding, "one in this process fired, as %s",
		  is_perf ? "a perf event" : "a uprobe_multi link");
	if (kernel_forbids_kprobes(&checks[CHECK_LOCKDOWN].finding))
		checks[CHECK_LOCKDOWN].verdict = VERDICT_WARNING;
	else
		error_set(&checks[CHECK_LOCKDOWN].finding, "none that is in the way");
}

static bool check_probes(struct check *checks)
{
	struct error refusal = { 0 };
	struct self_test trial;
	enum check_id culprit;

	if (self_test_run(&trial, &refusal)) {
		describe_success(checks, trial.method);
		return true;
	}
	culprit = check_of_obstacle[trial.obstacle];
	for (enum check_id i = 0; i <= CHECK_PROBE; i++) {
		checks[i].verdict = VERDICT_SKIPPED;
		error_set(&checks[i].finding, "not known until the check '%s' passes",
			  check_names[culprit]);
	}
	checks[culprit].verdict = VERDICT_FAILED;
	checks[culprit].finding = refusal;
	return false;
}

static void check_processes(struct check *check, const struct process_list *survey)
{
	check->verdict = VERDICT_WARNING;
	if (survey->closed_count) {
		check->finding = survey->closed;
	} else if (runtime_pid_namespace().inode) {
		error_set(&check->finding, "only those of this PID namespace can be seen");
		error_remedy(&check->finding,
			     "To trace the host from a container, give it the host's: "
			     "--pid=host, or hostPID.");
	} else {
		check->verdict = VERDICT_OK;
		error_set(&check->finding, "all can be looked at");
	}
}

static const struct listed_process *find_shortfall(const struct process_list *survey)
{
	for (size_t i = 0; i < survey->process_count; i++) {
		if (survey->processes[i].shortfall.count)
			return &survey->processes[i];
	}
	return NULL;
}

static void explain_unusable(const struct ceph_file *file, struct error *finding)
{
	if (file->is_outdated) {
		ceph_file_explain_outdated(file, finding);
		return;
	}
	error_set(finding, "profile %s cannot be used", file->stored->path);
	error_remedy(finding, "Remove it, or make it again:  cephtrace-symgen -o profiles %s",
		     file->elf->path);
}

static void check_profiles(struct check *check, const struct process_list *survey)
{
	RELEASED_BY(target_list_release) struct target_list missing = { 0 };
	const struct listed_process *incomplete = find_shortfall(survey);
	const struct ceph_file *unusable = NULL;
	size_t lacking_count = 0;

	for (size_t i = 0; i < survey->file_count; i++) {
		struct ceph_file *file = survey->files[i].file;

		lacking_count += !survey->files[i].is_traceable;
		if (!file->stored)
			*APPEND(missing.items, missing.count) =
				(struct target){ file, 0, file->found_in_pid };
		else if (!survey->files[i].is_traceable)
			unusable = file;
	}
	check->verdict = VERDICT_FAILED;
	if (unusable) {
		explain_unusable(unusable, &check->finding);
	} else if (missing.count) {
		missing_profiles_explain(&missing, false, &check->finding);
	} else if (incomplete) {
		client_shortfall_explain(&incomplete->shortfall, incomplete->pid, &check->finding);
	} else if (survey->process_count) {
		check->verdict = VERDICT_OK;
		error_set(&check->finding, "every process to trace has its own; there are %zu",
			  survey->process_count);
	} else {
		check->verdict = VERDICT_SKIPPED;
		error_set(&check->finding, "%s", process_list_why_empty(survey));
	}
	if (lacking_count > 1)
		error_remedy(&check->finding, "%zu files lack one in all; see:  cephtrace list",
			     lacking_count);
}

static void add_causes(const struct ceph_file *file, struct error *finding)
{
	for (size_t i = 0; i < file->lost_groups.count; i++) {
		const struct lost_group *group = &file->lost_groups.items[i];
		SCOPED_FREE char *cause = lost_group_cause(group);

		error_remedy(finding, "%s, in %s: %s", group->name, file->elf->path, cause);
	}
}

static void check_groups(struct check *check, const struct process_list *survey)
{
	RELEASED_BY(buffer_release) struct buffer names = { 0 };
	bool has_profile = false, lacks_essential = false;

	for (size_t i = 0; i < builtin()->group_count; i++) {
		const char *name = builtin()->groups[i]->name;
		bool is_lost = false;

		for (size_t j = 0; j < survey->file_count; j++) {
			has_profile |= survey->files[j].is_traceable;
			is_lost |= !!lost_groups_find(&survey->files[j].file->lost_groups, name);
		}
		if (is_lost)
			buffer_printf(&names, "%s%s", names.length ? ", " : "", name);
		lacks_essential |= is_lost && builtin()->groups[i]->is_essential;
	}
	if (names.length) {
		check->verdict = lacks_essential ? VERDICT_FAILED : VERDICT_WARNING;
		error_set(&check->finding, "these are unavailable: %s", buffer_string(&names));
		error_remedy(&check->finding,
			     "See what each gives:  cephtrace record --groups help");
		for (size_t i = 0; i < survey->file_count; i++)
			add_causes(survey->files[i].file, &check->finding);
	} else if (has_profile) {
		check->verdict = VERDICT_OK;
		error_set(&check->finding, "no profile in use lacks one");
	} else {
		check->verdict = VERDICT_SKIPPED;
		error_set(&check->finding, "no running process has a profile");
	}
}

static void check_kernel_clients(struct check *check, bool probes_work)
{
	const char *module = kernel_module_identity("ceph") ? "ceph" : "libceph";

	check->verdict = VERDICT_SKIPPED;
	if (!kernel_module_identity(module)) {
		error_set(&check->finding, "no Ceph module is loaded");
	} else if (!probes_work) {
		error_set(&check->finding, "not known until a probe works");
	} else if (!kernel_support_check(module, &check->finding)) {
		check->verdict = VERDICT_WARNING;
	} else if (!(privileges_held() & CAPABILITY(CAP_SYS_ADMIN))) {
		check->verdict = VERDICT_WARNING;
		error_set(&check->finding, "reading a module's BTF takes CAP_SYS_ADMIN");
		error_remedy(&check->finding, "Grant that to trace them.");
	} else {
		check->verdict = VERDICT_OK;
		error_set(&check->finding, "the kernel has kprobes, and BTF for its module %s",
			  module);
	}
}

struct check *doctor_checks_run(const struct profile_search *search, struct error *err)
{
	RELEASED_BY(process_list_release) struct process_list survey;
	struct check *checks;

	if (!process_list_take(&survey, search, &(struct probe_choice){ 0 }, err))
		return NULL;
	checks = memory_alloc(CHECK_COUNT, sizeof(*checks));
	for (size_t i = 0; i < CHECK_COUNT; i++)
		checks[i].name = check_names[i];
	check_kernel_clients(&checks[CHECK_KERNEL_CLIENTS], check_probes(checks));
	check_processes(&checks[CHECK_PROCESSES], &survey);
	check_profiles(&checks[CHECK_PROFILES], &survey);
	check_groups(&checks[CHECK_GROUPS], &survey);
	return checks;
}
