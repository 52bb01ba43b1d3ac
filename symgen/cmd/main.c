/* cephtrace-symgen: writes or checks the profiles of the binaries that it is given. */
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "schema/cli/log.h"
#include "schema/profile/spec_header.h"
#include "symgen/cmd/commands.h"
#include "symgen/input/gather.h"

#define DEPTH_NOT_GIVEN UINT64_MAX

struct build_ids {
	struct arena arena;
	struct string_list list;
};

struct symgen_settings {
	const char *output;
	struct string_list debug_folders;
	struct string_list spec_files;
	struct build_ids build_ids;
	struct number_list pids;
	const char *pattern;
	struct show_request show;
	bool check;
	bool strict;
	bool debug;
};

static const struct usage usage = {
	.command = "cephtrace-symgen",
	.synopsis = "-o DIR [OPTION...] [PATH...]",
	.summary =
		"Reads the debug data of Ceph's binaries, and writes DIR/<build-id>.yaml for "
		"each:\n"
		"the profile with which cephtrace traces that build on hosts without debug data.\n"
		"A PATH is a program, a library, a debug file, a .deb, .ddeb or .rpm package,\n"
		"a saved OCI or Docker image, or a folder of any of these.\n"
		"Debug data also comes from $DEBUGINFOD_URLS.\n"
		"With --probes, it adds your own probes, to Ceph or to any other program.\n"
		"--list and --show help you write probes, and need no -o.",
	.examples = "  cephtrace-symgen -o profiles /usr/bin/ceph-osd /usr/lib64/librados.so.2\n"
		    "  cephtrace-symgen -o profiles packages/*.rpm\n"
		    "  cephtrace-symgen -o profiles ceph-image.tar debuginfo-rpms/\n"
		    "  cephtrace-symgen -o profiles --pid 2667\n"
		    "  cephtrace-symgen -o profiles --probes mine.yaml /usr/bin/ceph-osd\n"
		    "  cephtrace-symgen --list 'OSD::*queue*' /usr/bin/ceph-osd\n"
		    "  cephtrace-symgen --show OSD::dequeue_op /usr/bin/ceph-osd\n"
		    "  cephtrace-symgen --show OSD::dequeue_op --path op.reqid --depth 2 -p 2667\n"
		    "  cephtrace-symgen --show python:function__entry /usr/bin/python3\n"
		    "  cephtrace-symgen --check profiles packages",
};

static bool option_build_ids(void *destination, const char *text, struct error *err)
{
	struct build_ids *ids = destination;
	char *rest = arena_strdup(&ids->arena, text);

	for (char *id; (id = strsep(&rest, ","));) {
		if (!build_id_normalize(id))
			return error_set(err, "'%s' is not a whole build-id in hexadecimal", id);
		*APPEND(ids->list.items, ids->list.count) = id;
	}
	return true;
}

static bool option_depth(void *destination, const char *text, struct error *err)
{
	if (!isdigit((unsigned char)text[0]) || text[1])
		return error_set(err, "'%s' is not a number from 0 to 9", text);
	*(uint64_t *)destination = text[0] - '0';
	return true;
}

#define AT(member) offsetof(struct symgen_settings, member)

static const struct option_spec options[] = {
	{ "output", 'o', "DIR", option_string, AT(output),
	  "write the profiles here; created if missing" },
	{ "pid", 'p', "PID,...", option_numbers, AT(pids),
	  "use the binaries that these processes have loaded" },
	{ "build-id", 0, "ID,...", option_build_ids, AT(build_ids),
	  "use only these binaries; look for them in the PATHs,\nthe processes, this host and "
	  "debuginfod" },
	{ "debug-dir", 0, "DIR", option_strings, AT(debug_folders),
	  "look here for debug files, before /usr/lib/debug;\nmay be repeated" },
	{ "probes", 0, "SPEC", option_strings, AT(spec_files),
	  "add the probes of this spec to the built-in ones;\nmay be repeated" },
	{ "check", 0, NULL, option_flag, AT(check),
	  "write nothing: check the profiles in DIR or the\nPATHs, and list what each lacks" },
	{ "strict", 0, NULL, option_flag, AT(strict),
	  "fail if a profile lacks a group of probes; for the\nCI of a release" },
	{ "list", 0, "PATTERN", option_string, AT(pattern),
	  "list the functions and USDT probes whose names\ncontain PATTERN, or match it if it has "
	  "* or ?" },
	{ "show", 0, "FUNCTION", option_string, AT(show.function),
	  "show the parameters of a function or USDT probe\nand their members, as paths for a "
	  "spec" },
	{ "path", 0, "PATH", option_string, AT(show.path), "with --show: start at this member" },
	{ "depth", 0, "N", option_depth, AT(show.depth),
	  "with --show: levels of members to show; 1 by default" },
	{ "debug", 'd', NULL, option_flag, AT(debug),
	  "log the files searched and the probes left out" },
	{ 0 },
};

static void settings_release(struct symgen_settings *settings)
{
	string_list_release(&settings->debug_folders);
	string_list_release(&settings->spec_files);
	string_list_release(&settings->build_ids.list);
	arena_release(&settings->build_ids.arena);
	number_list_release(&settings->pids);
}

static bool load_specs(const struct symgen_settings *settings, struct spec_set *specs,
		       struct error *err)
{
	for (const char *name = builtin_specs, *text; *name; name = text + strlen(text) + 1) {
		text = name + strlen(name) + 1;
		if (!spec_set_parse_built_in(specs, text, name, err))
			return false;
	}
	specs->on_loss = settings->strict ? LOSS_REFUSE : LOSS_WARN;
	for (size_t i = 0; i < settings->spec_files.count; i++) {
		if (!spec_set_load(specs, settings->spec_files.items[i], err))
			return false;
	}
	return true;
}

static bool check_folder(const char *path, struct error *err)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return error_errno(err, errno, "cannot use the folder %s", path);
	return S_ISDIR(status.st_mode) || error_set(err, "%s is not a folder", path);
}

static bool make_folder(const char *path, struct error *err)
{
	for (const char *end = path; *end;) {
		SCOPED_FREE char *part = NULL;

		end = strchrnul(end + 1, '/');
		part = memory_printf("%.*s", (int)(end - path), path);
		if (access(part, F_OK) != 0 && mkdir(part, 0777) != 0 && errno != EEXIST)
			return error_errno(err, errno, "cannot create the folder %s", part);
	}
	return check_folder(path, err);
}

static bool prepare(const struct symgen_settings *settings, struct binary_batch *batch,
		    struct error *err)
{
	struct string_list *folders = &batch->inputs.known.debug_folders;
	struct rlimit limit;

	/* Each file of a package is held open. */
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	for (size_t i = 0; i < settings->debug_folders.count; i++) {
		if (!check_folder(settings->debug_folders.items[i], err))
			return error_wrap(err, "--debug-dir");
		*APPEND(folders->items, folders->count) = settings->debug_folders.items[i];
	}
	return load_specs(settings, &batch->specs, err) &&
	       (settings->check || !settings->output || make_folder(settings->output, err));
}

static bool is_named_like_text(const char *path)
{
	return fnmatch("*.@(yaml|yml|json)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static void gather(const struct symgen_settings *settings, const struct operands *paths,
		   struct inputs *inputs)
{
	if (settings->check && settings->output)
		inputs_add_path(inputs, settings->output);
	for (size_t i = 0; i < paths->count; i++) {
		if (settings->check && is_named_like_text(paths->items[i]))
			*APPEND(inputs->profiles.items, inputs->profiles.count) = paths->items[i];
		else
			inputs_add_path(inputs, paths->items[i]);
	}
	for (size_t i = 0; i < settings->pids.count; i++)
		inputs_add_process(inputs, settings->pids.items[i]);
}

/* Returns the usage error, or NULL. */
static const char *misuse_in(const struct symgen_settings *settings, const struct operands *paths)
{
	int tasks = (settings->output || settings->check) + (settings->pattern != NULL) +
		    (settings->show.function != NULL);

	if (!settings->show.function &&
	    (settings->show.path || settings->show.depth != DEPTH_NOT_GIVEN))
		return "--path and --depth go with --show";
	if (!tasks)
		return "-o DIR is missing: give a folder for the profiles";
	if (tasks > 1)
		return "--list and --show cannot be combined with each other, -o or --check";
	if (settings->strict && !settings->output && !settings->check)
		return "--strict goes with -o or --check";
	if (!paths->count && !settings->pids.count && !settings->build_ids.list.count &&
	    !(settings->check && settings->output))
		return "give at least one PATH, --pid or --build-id";
	return NULL;
}

static enum exit_status run(int argc, char **argv, struct error *err)
{
	RELEASED_BY(settings_release)
	struct symgen_settings settings = { .show.depth = DEPTH_NOT_GIVEN };
	RELEASED_BY(batch_release)
	struct binary_batch batch = { .modules.known = &batch.inputs.known };
	const struct option_set sets[] = { { "Options", options, &settings }, { 0 } };
	struct operands operands;
	enum exit_status status;

	if (!options_parse(&usage, sets, argc, argv, &operands, &status, err))
		return status;
	if (misuse_in(&settings, &operands))
		return options_misuse(&usage, err, "%s", misuse_in(&settings, &operands));
	if (settings.show.depth == DEPTH_NOT_GIVEN)
		settings.show.depth = 1;
	log_set_debug(settings.debug);
	if (!prepare(&settings, &batch, err))
		return EXIT_FAILED;
	gather(&settings, &operands, &batch.inputs);
	batch_choose(&batch, &settings.build_ids.list, settings.pattern || settings.show.function);
	if (settings.pattern)
		batch_list(&batch, settings.pattern);
	else if (settings.show.function)
		batch_show(&batch, &settings.show);
	else if (settings.check)
		batch_check(&batch);
	else
		batch_generate(&batch, settings.output);
	log_end_progress();
	if (fflush(stdout) || ferror(stdout))
		error_set(err, "cannot write to standard output");
	return batch.inputs.failures || ferror(stdout) ? EXIT_FAILED : EXIT_OK;
}

int main(int argc, char **argv)
{
	struct error err = { 0 };
	enum exit_status status;

	log_set_program(usage.command);
	signal(SIGXFSZ, SIG_IGN); /* the write then fails, and its temporary file is removed */
	status = run(argc, argv, &err);
	if (err.message[0])
		log_error(&err);
	return (int)status;
}
