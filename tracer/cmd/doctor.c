/* cephtrace doctor: prints the results of the checks of this host. */
#include <stdio.h>

#include "schema/base/json.h"
#include "tracer/capture/doctor/doctor_checks.h"
#include "tracer/cmd/commands.h"
#include "tracer/cmd/host_options.h"
#include "tracer/format/escape.h"

#define STATUS_WIDTH 9
#define NAME_WIDTH 21

static const struct usage usage = {
	.command = "cephtrace doctor",
	.synopsis = "[OPTION...]",
	.summary = "Checks that this host can trace, and says what to fix if it cannot. It probes\n"
		   "only its own process. Run it with the same privileges as `cephtrace record`.\n"
		   "The exit status is 1 if a check failed.",
	.examples = "  cephtrace doctor\n"
		    "  cephtrace doctor --format json --profiles profiles",
};

static const char *const status_names[] = {
	[STATUS_OK] = "ok",
	[STATUS_SKIPPED] = "skipped",
	[STATUS_WARNING] = "warning",
	[STATUS_FAILED] = "failed",
};

static void append_text(struct buffer *out, const struct doctor_check *check)
{
	buffer_printf(out, "%-*s%-*s", STATUS_WIDTH, status_names[check->status], NAME_WIDTH,
		      check->name);
	escape_text(out, check->finding.message, strlen(check->finding.message));
	for (const char *line = check->finding.remedy; *line;) {
		size_t length = strcspn(line, "\n");

		buffer_printf(out, "\n%*s", STATUS_WIDTH + NAME_WIDTH, "");
		escape_text(out, line, length);
		line += length;
		if (*line == '\n')
			line++;
	}
	buffer_append_char(out, '\n');
}

static void append_json(struct buffer *out, const struct doctor_check *checks)
{
	struct json_writer json = { .out = out };

	json_open_array(&json, NULL);
	for (const struct doctor_check *check = checks; check < checks + CHECK_COUNT; check++) {
		if (check > checks)
			json_new_line(&json);
		json_open_object(&json, NULL);
		json_string(&json, "check", check->name);
		json_string(&json, "status", status_names[check->status]);
		json_string(&json, "finding", check->finding.message);
		json_string(&json, "remedy", *check->finding.remedy ? check->finding.remedy : NULL);
		json_close_object(&json);
	}
	json_close_array(&json);
	buffer_append_char(out, '\n');
}

enum exit_status doctor_main(int argc, char **argv, struct error *err)
{
	RELEASED_BY(host_options_release) struct host_options options = { 0 };
	RELEASED_BY(buffer_release) struct buffer out = { 0 };
	SCOPED_FREE struct doctor_check *checks = NULL;
	enum exit_status status;
	size_t failed = 0;

	if (!host_options_parse(&usage, argc, argv, &options, &status, err))
		return status;
	checks = doctor_checks_run(&options.profiles, err);
	if (!checks)
		return EXIT_FAILED;
	for (size_t i = 0; i < CHECK_COUNT; i++) {
		if (!options.as_json)
			append_text(&out, &checks[i]);
		failed += checks[i].status == STATUS_FAILED;
	}
	if (options.as_json)
		append_json(&out, checks);
	fputs(buffer_string(&out), stdout);
	if (!failed)
		return EXIT_OK;
	fflush(stdout);
	error_set(err, "%zu check%s failed", failed, failed == 1 ? "" : "s");
	return EXIT_FAILED;
}
