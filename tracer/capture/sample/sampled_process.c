/*
 * None of the files that are read here takes the process's mmap_lock, as `maps` and `cmdline` do.
 * So a process that hangs in a page fault does not hold up the samples.
 */
#include "tracer/capture/sample/sampled_process.h"

#include <inttypes.h>

#include "schema/base/clock.h"
#include "tracer/capture/host/procfs.h"
#include "tracer/capture/sample/devices.h"
#include "tracer/capture/sample/threads.h"

#define MAX_OSD_THREADS 1024
/* Each costs time and memory, and any user can open half a million. */
#define MAX_DESCRIPTORS 65536

struct sampled_process {
	struct sample_target target;
	uint64_t begun_us,
		begun_ns; /* the start of this period, on both clocks; 0 before the first */
	uint64_t polls, paused_polls;
	bool has_unseen_freezer;
	struct value major_faults;
	struct machine machine; /* at the start of this period */
	struct thread_set threads;
	struct cgroup_set cgroups;
	struct cgroup_history limits;
	struct device_set devices;
	struct socket_set sockets;
};

void sample_sources_release(struct sample_sources *sources)
{
	kernel_files_release(&sources->files);
	machine_release(&sources->machine);
	tcp_tables_release(&sources->tcp_tables);
}

void sample_sources_refresh(struct sample_sources *sources)
{
	sources->round_ns = monotonic_ns();
	machine_read(&sources->machine, &sources->files);
}

struct sampled_process *sampled_process_create(struct sample_target target)
{
	struct sampled_process *process = NEW(struct sampled_process);

	process->target = target;
	process->threads = (struct thread_set){ .pid = target.pid, .is_osd = target.is_osd };
	process->sockets =
		(struct socket_set){ .pid = target.pid, .max_descriptors = MAX_DESCRIPTORS };
	return process;
}

void sampled_process_destroy(struct sampled_process *process, struct sample_sources *sources)
{
	socket_set_release(&process->sockets, &sources->tcp_tables);
	machine_release(&process->machine);
	thread_set_release(&process->threads);
	cgroup_set_release(&process->cgroups);
	cgroup_history_release(&process->limits);
	device_set_release(&process->devices);
	free(process);
}

/* Threads that the v1 freezer holds show as D, or on some kernels as R. */
static bool may_be_frozen(const struct thread_poll *poll)
{
	return !strchr(poll->states, 'S') || strchr(poll->states, 'D');
}

void sampled_process_poll(struct sampled_process *process, struct sample_sources *sources)
{
	struct kernel_files *files = &sources->files;
	struct value is_frozen = cgroup_set_is_frozen(&process->cgroups, files);
	struct thread_poll poll = thread_set_poll(&process->threads, files);
	bool is_paused = is_frozen.u || thread_set_is_stopped(&process->threads, files, &poll);

	if (!poll.count)
		return;
	/* It may have been frozen since, perhaps in a cgroup that it has only just entered. */
	if (!is_paused && may_be_frozen(&poll)) {
		cgroup_set_update(&process->cgroups, files, process->target.pid);
		is_frozen = cgroup_set_is_frozen(&process->cgroups, files);
		is_paused = is_frozen.u;
	}
	process->polls++;
	process->paused_polls += is_paused;
	process->has_unseen_freezer |= !value_present(&is_frozen);
	if (is_paused || value_present(&is_frozen) || strchr(poll.states, 'S'))
		thread_set_count_poll(&process->threads, &poll, is_paused);
}

static void sample_polls(struct sampled_process *process, struct sample *sample)
{
	sample->measures[HOST_POLLS] = value_uint(process->polls);
	if (process->paused_polls || !process->has_unseen_freezer)
		sample->measures[HOST_PAUSED_POLLS] = value_uint(process->paused_polls);
	process->polls = process->paused_polls = 0;
	process->has_unseen_freezer = false;
}

static void sample_memory(struct sampled_process *process, struct kernel_files *files,
			  const struct process_stat *stat, struct sample *sample)
{
	const char *status = kernel_file_read(files, "/proc/%" PRIu32 "/status", sample->pid);

	sample->measures[HOST_RESIDENT] =
		value_scaled(text_number_after(status, "VmRSS:"), 1024, 1);
	sample->measures[HOST_SWAP] = value_scaled(text_number_after(status, "VmSwap:"), 1024, 1);
	sample->measures[HOST_MAJOR_FAULTS] =
		counter_increase(&process->major_faults, value_uint(stat->major_faults));
}

/* Each part sets its own measures. At the first call, they only note their counters. */
static void measure(struct sampled_process *process, struct sample_sources *sources,
		    const struct process_stat *stat, struct sample *sample)
{
	struct kernel_files *files = &sources->files;
	bool is_osd = process->target.is_osd;

	sample_polls(process, sample);
	thread_set_sample(&process->threads, files, stat->thread_count,
			  is_osd ? MAX_OSD_THREADS : sources->max_client_threads, sample);
	sample_memory(process, files, stat, sample);
	machine_sample(&process->machine, &sources->machine, sample);
	machine_copy(&process->machine, &sources->machine);
	cgroup_set_update(&process->cgroups, files, sample->pid);
	cgroup_limits_sample(&process->limits, &process->cgroups, files, sample);
	socket_set_sample(&process->sockets, &sources->tcp_tables, sources->round_ns,
			  sample->measures, &sample->sockets);
	sample->devices = ABSENT_VALUE;
	if (is_osd)
		device_set_sample(&process->devices, &process->cgroups.of[CGROUP_IO], files,
				  sample);
}

struct sample *sampled_process_sample(struct sampled_process *process,
				      struct sample_sources *sources)
{
	const struct sample_target *target = &process->target;
	const char *text = kernel_file_read(&sources->files, "/proc/%" PRIu32 "/stat", target->pid);
	uint64_t now_ns = monotonic_ns();
	bool is_first = !process->begun_ns;
	SCOPED(sample) sample = NULL;
	struct process_stat stat;

	if (!text || !procfs_parse_stat(text, &stat) || stat.start_ticks != target->start_ticks)
		return NULL;
	sample = NEW(struct sample);
	sample->pid = target->pid;
	sample->start_ticks = target->start_ticks;
	sample->time_us = process->begun_us;
	sample->period_us = (now_ns - process->begun_ns) / 1000;
	process->begun_us = wall_clock_us();
	process->begun_ns = now_ns;
	measure(process, sources, &stat, sample);
	return is_first ? NULL : TAKE(sample);
}
