#include "tracer/capture/poll/remote_read.h"

#include <errno.h>

#include "schema/cli/log.h"
#include "tracer/capture/host/procfs.h"

#define MAX_TRIES 3

/* The BPF program's steps are compiled here too. No plan that runs here reads a C string. */
#define bpf_probe_read_user(to, length, from) \
	(process_read_memory(scratch->header.pid, (uintptr_t)(from), to, length) ? 0 : -1)
#define bpf_probe_read_user_str(to, room, from) (-1)
#include "bpf/plan_steps.h"

void remote_reader_release(struct remote_reader *remote_reader)
{
	for (size_t i = 0; i < remote_reader->plan_count; i++)
		plan_destroy(remote_reader->plans[i]);
	free((void *)remote_reader->plans);
	free(remote_reader->scratches[0]);
	free(remote_reader->scratches[1]);
	hit_decoder_release(&remote_reader->decoder);
}

/* Compiles PROBE as if its only argument were in the first register. The plan is cached. */
static const struct plan *get_plan(struct remote_reader *remote_reader,
				   const struct profile *profile, const struct probe *probe)
{
	struct argument argument = { .location = {
					     .type = { SCALAR_POINTER, 64, 0 },
					     .base = profile->architecture->registers[0].name } };
	struct site site = { .arguments = &argument, .argument_count = 1 };
	struct error ignored;
	struct plan *plan;

	for (size_t i = 0; i < remote_reader->plan_count; i++) {
		if (remote_reader->plans[i]->probe == probe)
			return remote_reader->plans[i];
	}
	if (probe->sites[0].argument_count != 1)
		return NULL;
	argument.name = probe->sites[0].arguments[0].name;
	plan = plan_compile(profile, probe, &site, &ignored);
	if (plan)
		*APPEND(remote_reader->plans, remote_reader->plan_count) = plan;
	return plan;
}

static void run_plan(struct scratch *scratch, const struct read_plan *plan, uint32_t pid,
		     uint64_t address)
{
	scratch->header.pid = pid;
	memcpy(scratch->hit + sizeof(struct hit_header), &address, sizeof(address));
	plan_begin(scratch, plan->first_step, 1);
	for (bool more = plan->first_step != STEP_END; more;)
		more = plan_step(scratch, plan);
}

static bool is_readable(struct remote_reader *remote_reader, uint32_t pid, uint64_t address)
{
	char byte;

	if (!(pid & HIT_PID_FOREIGN) && process_read_memory(pid, address, &byte, 1))
		return true;
	if (!remote_reader->was_refused && ((pid & HIT_PID_FOREIGN) || errno == EPERM)) {
		remote_reader->was_refused = true;
		log_warning(
			"cannot read an OSD's memory, so its stuck ops have no stage or object; "
			"that needs CAP_SYS_PTRACE and the host's PID namespace");
	}
	return false;
}

/* The process keeps running, so a result counts only if two consecutive runs agree. */
const struct value *remote_read_fields(struct remote_reader *remote_reader, uint32_t pid,
				       const struct profile *profile, const struct probe *probe,
				       uint64_t address)
{
	const struct plan *plan = get_plan(remote_reader, profile, probe);
	struct scratch **runs = remote_reader->scratches;

	if (!plan || !is_readable(remote_reader, pid, address))
		return NULL;
	for (size_t i = 0; i <= MAX_TRIES; i++) {
		runs[i % 2] = runs[i % 2] ?: NEW(struct scratch);
		run_plan(runs[i % 2], &plan->steps, pid, address);
		if (i && runs[0]->length == runs[1]->length &&
		    !memcmp(runs[0]->hit, runs[1]->hit, runs[0]->length))
			return hit_decode(&remote_reader->decoder, plan,
					  runs[0]->hit + sizeof(struct hit_header),
					  runs[0]->length - sizeof(struct hit_header));
	}
	return NULL;
}
