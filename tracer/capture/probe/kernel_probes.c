#include "tracer/capture/probe/kernel_probes.h"

#include <errno.h>
#include <inttypes.h>

#include "schema/cli/log.h"
#include "tracer/capture/probe/kernel_support.h"
#include "tracer/capture/probe/kernel_symbols.h"
#include "tracer/capture/probe/perf_probe.h"

#define LARGEST_KALLSYMS_BYTES (256 << 20)

#define IN_OSD_CLIENT "libceph", "ceph_osdc_start_request"
#define IN_MDS_CLIENT "ceph", "ceph_mdsc_do_request"

static const struct op_record {
	enum probe_source source;
	const char *name, *module;
	enum kernel_object object;
} parts[KERNEL_PART_COUNT] = {
	{ SOURCE_KERNEL, "kernel", "libceph", KERNEL_OBJECT_OSD },
	{ SOURCE_MDS, "mds", "ceph", KERNEL_OBJECT_MDS },
};

/* In the order of attachment: what opens a request comes last, or its end might be missed. */
static const struct site_of_probe {
	enum kernel_probe probe;
	enum probe_source source;
	const char *program;
	struct kernel_function function;
} sites[KERNEL_PROBE_COUNT] = {
	{ KERNEL_OSD_FINISH, SOURCE_KERNEL, "osd_finish", { "finish_request", IN_OSD_CLIENT } },
	{ KERNEL_OSD_LINK, SOURCE_KERNEL, "osd_link", { "link_request", IN_OSD_CLIENT } },
	{ KERNEL_MDS_REPLY, SOURCE_MDS, "mds_reply", { "mds_dispatch", IN_MDS_CLIENT } },
	{ KERNEL_MDS_END, SOURCE_MDS, "mds_end", { "__unregister_request", IN_MDS_CLIENT } },
	{ KERNEL_MDS_SEND,
	  SOURCE_MDS,
	  "mds_send",
	  { "ceph_con_send", "libceph", "ceph_con_send" } },
	{ KERNEL_MDS_TRY, SOURCE_MDS, "mds_try", { "__do_request", IN_MDS_CLIENT } },
};

static void detach(struct kernel_probes *probes, struct kernel_part *state)
{
	probe_guard_remove(runtime_guard(probes->runtime), state, NULL);
	state->link_count = 0;
}

/* A kprobe costs every process, so a choice of processes gets them only by asking. */
static bool is_wanted(const struct kernel_probes *probes, const struct op_record *part)
{
	const struct probe_choice *choice = &probes->selection->probes;

	return choice->sources ? choice->sources & part->source
			       : !selection_is_of_processes(probes->selection);
}

static bool attach_site(struct probe_guard *guard, struct kernel_part *state,
			const struct site_of_probe *site, const struct kernel_programs *programs,
			const char *kallsyms, struct error *err)
{
	int program = kernel_programs_fd(programs, site->program), link;
	struct kernel_symbol symbol;

	if (!kernel_symbol_find(kallsyms, &site->function, &symbol, err))
		return false;
	link = perf_probe_attach("kprobe", program, symbol.address ? NULL : symbol.name,
				 symbol.address, 0, err);
	/* Some kernels take no module's name, and refuse a name that is not unique. */
	if (link < 0 && !symbol.address && err->code == ENOENT && strchr(symbol.name, ':'))
		link = perf_probe_attach("kprobe", program, strchr(symbol.name, ':') + 1, 0, 0,
					 err);
	if (link < 0) {
		error_wrap(err, "%s", symbol.name);
		return (err->code == EPERM || err->code == EACCES) &&
		       attach_failure_explain(ATTEMPT_PERF_EVENT, err);
	}
	log_debug("attached %s at %s", site->program, symbol.name);
	probe_guard_adopt(guard, link, state);
	state->link_count++;
	return true;
}

static bool attach(struct kernel_probes *probes, size_t index, struct buffer *kallsyms)
{
	struct kernel_part *state = &probes->parts[index];
	const struct op_record *part = &parts[index];
	struct error *err = &state->failure;
	SCOPED(kernel_programs) programs = NULL;

	detach(probes, state);
	state->module_identity = kernel_module_identity(part->module);
	if (!kernel_support_check(part->module, err) ||
	    (!kallsyms->length &&
	     !buffer_read_file(kallsyms, "/proc/kallsyms", LARGEST_KALLSYMS_BYTES, err)))
		return false;
	programs = runtime_load_kernel_programs(probes->runtime, part->object, err);
	for (size_t i = 0; programs && i < KERNEL_PROBE_COUNT; i++) {
		if (sites[i].source == part->source &&
		    !attach_site(runtime_guard(probes->runtime), state, &sites[i], programs,
				 buffer_string(kallsyms), err)) {
			detach(probes, state);
			break;
		}
	}
	return state->link_count;
}

bool kernel_probes_start(struct kernel_probes *probes, struct error *err)
{
	const struct probe_choice *choice = &probes->selection->probes;
	RELEASED_BY(buffer_release) struct buffer kallsyms = { 0 };
	struct error fuse;

	for (size_t i = 0; i < KERNEL_PART_COUNT; i++) {
		if (!is_wanted(probes, &parts[i]) || attach(probes, i, &kallsyms) ||
		    !choice->sources ||
		    (choice->one_source_will_do && kernel_probes_sources(probes)))
			continue;
		*err = probes->parts[i].failure;
		return error_wrap(err, "cannot trace the source '%s'", parts[i].name);
	}
	if ((choice->sources & kernel_probes_sources(probes) & SOURCE_MDS) &&
	    kernel_has_only_fuse_mounts(&fuse))
		log_error_as_warning(&fuse);
	return true;
}

/* Nothing says whether a command would use a kernel client, but the whole host does. */
const char *kernel_probes_next_untraced(struct kernel_probes *probes)
{
	for (size_t i = 0; !probes->selection->command && i < KERNEL_PART_COUNT; i++) {
		struct kernel_part *part = &probes->parts[i];

		if (!is_wanted(probes, &parts[i]) || part->link_count || part->is_noted_untraced)
			continue;
		part->is_noted_untraced =
			kernel_module_is_in_use("ceph") ||
			(parts[i].source == SOURCE_KERNEL && kernel_module_is_in_use("rbd"));
		if (part->is_noted_untraced)
			return parts[i].module;
	}
	return NULL;
}

void kernel_probes_forget_untraced(struct kernel_probes *probes)
{
	for (size_t i = 0; i < KERNEL_PART_COUNT; i++)
		probes->parts[i].is_noted_untraced = false;
}

void kernel_probes_note_failures(const struct kernel_probes *probes)
{
	for (size_t i = 0; i < KERNEL_PART_COUNT; i++) {
		if (!is_wanted(probes, &parts[i]) || probes->parts[i].link_count)
			continue;
		/* The MDS client needs all that the OSD client does. */
		log_note("leaving out %s: %s",
			 kernel_probes_sources(probes) ? parts[i].name : "kernel clients",
			 probes->parts[i].failure.message);
		return;
	}
}

const char *kernel_probes_follow_modules(struct kernel_probes *probes)
{
	RELEASED_BY(buffer_release) struct buffer kallsyms = { 0 };

	for (size_t i = 0; i < KERNEL_PART_COUNT; i++) {
		if (!is_wanted(probes, &parts[i]) ||
		    kernel_module_identity(parts[i].module) == probes->parts[i].module_identity)
			continue;
		if (attach(probes, i, &kallsyms))
			return parts[i].module;
		log_note("leaving out %s: %s", parts[i].name, probes->parts[i].failure.message);
	}
	return NULL;
}

unsigned kernel_probes_sources(const struct kernel_probes *probes)
{
	unsigned sources = 0;

	for (size_t i = 0; i < KERNEL_PART_COUNT; i++)
		sources |= probes->parts[i].link_count ? parts[i].source : 0;
	return sources;
}

void kernel_probes_log_counters(const struct kernel_probes *probes)
{
	for (size_t i = 0; i < KERNEL_PROBE_COUNT; i++) {
		if (kernel_probes_sources(probes) & sites[i].source)
			log_debug("probe %s (%s): %" PRIu64 " hits", sites[i].program,
				  sites[i].function.name, probes->hits[sites[i].probe]);
	}
}
