/* kfstrace, and kerneltrace, which differs only in its default mode */
#include <strings.h>

#include "tracer/cmd/classic_options.h"
#include "tracer/cmd/commands.h"

#define SUMMARY                                                                          \
	"Prints each request of the kernel's CephFS mounts and RBD images as it ends.\n" \
	"It needs no profile. To save a full trace, use `cephtrace record`.\n"

static const struct usage kfstrace_usage = {
	.command = "kfstrace",
	.synopsis = "[OPTION...]",
	.summary = SUMMARY "The default mode is mds.",
	.examples = "  kfstrace -l 10000\n"
		    "  kfstrace -m all -t 30",
};

static const struct usage kerneltrace_usage = {
	.command = "kerneltrace",
	.synopsis = "[OPTION...]",
	.summary = SUMMARY "The default mode is osd.",
	.examples = "  kerneltrace -l 10000\n"
		    "  kerneltrace -m all -t 30",
};

static bool option_mode(void *destination, const char *text, struct error *err)
{
	struct probe_choice *probes = destination;

	probes->one_source_will_do = !strcasecmp(text, "all");
	if (probes->one_source_will_do)
		probes->sources = builtin()->kernel_sources;
	else if (!strcasecmp(text, "mds"))
		probes->sources = source_bit("mds");
	else if (!strcasecmp(text, "osd"))
		probes->sources = source_bit("kernel");
	else
		return error_set(err, "'%s' is not a mode: use mds, osd or all", text);
	return true;
}

static bool option_microseconds(void *destination, const char *text, struct error *err)
{
	return duration_parse(text, 1, destination, err);
}

#define AT(member) offsetof(struct recording_options, member)

static const struct option_spec own_specs[] = {
	{ "mode", 'm', "MODE", option_mode, AT(capture.selection.probes),
	  "the requests to trace: mds, osd or all" },
	{ "latency", 'l', "MICROSECONDS", option_microseconds, AT(sinks.min_latency_us),
	  "leave out ops whose caller waited less than this" },
	{ 0 },
};

static enum exit_status run(const struct usage *usage, const char *source, int argc, char **argv,
			    struct error *err)
{
	RELEASED_BY(classic_options_release) struct classic_options options = { 0 };
	const struct option_set sets[] = { { "Options", own_specs, &options.recording },
					   { NULL, classic_option_specs, &options },
					   { 0 } };
	enum exit_status status;

	options.recording.capture.selection.probes.sources = source_bit(source);
	if (!classic_parse(usage, sets, &options, argc, argv, &status, err))
		return status;
	return classic_run(&options, err);
}

enum exit_status kfstrace_main(int argc, char **argv, struct error *err)
{
	return run(&kfstrace_usage, "mds", argc, argv, err);
}

enum exit_status kerneltrace_main(int argc, char **argv, struct error *err)
{
	return run(&kerneltrace_usage, "kernel", argc, argv, err);
}
