#include "tracer/record/recording.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>

#include "schema/base/clock.h"
#include "schema/cli/log.h"
#include "schema/cli/stop.h"
#include "tracer/capture/host/command.h"
#include "tracer/capture/host/privileges.h"
#include "tracer/record/group_metadata.h"
#include "tracer/record/recording_metadata.h"

/* Every third tick. That leaves room in a second for the 200 ms that an OSD's row waits. */
#define FLUSH_NS (700 * NS_PER_MS)
/* Each waking finds the caches cold, so it is rare unless someone is watching the rows. */
#define PRINTING_WAIT_NS (20 * NS_PER_MS)
#define RECORDING_WAIT_NS (120 * NS_PER_MS)
/* For the files of a series, and for a tracer that is killed. */
#define COST_EVERY_NS (10 * NS_PER_S)
#define COMMAND_GRACE_NS (2 * NS_PER_S)

struct recording {
	const struct recording_options *options;
	struct record_output *record_output;
	struct capture *capture;
	struct command command;
	bool ended_command;
	uint64_t flush_ns; /* of the last flush, or 0 */
	uint64_t end_ns;   /* of -t, or UINT64_MAX */
	struct cost_mark live;
	uint64_t cost_ns; /* when the cost was last noted */
};

void recording_options_release(struct recording_options *options)
{
	number_list_release(&options->capture.selection.pids);
	number_list_release(&options->capture.selection.osds);
	string_list_release(&options->capture.profiles.first);
	probe_choice_release(&options->capture.selection.probes);
}

/* Takes them out of the store. One that is broken may be the one with the group that is missed. */
static bool load_profiles(const struct profile_search *search, struct profile_store *store,
			  struct profile_list *profiles, struct error *err)
{
	if (!profile_store_init(store, search, err))
		return false;
	for (size_t i = 0; i < store->count; i++) {
		struct error broken;

		if (stored_profile_load(store->items[i], &broken))
			*APPEND(profiles->items, profiles->count) = TAKE(store->items[i]->profile);
		else
			log_error_as_warning(&broken);
	}
	return true;
}

bool recording_check_groups(const struct usage *usage, const struct recording_options *options,
			    enum exit_status *status, struct error *err)
{
	const struct probe_choice *probes = &options->capture.selection.probes;
	RELEASED_BY(buffer_release) struct buffer help = { 0 };
	RELEASED_BY(profile_store_release) struct profile_store store = { 0 };
	RELEASED_BY(profile_list_release) struct profile_list profiles = { 0 };

	*status = EXIT_FAILED;
	if (probe_choice_needs_profiles(probes) &&
	    !load_profiles(&options->capture.profiles, &store, &profiles, err))
		return false;
	*status = EXIT_OK;
	if (probes->wants_help) {
		probe_groups_describe(probes, &profiles, &help);
		fputs(buffer_string(&help), stdout);
		return false;
	}
	if (!probe_choice_check(probes, &profiles, err))
		*status = options_misuse(usage, err, "--groups: %s", err->message);
	return *status == EXIT_OK;
}

static void update_facts(struct recording *recording)
{
	const struct target_list *attached = capture_attached(recording->capture);
	struct trace_writer *writer = record_output_writer(recording->record_output);

	if (!writer)
		return;
	for (size_t i = 0; i < attached->count; i++)
		metadata_set_file(writer, attached->items[i].file,
				  &recording->options->capture.selection.probes);
	trace_writer_set_lost(writer, capture_totals(recording->capture).lost);
	record_output_set_end(recording->record_output, capture_ended_us(recording->capture));
}

static void note_daemons(struct recording *recording)
{
	struct trace_writer *writer = record_output_writer(recording->record_output);

	if (writer)
		metadata_set_daemons(writer, capture_processes(recording->capture));
}

static void note_cost(struct recording *recording)
{
	struct trace_writer *writer = record_output_writer(recording->record_output);

	recording->cost_ns = monotonic_ns();
	if (writer)
		metadata_set_cost(writer, recording->live,
				  record_output_rows(recording->record_output));
}

static bool flush(struct recording *recording, struct error *err)
{
	recording->flush_ns = capture_tick_ns(recording->capture);
	update_facts(recording);
	note_daemons(recording);
	if (recording->flush_ns >= recording->cost_ns + COST_EVERY_NS)
		note_cost(recording);
	return record_output_flush_file(recording->record_output, err);
}

static bool turn(struct recording *recording, struct error *err)
{
	bool is_asked = stop_take_user_signal(), is_new;

	update_facts(recording);
	if (is_asked || record_output_file_is_ending(recording->record_output))
		note_cost(recording);
	if (!record_output_turn(recording->record_output, is_asked, &is_new, err))
		return false;
	if (!is_new)
		return true;
	if (!capture_restate(recording->capture, err) || !flush(recording, err))
		return false;
	record_output_end_repeats(recording->record_output);
	return true;
}

static bool step(struct recording *recording, uint64_t end_ns, struct error *err)
{
	uint64_t wait_ns = record_output_writer(recording->record_output) ? RECORDING_WAIT_NS
									  : PRINTING_WAIT_NS;

	wait_ns = min_u64(wait_ns, end_ns - min_u64(monotonic_ns(), end_ns));
	return capture_poll(recording->capture, wait_ns, err) && turn(recording, err) &&
	       record_output_flush_prints(recording->record_output, err) &&
	       (capture_tick_ns(recording->capture) < recording->flush_ns + FLUSH_NS ||
		flush(recording, err));
}

/* A file has a target for each process that it is probed in. */
static size_t count_files(const struct target_list *targets)
{
	size_t files = 0;

	for (size_t i = 0; i < targets->count; i++) {
		size_t first = 0;

		while (targets->items[first].file != targets->items[i].file)
			first++;
		files += first == i;
	}
	return files;
}

static void announce(const struct recording *recording)
{
	const struct recording_options *options = recording->options;
	RELEASED_BY(buffer_release) struct buffer what = { 0 };
	struct probe_choice kernel = { .sources = capture_kernel_sources(recording->capture) };
	size_t files = count_files(capture_attached(recording->capture));

	selection_describe(&options->capture.selection, &what);
	buffer_append_string(&what, " (");
	if (files)
		buffer_printf(&what, "%zu file%s%s", files, files == 1 ? "" : "s",
			      kernel.sources ? "; " : "");
	if (kernel.sources)
		probe_choice_describe_sources(&kernel, &what);
	buffer_append_string(&what, files || kernel.sources ? ")" : "nothing yet)");
	if (options->duration_us)
		buffer_printf(&what, " for %g s", (double)options->duration_us / 1e6);
	else if (!options->capture.selection.command)
		buffer_append_string(&what, "; Ctrl-C ends it");
	log_note("tracing %s", buffer_string(&what));
}

static bool start(struct recording *recording, struct error *err)
{
	const struct selection *selection = &recording->options->capture.selection;
	struct trace_writer *writer = record_output_writer(recording->record_output);
	/* Root needs this to make and delete files in another user's folder. */
	uint64_t for_output = series_is_wanted(&recording->options->record_output.series)
				      ? CAPABILITY(CAP_DAC_OVERRIDE)
				      : 0;
	uint64_t duration_us = recording->options->duration_us;
	struct selection in_use = *selection;

	record_output_set_processes(recording->record_output,
				    capture_processes(recording->capture));
	in_use.probes = groups_in_use(&selection->probes, capture_attached(recording->capture));
	recording->end_ns = duration_us ? monotonic_ns() + 1000 * duration_us : UINT64_MAX;
	capture_set_end(recording->capture, recording->end_ns,
			selection->command ? COMMAND_GRACE_NS : 0);
	if (!record_output_start(recording->record_output, err) ||
	    !capture_drop_privileges(recording->capture, for_output, err))
		return false;
	recording->live = cost_mark_now();
	recording->cost_ns = recording->live.monotonic_ns;
	if (writer)
		metadata_set_recording(writer, recording->options->host_name, &in_use,
				       capture_kernel_sources(recording->capture));
	/* The first write replaces an old file, so it waits until a command has proved to run. */
	if (!selection->command && !flush(recording, err))
		return false;
	announce(recording);
	return !selection->command ||
	       command_start(&recording->command,
			     targets_command_path(capture_targets(recording->capture)),
			     selection->command,
			     record_output_uses_standard_output(recording->record_output), err);
}

static bool has_target(struct recording *recording)
{
	if (recording->options->capture.selection.command)
		return command_is_running(&recording->command);
	if (!targets_all_ended(capture_targets(recording->capture)))
		return true;
	log_note("every traced process has ended");
	return false;
}

static bool run(struct recording *recording, struct error *err)
{
	uint64_t end_ns = recording->end_ns;
	bool ok = recording->flush_ns || flush(recording, err);

	while (ok && !stop_requested() && monotonic_ns() < end_ns && has_target(recording))
		ok = step(recording, end_ns, err);
	recording->ended_command = command_is_running(&recording->command);
	command_ask_to_end(&recording->command);
	end_ns = monotonic_ns() + COMMAND_GRACE_NS;
	while (ok && command_is_running(&recording->command) && monotonic_ns() < end_ns)
		ok = step(recording, end_ns, err);
	return ok;
}

static bool finish(struct recording *recording, struct error *err)
{
	struct trace_writer *writer = record_output_writer(recording->record_output);

	if (!capture_finish(recording->capture, err))
		return false;
	update_facts(recording);
	note_daemons(recording);
	note_cost(recording);
	if (writer)
		metadata_set_counters(writer, capture_totals(recording->capture));
	return record_output_finish(recording->record_output, err);
}

static void report_command(const struct recording *recording)
{
	int status = recording->command.wait_status;

	if (recording->command.pid)
		log_warning("the command (pid %d) was sent SIGTERM, and is still running",
			    recording->command.pid);
	else if (WIFEXITED(status) && WEXITSTATUS(status))
		log_warning("the command exited with status %d", WEXITSTATUS(status));
	else if (WIFSIGNALED(status) && !recording->ended_command && !stop_requested())
		log_warning("the command was killed by signal %d", WTERMSIG(status));
}

static enum exit_status finished_status(const struct capture *capture)
{
	return capture_totals(capture).lost || capture_left_untraced(capture) ? EXIT_INCOMPLETE
									      : EXIT_OK;
}

static enum exit_status conclude(const struct recording *recording)
{
	struct capture_totals totals = capture_totals(recording->capture);

	capture_log_counters(recording->capture);
	report_command(recording);
	record_output_report(recording->record_output,
			     capture_has_only_own_probes(recording->capture));
	if (totals.unreadable || totals.truncated)
		log_warning("%" PRIu64
			    " of the reads of the targets' memory failed; those values are unknown",
			    totals.unreadable + totals.truncated);
	if (totals.lost > totals.skipped)
		log_warning("%" PRIu64 " hits were lost, so ops are missing or incomplete; "
			    "record less, or use a larger --ring-size",
			    totals.lost - totals.skipped);
	if (totals.skipped)
		log_warning("the kernel skipped %" PRIu64 " hits while their CPU was in other BPF "
			    "work, so ops are missing or incomplete; stop other BPF tools",
			    totals.skipped);
	if (capture_left_untraced(recording->capture))
		log_warning("the recording is incomplete: a process was not traced, or only in "
			    "part; the warnings above say why");
	return finished_status(recording->capture);
}

enum exit_status recording_run(const struct recording_options *options, struct error *err)
{
	SCOPED(record_output) record_output = NULL;
	SCOPED(capture) capture = NULL;
	struct recording recording = { .options = options };
	struct error later;

	log_set_debug(options->debug);
	stop_catch_signals();
	stop_catch_user_signal();
	if (!clock_learn_offsets(err))
		return EXIT_FAILED;
	recording.record_output = record_output = record_output_open(&options->record_output, err);
	if (!record_output)
		return EXIT_FAILED;
	recording.capture = capture = capture_open(&options->capture, options->host_name,
						   record_output_sink(record_output), err);
	if (!capture || !start(&recording, err))
		return EXIT_FAILED;
	if (!run(&recording, err)) {
		/* Whatever went wrong, what was captured is kept if it can be. */
		capture_note_failure(capture, err->message, &later);
		finish(&recording, &later);
	} else if (finish(&recording, err)) {
		return conclude(&recording);
	}
	/* As with `| head`: the reader of the printed rows has all that it wants. */
	return err->code == EPIPE && !record_output_writer(record_output) ? finished_status(capture)
									  : EXIT_FAILED;
}
