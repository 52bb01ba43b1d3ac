#include "tracer/capture/target/missing_profiles.h"

#include <inttypes.h>
#include <stdio.h>

#include "schema/cli/log.h"

/* The remedy lists at most this many paths. Mapped files come first, and then libraries. */
#define MAX_PATHS_IN_REMEDY 6

static void describe(const struct target *target, bool others_are_traced, struct error *err)
{
	const struct elf_file *elf = target->file->elf;
	const char *effect =
		others_are_traced ? ": its ops will be missed, or lack their start or end" : "";
	char user[32] = "";

	if (target->mapped_by_pid)
		snprintf(user, sizeof(user), " of process %" PRIu32, target->mapped_by_pid);
	if (target->file->out_of_reach) {
		error_set(err, "cannot probe %s%s, since %s%s", elf->path, user,
			  target->file->out_of_reach, effect);
		return;
	}
	if (target->file->refusal) {
		*err = *target->file->refusal;
		if (others_are_traced)
			error_wrap(err, "leaving out %s%s, whose ops will be missed", elf->path,
				   user);
		return;
	}
	if (target->mapped_by_pid)
		snprintf(user, sizeof(user), "pid %" PRIu32 ", ", target->mapped_by_pid);
	error_set(err, "no profile for %s (%sbuild-id %s)%s", elf->path, user,
		  elf->build_id[0] ? elf->build_id : "none", effect);
}

static void add_remedy(const struct target_list *missing, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer paths = { 0 };
	RELEASED_BY(file_set_release) struct file_set files = { 0 };

	for (size_t i = 0; i < missing->count; i++) {
		if (!missing->items[i].file->out_of_reach && !missing->items[i].file->stored)
			file_set_add(&files, missing->items[i].file);
	}
	if (!files.count)
		return;
	for (size_t i = 0; i < min_u64(files.count, MAX_PATHS_IN_REMEDY); i++)
		buffer_printf(&paths, " %s", files.items[i]->elf->path);
	error_remedy(err, "On a host with the debug packages:   cephtrace-symgen -o profiles%s",
		     buffer_string(&paths));
	error_remedy(err,
		     "Or from its packages or debuginfod:  cephtrace-symgen -o profiles --build-id "
		     "%s [PACKAGE...]",
		     files.items[0]->elf->build_id);
	error_remedy(err, "Then copy that folder here and add:  --profiles profiles");
}

void missing_profiles_explain(const struct target_list *missing, bool others_are_traced,
			      struct error *err)
{
	describe(&missing->items[0], others_are_traced, err);
	add_remedy(missing, err);
}

bool missing_profiles_remove(struct target_list *targets, bool need_one, struct error *err)
{
	RELEASED_BY(target_list_release) struct target_list missing = { 0 };
	size_t total = targets->count;
	bool goes_on;

	targets->count = 0;
	for (size_t i = 0; i < total; i++) {
		const struct ceph_file *file = targets->items[i].file;

		if (file->is_outdated && !file->refusal) {
			ceph_file_explain_outdated(file, err);
			log_error_as_warning(err);
		}
		if (ceph_file_is_traceable(file))
			targets->items[targets->count++] = targets->items[i];
		else
			*APPEND(missing.items, missing.count) = targets->items[i];
	}
	if (!missing.count)
		return true;
	goes_on = targets->count || !need_one;
	/* The most important file is printed last, with the remedy. */
	for (size_t i = missing.count; i-- > 1;) {
		describe(&missing.items[i], goes_on, err);
		if (goes_on || missing.items[i].mapped_by_pid || missing.items[i].file->refusal ||
		    i < MAX_PATHS_IN_REMEDY)
			log_error_as_warning(err);
	}
	missing_profiles_explain(&missing, goes_on, err);
	if (goes_on)
		log_error_as_warning(err);
	return goes_on;
}
