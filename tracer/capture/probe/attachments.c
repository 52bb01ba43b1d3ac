#include "tracer/capture/probe/attachments.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "schema/cli/log.h"

/* The kernel's own ENOTSUPP, which it gives for an instruction that it cannot probe. */
#define KERNEL_ENOTSUPP 524
#define WRITER_WAIT_MS 250
#define WRITER_POLL_MS 10

/* A site that is ready to be attached. */
struct pending_site {
	const struct target *target;
	const struct probe *probe;
	const struct site *site;
	size_t program;
};

struct pending_list {
	enum probe_use use;
	struct pending_site *items;
	size_t count;
};

static void pending_list_release(struct pending_list *list)
{
	free(list->items);
}

void attachments_prune(struct attachments *attachments, const struct targets *targets)
{
	probe_guard_prune_files(runtime_guard(attachments->runtime));
	probe_guard_prune_processes(runtime_guard(attachments->runtime), targets);
	unavailable_list_drop_retired(&attachments->unavailable);
}

void attachments_release(struct attachments *attachments)
{
	for (size_t i = 0; i < attachments->program_count; i++) {
		scoped_close(&attachments->programs[i].fd);
		plan_destroy(attachments->programs[i].plan);
	}
	free(attachments->programs);
	unavailable_list_release(&attachments->unavailable);
}

static bool find_program(struct attachments *attachments, const struct profile *profile,
			 const struct probe *probe, const struct site *site, size_t *index,
			 struct error *err)
{
	SCOPED(plan) plan = plan_compile(profile, probe, site, err);
	const struct binding *binding;

	if (!plan)
		return false;
	for (*index = 0; *index < attachments->program_count; ++*index) {
		if (plan_equals(attachments->programs[*index].plan, plan))
			return true;
	}
	binding = assembler_bind(attachments->assembler, profile, probe, err);
	if (!binding)
		return false;
	*APPEND(attachments->programs, attachments->program_count) =
		(struct probe_program){ .plan = TAKE(plan), .binding = binding, .fd = -1 };
	return true;
}

static bool prepare_profile(struct attachments *attachments, const struct target *target,
			    const struct profile *profile, struct pending_list *pending,
			    struct error *err)
{
	if (!assembler_check_profile(profile, err))
		return false;
	unavailable_list_add_unsafe(&attachments->unavailable, target, attachments->choice,
				    pending->use);
	for (size_t i = 0; i < profile->probe_count; i++) {
		const struct probe *probe = &profile->probes[i];

		if (!assembler_knows(probe)) {
			log_debug("%s: leaving out probe %s", target->file->elf->path, probe->name);
			continue;
		}
		if (probe_choice_use(attachments->choice, probe) != pending->use ||
		    unavailable_list_has(&attachments->unavailable, target->file, probe))
			continue;
		for (size_t j = 0; j < probe->site_count; j++) {
			struct pending_site *next = APPEND(pending->items, pending->count);

			*next = (struct pending_site){ .target = target,
						       .probe = probe,
						       .site = &probe->sites[j] };
			if (!find_program(attachments, profile, probe, next->site, &next->program,
					  err))
				return false;
		}
	}
	return true;
}

/*
 * Refuses a file that is open for writing, since its code could change under the probes. A writer
 * often closes the file soon, so wait briefly. Do not wait if root does not own the file: its owner
 * could then stall the tracer.
 */
static void refuse_if_being_written(struct ceph_file *file)
{
	int waited_ms = file->is_owned_by_root ? 0 : WRITER_WAIT_MS;
	struct error why;

	if (file->is_guarded || !ceph_file_is_traceable(file))
		return;
	while ((file->had_writer = ceph_file_has_writer(file)) && waited_ms < WRITER_WAIT_MS) {
		poll(NULL, 0, WRITER_POLL_MS);
		waited_ms += WRITER_POLL_MS;
	}
	if (!file->had_writer)
		return;
	error_set(&why, "%s is open for writing, and a probe would corrupt new code in it",
		  file->elf->path);
	error_remedy(&why,
		     "It can be probed once its writer has closed it. To find the writer:  "
		     "fuser -v %s",
		     file->elf->path);
	ceph_file_refuse(file, &why);
}

static void prepare(struct attachments *attachments, const struct target *target,
		    struct pending_list *pending)
{
	struct ceph_file *file = target->file;
	size_t earlier_count = pending->count;
	struct error why;

	refuse_if_being_written(file);
	if (!ceph_file_is_traceable(file) ||
	    prepare_profile(attachments, target, file->stored->profile, pending, &why))
		return;
	pending->count = earlier_count;
	error_wrap(&why, "cannot use profile %s", file->stored->path);
	error_remedy(&why, "Make it again:  cephtrace-symgen -o profiles %s", file->elf->path);
	ceph_file_refuse(file, &why);
}

/*
 * Marks FILE as refused and returns true, since any user can load a bad file and that must not end
 * the recording. During startup, the errors below are fatal: they mean that no file can be probed.
 */
static bool refuse_file_or_fail(const struct attachments *attachments, struct ceph_file *file,
				struct error *err)
{
	if (!attachments->has_started && (err->code == EPERM || err->code == EACCES ||
					  err->code == ENOENT || err->code == ENOSYS))
		return false;
	ceph_file_refuse(file, err);
	return true;
}

static bool load_program(struct attachments *attachments, const struct pending_site *pending,
			 struct error *err)
{
	struct probe_program *program = &attachments->programs[pending->program];

	if (program->fd >= 0 || pending->target->file->refusal)
		return true;
	program->fd = runtime_load_plan(attachments->runtime, (uint32_t)pending->program,
					&program->plan->steps, err);
	return program->fd >= 0 || refuse_file_or_fail(attachments, pending->target->file, err);
}

/* Detaches the other sites of a probe that the kernel refused, and the probes that need it. */
static void withdraw(struct attachments *attachments, const struct pending_site *refused)
{
	struct unavailable_list *list = &attachments->unavailable;
	size_t first = list->count;
	struct error why;

	error_set(&why, "the kernel refuses to probe the instruction at offset 0x%" PRIx64,
		  refused->site->file_offset);
	unavailable_list_add(list, refused->target, attachments->choice, refused->probe, &why);
	for (size_t i = first; i < list->count; i++) {
		if (probe_guard_remove(runtime_guard(attachments->runtime), refused->target->file,
				       list->items[i].probe))
			attachments->has_withdrawn = true;
	}
}

static bool attach(struct attachments *attachments, const struct pending_site *pending,
		   struct error *err)
{
	const struct probe_program *program = &attachments->programs[pending->program];
	struct ceph_file *file = pending->target->file;
	struct uprobe_request request = { .method = runtime_uprobe_method(attachments->runtime),
					  .program_fd = program->fd,
					  .file = file,
					  .probe = pending->probe,
					  .site = pending->site,
					  .pid = pending->target->pid };

	if (unavailable_list_has(&attachments->unavailable, file, pending->probe))
		return true;
	if (probe_guard_attach(runtime_guard(attachments->runtime), &request, err)) {
		log_debug("attached %s (%s) at %s+0x%" PRIx64, program->plan->probe->name,
			  program->plan->probe->function ?: "built in", file->elf->path,
			  pending->site->file_offset);
	} else if (err->code == ESRCH) {
		log_debug("process %" PRIu32 " ended before it could be probed", request.pid);
	} else if (err->code == KERNEL_ENOTSUPP) {
		withdraw(attachments, pending);
	} else {
		error_wrap(err, "%s: probe %s", file->elf->path, program->plan->probe->name);
		return refuse_file_or_fail(attachments, file, err);
	}
	return true;
}

bool attachments_add(struct attachments *attachments, const struct target_list *targets,
		     enum probe_use use, struct error *err)
{
	RELEASED_BY(pending_list_release) struct pending_list pending = { .use = use };

	for (size_t i = 0; i < targets->count; i++)
		prepare(attachments, &targets->items[i], &pending);
	for (size_t i = 0; i < pending.count; i++) {
		if (!load_program(attachments, &pending.items[i], err))
			return false;
	}
	/* Probes that open ops are attached last, over all files, so that no op's end is missed. */
	for (int opening = 0; opening <= 1; opening++) {
		for (size_t i = 0; i < pending.count; i++) {
			const struct probe_program *program =
				&attachments->programs[pending.items[i].program];

			if (pending.items[i].target->file->refusal)
				continue;
			if (binding_opens_ops(program->binding) == opening &&
			    !attach(attachments, &pending.items[i], err))
				return false;
		}
	}
	probe_guard_prune_files(runtime_guard(attachments->runtime));
	return true;
}
