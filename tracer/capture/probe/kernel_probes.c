#include "tracer/capture/probe/kernel_probes.h"

#include <errno.h>
#include <inttypes.h>

#include "schema/cli/log.h"
#include "tracer/capture/probe/kernel_support.h"
#include "tracer/capture/probe/kernel_symbols.h"
#include "tracer/capture/probe/perf_probe.h"

#define MAX_KALLSYMS_BYTES (256 << 20)

#define IN_OSD_CLIENT "libceph", "ceph_osdc_start_request"
#define IN_MDS_CLIENT "ceph", "ceph_mdsc_do_request"

/* The BPF object of each kernel source. The source itself is declared in profiles/probes. */
static const struct {
	const char *name;
	enum kernel_object object;
} sources[KERNEL_SOURCE_COUNT] = {
	{ "kernel", KERNEL_OBJECT_OSD },
	{ "mds", KERNEL_OBJECT_MDS },
};

/* In order of attachment. Probes that open requests come last, so that no end is missed. */
static const struct kprobe_site {
	enum kernel_probe probe;
	const char *source;
	const char *program;
	struct kernel_function function;
} sites[KERNEL_PROBE_COUNT] = {
	{ KERNEL_OSD_FINISH, "kernel", "osd_finish", { "finish_request", IN_OSD_CLIENT } },
	{ KERNEL_OSD_LINK, "kernel", "osd_link", { "link_request", IN_OSD_CLIENT } },
	{ KERNEL_MDS_REPLY, "mds", "mds_reply", { "mds_dispatch", IN_MDS_CLIENT } },
	{ KERNEL_MDS_END, "mds", "mds_end", { "__unregister_request", IN_MDS_CLIENT } },
	{ KERNEL_MDS_SEND, "mds", "mds_send", { "ceph_con_send", "libceph", "ceph_con_send" } },
	{ KERNEL_MDS_TRY, "mds", "mds_try", { "__do_request", IN_MDS_CLIENT } },
};

static void detach(struct kernel_probes *probes, struct kprobe_source *source)
{
	probe_guard_remove(runtime_guard(probes->runtime), source, NULL);
	source->link_count = 0;
}

/* A kprobe slows every process, so with -p or --osd it is used only if --source names it. */
static bool is_wanted(const struct kernel_probes *probes, const struct kprobe_source *source)
{
	const struct probe_choice *choice = &probes->selection->probes;

	return choice->sources ? choice->sources & source_bit(source->name)
			       : !selection_is_of_processes(probes->selection);
}

static bool attach_site(struct probe_guard *guard, struct kprobe_source *source,
			const struct kprobe_site *site, const struct bpf_object *programs,
			const char *kallsyms, struct error *err)
{
	int program = runtime_program_fd(programs, site->program), link;
	struct kernel_symbol symbol;

	if (!kernel_symbol_find(kallsyms, &site->function, &symbol, err))
		return false;
	link = perf_probe_attach_kprobe(program, symbol.address ? NULL : symbol.name,
					symbol.address, err);
	/* Some kernels reject the form module:name, so try the bare name. */
	if (link < 0 && !symbol.address && err->code == ENOENT && strchr(symbol.name, ':'))
		link = perf_probe_attach_kprobe(program, strchr(symbol.name, ':') + 1, 0, err);
	if (link < 0) {
		error_wrap(err, "%s", symbol.name);
		return (err->code == EPERM || err->code == EACCES) &&
		       attach_failure_explain(ATTEMPT_PERF_EVENT, err);
	}
	log_debug("attached %s at %s", site->program, symbol.name);
	probe_guard_adopt(guard, link, source);
	source->link_count++;
	return true;
}

static bool attach(struct kernel_probes *probes, struct kprobe_source *source,
		   struct buffer *kallsyms)
{
	struct error *err = &source->failure;
	SCOPED(bpf_object) programs = NULL;

	detach(probes, source);
	source->module_identity = kernel_module_identity(source->module);
	if (!kernel_support_check(source->module, err) ||
	    (!kallsyms->length &&
	     !buffer_read_file(kallsyms, "/proc/kallsyms", MAX_KALLSYMS_BYTES, err)))
		return false;
	programs = runtime_load_kernel_programs(probes->runtime, source->object, err);
	for (size_t i = 0; programs && i < KERNEL_PROBE_COUNT; i++) {
		if (!strcmp(sites[i].source, source->name) &&
		    !attach_site(runtime_guard(probes->runtime), source, &sites[i], programs,
				 buffer_string(kallsyms), err)) {
			detach(probes, source);
			break;
		}
	}
	return source->link_count;
}

bool kernel_probes_start(struct kernel_probes *probes, struct error *err)
{
	const struct probe_choice *choice = &probes->selection->probes;
	RELEASED_BY(buffer_release) struct buffer kallsyms = { 0 };
	struct error fuse;

	for (size_t i = 0; i < KERNEL_SOURCE_COUNT; i++) {
		struct kprobe_source *source = &probes->sources[i];

		source->name = sources[i].name;
		source->module = source_kernel_module(source->name);
		source->object = sources[i].object;
		if (!is_wanted(probes, source) || attach(probes, source, &kallsyms) ||
		    !choice->sources ||
		    (choice->one_source_will_do && kernel_probes_sources(probes)))
			continue;
		*err = source->failure;
		return error_wrap(err, "cannot trace the source '%s'", source->name);
	}
	if ((choice->sources & kernel_probes_sources(probes) & source_bit("mds")) &&
	    kernel_has_only_fuse_mounts(&fuse))
		log_error_as_warning(&fuse);
	return true;
}

/* Returns nothing when tracing a command, since the command may not use a kernel client. */
const char *kernel_probes_next_untraced(struct kernel_probes *probes)
{
	for (size_t i = 0; !probes->selection->command && i < KERNEL_SOURCE_COUNT; i++) {
		struct kprobe_source *source = &probes->sources[i];

		if (!is_wanted(probes, source) || source->link_count || source->is_noted_untraced)
			continue;
		source->is_noted_untraced =
			kernel_module_is_in_use("ceph") ||
			(source->object == KERNEL_OBJECT_OSD && kernel_module_is_in_use("rbd"));
		if (source->is_noted_untraced)
			return source->module;
	}
	return NULL;
}

void kernel_probes_forget_untraced(struct kernel_probes *probes)
{
	for (size_t i = 0; i < KERNEL_SOURCE_COUNT; i++)
		probes->sources[i].is_noted_untraced = false;
}

void kernel_probes_note_failures(const struct kernel_probes *probes)
{
	for (size_t i = 0; i < KERNEL_SOURCE_COUNT; i++) {
		const struct kprobe_source *source = &probes->sources[i];

		if (!is_wanted(probes, source) || source->link_count)
			continue;
		/* Log only the first failure: the second usually has the same cause. */
		log_note("leaving out %s: %s",
			 kernel_probes_sources(probes) ? source->name : "kernel clients",
			 source->failure.message);
		return;
	}
}

const char *kernel_probes_follow_modules(struct kernel_probes *probes)
{
	RELEASED_BY(buffer_release) struct buffer kallsyms = { 0 };

	for (size_t i = 0; i < KERNEL_SOURCE_COUNT; i++) {
		struct kprobe_source *source = &probes->sources[i];

		if (!is_wanted(probes, source) ||
		    kernel_module_identity(source->module) == source->module_identity)
			continue;
		if (attach(probes, source, &kallsyms))
			return source->module;
		log_note("leaving out %s: %s", source->name, source->failure.message);
	}
	return NULL;
}

unsigned kernel_probes_sources(const struct kernel_probes *probes)
{
	unsigned live = 0;

	for (size_t i = 0; i < KERNEL_SOURCE_COUNT; i++)
		live |= probes->sources[i].link_count ? source_bit(probes->sources[i].name) : 0;
	return live;
}

void kernel_probes_log_counters(const struct kernel_probes *probes)
{
	for (size_t i = 0; i < KERNEL_PROBE_COUNT; i++) {
		if (kernel_probes_sources(probes) & source_bit(sites[i].source))
			log_debug("probe %s (%s): %" PRIu64 " hits", sites[i].program,
				  sites[i].function.name, probes->hits[sites[i].probe]);
	}
}
