#include "symgen/cmd/generate.h"

#include <stdio.h>

#include "schema/base/utf8.h"
#include "schema/cli/log.h"
#include "schema/profile/profile_save.h"
#include "symgen/compile/compile.h"
#include "symgen/compile/losses.h"
#include "symgen/compile/multi_binary.h"

void batch_release(struct batch *batch)
{
	free((void *)batch->chosen);
	inputs_release(&batch->inputs);
	spec_set_release(&batch->specs);
}

static bool is_wanted(const struct batch *batch, const struct pool_file *file)
{
	struct error ignored;
	SCOPED(elf_file) elf = NULL;

	if (file->is_named || presence_is_client_library(file->name))
		return true;
	log_progress("looking into %s", file->path);
	elf = pool_file_open(file, &ignored);
	for (size_t i = 0; elf && i < batch->specs.count; i++) {
		const struct markers *markers = &batch->specs.items[i].markers;

		if (markers->count && markers_search(markers, elf, &ignored) != MARKER_ABSENT)
			return true;
	}
	/* One that cannot be opened or searched must fail, and not seem to have nothing to probe.
	 */
	return !elf;
}

static void choose(struct batch *batch, const struct pool_file *file)
{
	for (size_t i = 0; i < batch->chosen_count; i++) {
		if (!strcmp(batch->chosen[i]->build_id, file->build_id))
			return;
	}
	*APPEND(batch->chosen, batch->chosen_count) = file;
}

/* A debug file may be named beside its binary. A dwz file is of none. */
static void check_debug_file(struct batch *batch, const struct pool_file *file)
{
	struct error err;
	SCOPED(elf_file) elf = pool_file_open(file, &err);
	SCOPED(binary) binary = NULL;
	GElf_Shdr header;

	if (pool_find_binary(&batch->inputs.pool, file->build_id) ||
	    (elf && !elf_file_section(elf, ".text", &header)))
		return;
	binary = pool_file_open_binary(file, &err);
	if (!binary)
		inputs_fail(&batch->inputs, &err);
}

void batch_choose(struct batch *batch, const struct string_list *build_ids, bool for_looking)
{
	const struct pool *pool = &batch->inputs.pool;
	bool wants_all = for_looking;

	for (size_t i = 0; i < build_ids->count; i++) {
		inputs_add_build_id(&batch->inputs, build_ids->items[i]);
		if (pool_find_binary(pool, build_ids->items[i]))
			choose(batch, pool_find_binary(pool, build_ids->items[i]));
	}
	for (size_t i = 0; i < pool->count; i++) {
		const struct pool_file *file = pool->files[i];

		if (!file->name && file->is_named)
			check_debug_file(batch, file);
		else if (file->name && !build_ids->count && is_wanted(batch, file))
			choose(batch, file);
	}
	batch->firm_count = batch->chosen_count;
	for (size_t i = 0; i < batch->specs.count; i++)
		wants_all |= roaming_suits(&batch->specs.items[i]);
	for (size_t i = 0; wants_all && !build_ids->count && i < pool->count; i++) {
		if (pool->files[i]->name)
			choose(batch, pool->files[i]);
	}
	if (batch->chosen_count == 1)
		batch->firm_count = 1;
	for (size_t i = 0; batch->chosen_count > 1 && i < batch->specs.count; i++)
		batch->specs.items[i].roams = roaming_suits(&batch->specs.items[i]);
}

static struct profile *generate(struct batch *batch, struct module_set *modules, size_t index,
				struct name_list *placed, struct error *err)
{
	const struct pool_file *file = batch->chosen[index];
	struct module *module = module_open(modules, file, err);
	struct profile *profile;

	if (!module)
		return NULL;
	profile = compile_profile(&batch->specs, modules, module, placed, err);
	/* Only its debug data can tell that a file which the user named has nothing to probe. */
	if (profile && !profile->probe_count && file->is_named &&
	    roaming_needs_dwarf(&batch->specs) && !module_load_dwarf(module, err))
		profile_destroy(TAKE(profile));
	if (profile && !profile->probe_count && index < batch->firm_count &&
	    !presence_confirm_nothing(module, err))
		profile_destroy(TAKE(profile));
	module_close(modules, module);
	if (!profile)
		error_wrap(err, "%s", file->path);
	return profile;
}

static void save(struct batch *batch, const struct profile *profile, const char *folder)
{
	const char *path = pool_find_binary(&batch->inputs.pool, profile->build_id)->path;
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
		log_note("%s: nothing to probe, as %s records", path, output);
}

/* While a spec roams, any profile may turn out to lack a probe, so none is written before the end.
 */
static void generate_all(struct batch *batch, const char *folder)
{
	RELEASED_BY(module_set_release) struct module_set modules = { .pool = &batch->inputs.pool };
	RELEASED_BY(profile_list_release) struct profile_list held = { 0 };
	struct name_list placed = { 0 };
	struct error err;

	for (size_t i = 0; i < batch->chosen_count; i++) {
		SCOPED(profile)
		profile = generate(batch, &modules, i, &placed, &err);

		if (!profile)
			inputs_fail(&batch->inputs, &err);
		else if (!roaming_is_on(&batch->specs))
			save(batch, profile, folder);
		else if (i < batch->firm_count || profile->probe_count)
			*APPEND(held.items, held.count) = TAKE(profile);
	}
	if (roaming_check(batch, &modules, &placed, &held, &err)) {
		for (size_t i = 0; i < held.count; i++)
			save(batch, held.items[i], folder);
	} else {
		inputs_fail(&batch->inputs, &err);
	}
	free((void *)placed.items);
}

void batch_generate(struct batch *batch, const char *folder)
{
	struct error err;

	generate_all(batch, folder);
	if (batch->chosen_count || batch->inputs.failures)
		return;
	error_set(&err, "found no program or library that holds an OSD or a Ceph client");
	error_remedy(&err, "Give the binaries or their packages, not just the debug packages. In a "
			   "folder, links to binaries are not followed.");
	error_remedy(&err, "To get a profile of any other file, name that file, or give a "
			   "spec for it with --probes.");
	inputs_fail(&batch->inputs, &err);
}

void batch_print(const char *line)
{
	uint32_t code_point;

	for (size_t i = 0, length = strlen(line), size; i < length; i += size ?: 1) {
		size = utf8_decode(line + i, length - i, &code_point);
		if (size && !utf8_is_control(code_point))
			fwrite_unlocked(line + i, size, 1, stdout);
		else
			putchar_unlocked('?');
	}
	putchar_unlocked('\n');
}

void batch_print_heading(const char *path)
{
	SCOPED_FREE char *line = memory_printf("# %s", path);

	batch_print(line);
}

void batch_note_unsearched(const struct batch *batch, size_t index, struct error *err)
{
	error_wrap(err, "cannot search the functions of %s", batch->chosen[index]->path);
	if (index < batch->firm_count)
		log_error_as_warning(err);
	else
		log_debug("%s", err->message);
}
