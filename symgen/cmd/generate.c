/* The default command: writes a profile for each chosen binary. */

#include "schema/cli/log.h"
#include "schema/profile/profile_save.h"
#include "symgen/cmd/commands.h"
#include "symgen/compile/compile.h"
#include "symgen/compile/losses.h"
#include "symgen/compile/multi_binary.h"

static struct profile *generate(struct binary_batch *batch, size_t index, struct name_list *placed,
				struct error *err)
{
	const struct known_file *file = batch->chosen[index];
	struct module *module = module_open(&batch->modules, file, err);
	struct profile *profile;

	if (!module)
		return NULL;
	profile = compile_profile(&batch->specs, &batch->modules, module, placed, err);
	/* If the user named the file, missing debug data is an error, not an empty profile. */
	if (profile && !profile->probe_count && file->is_explicit &&
	    multi_binary_needs_dwarf(&batch->specs) && !module_load_dwarf(module, err))
		profile_destroy(TAKE(profile));
	if (profile && !profile->probe_count && index < batch->required_count &&
	    !presence_confirm_nothing(module, err))
		profile_destroy(TAKE(profile));
	module_close(&batch->modules, module);
	if (!profile)
		error_wrap(err, "%s", file->path);
	return profile;
}

static void save(struct binary_batch *batch, const struct profile *profile, const char *folder)
{
	const char *path = known_files_find_binary(&batch->inputs.known, profile->build_id)->path;
	SCOPED_FREE char *output = memory_printf("%s/%s.yaml", folder, profile->build_id);
	RELEASED_BY(buffer_release) struct buffer groups = { 0 };
	const char *without = losses_name_groups(profile, &groups) ? ", without " : "";
	size_t count = losses_count_usable(profile);
	struct error err;

	if (!profile_save(&profile, 1, PROFILE_YAML, output, &err))
		inputs_fail(&batch->inputs, &err);
	else if (profile->probe_count)
		log_note("%s: %zu probe%s in %s%s%s", path, count, count == 1 ? "" : "s", output,
			 without, buffer_string(&groups));
	else
		log_note("%s: nothing to probe; recorded in %s", path, output);
}

/* With a multi-binary spec, no profile is saved until all its required probes have been found. */
void batch_generate(struct binary_batch *batch, const char *folder)
{
	RELEASED_BY(profile_list_release) struct profile_list held = { 0 };
	struct name_list placed = { 0 };
	struct error err;

	for (size_t i = 0; i < batch->chosen_count; i++) {
		SCOPED(profile) profile = generate(batch, i, &placed, &err);

		if (!profile)
			inputs_fail(&batch->inputs, &err);
		else if (!multi_binary_is_on(&batch->specs))
			save(batch, profile, folder);
		else if (i < batch->required_count || profile->probe_count)
			*APPEND(held.items, held.count) = TAKE(profile);
	}
	if (multi_binary_check_probes(&batch->specs, &placed, &batch->modules, batch->chosen,
				      batch->chosen_count, &err) &&
	    /* Skip the span check after a failure: the failed binary may have the span. */
	    (batch->inputs.failures ||
	     multi_binary_check_spans(&batch->specs, &placed, &held, &err))) {
		for (size_t i = 0; i < held.count; i++)
			save(batch, held.items[i], folder);
	} else {
		inputs_fail(&batch->inputs, &err);
	}
	free((void *)placed.items);
	if (batch->chosen_count || batch->inputs.failures)
		return;
	error_set(&err, "found no program or library that holds an OSD or a Ceph client");
	error_remedy(&err, "Give the binaries or their packages, not just the debug packages. In a "
			   "folder, links to binaries are not followed.");
	error_remedy(&err, "To get a profile of any other file, name that file, or give a "
			   "spec for it with --probes.");
	inputs_fail(&batch->inputs, &err);
}
