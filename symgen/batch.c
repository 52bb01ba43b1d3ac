#include "symgen/batch.h"

#include "schema/base/log.h"
#include "symgen/compile/compile.h"

void batch_release(struct batch *batch)
{
	free((void *)batch->chosen);
	inputs_release(&batch->inputs);
	spec_set_release(&batch->specs);
}

/* In some releases they have nothing to probe, which is worth recording. */
static bool is_client_library(const char *name)
{
	static const char *const libraries[] = { "librados.so", "librbd.so", "libceph-common.so" };

	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++) {
		if (!strncmp(name, libraries[i], strlen(libraries[i])))
			return true;
	}
	return false;
}

static bool is_wanted(const struct batch *batch, const struct pool_file *file)
{
	struct error ignored;
	SCOPED(elf_file) elf = NULL;

	if (file->is_named || is_client_library(file->name))
		return true;
	log_progress("looking into %s", file->path);
	elf = pool_file_open(file, &ignored);
	for (size_t i = 0; elf && i < batch->specs.count; i++) {
		if (batch->specs.items[i].marker && spec_applies(&batch->specs.items[i], elf))
			return true;
	}
	return false;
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

void batch_choose(struct batch *batch, const struct string_list *build_ids)
{
	const struct pool *pool = &batch->inputs.pool;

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
}

static bool generate(const struct pool_file *file, const struct spec_set *specs,
		     struct module_set *modules, const char *folder, struct error *err)
{
	struct module *module = module_open(modules, file, err);
	SCOPED(profile) profile = NULL;
	SCOPED_FREE char *output = NULL;

	if (!module)
		return false;
	profile = compile_profile(specs, modules, module, err);
	module_close(modules, module);
	if (!profile)
		return error_wrap(err, "%s", file->path);
	output = memory_printf("%s/%s.yaml", folder, profile->build_id);
	if (!profile_save((const struct profile *[]){ profile }, 1, PROFILE_YAML, output, err))
		return false;
	if (profile->probe_count)
		log_note("%s: %zu probe%s in %s", file->path, profile->probe_count,
			 profile->probe_count == 1 ? "" : "s", output);
	else
		log_note("%s: nothing to probe, as %s records", file->path, output);
	return true;
}

void batch_generate(struct batch *batch, const char *folder)
{
	RELEASED_BY(module_set_release) struct module_set modules = { .pool = &batch->inputs.pool };
	struct error err;

	for (size_t i = 0; i < batch->chosen_count; i++) {
		if (!generate(batch->chosen[i], &batch->specs, &modules, folder, &err))
			inputs_fail(&batch->inputs, &err);
	}
	if (batch->chosen_count || batch->inputs.failures)
		return;
	error_set(&err, "found no program or library that holds an OSD or a Ceph client");
	error_remedy(&err, "Give the binaries or their packages, not just the debug packages. In a "
			   "folder, links to binaries are not followed.");
	error_remedy(&err, "To get a profile of any other file, name that file.");
	inputs_fail(&batch->inputs, &err);
}
