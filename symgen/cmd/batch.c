#include "symgen/cmd/batch.h"

#include <stdio.h>

#include "schema/base/utf8.h"
#include "schema/cli/log.h"
#include "symgen/compile/multi_binary.h"
#include "symgen/compile/presence.h"
#include "symgen/input/gather.h"

void batch_release(struct binary_batch *batch)
{
	module_set_release(&batch->modules);
	free((void *)batch->chosen);
	inputs_release(&batch->inputs);
	spec_set_release(&batch->specs);
}

static bool is_wanted(const struct binary_batch *batch, const struct known_file *file)
{
	struct error ignored;
	SCOPED(elf_file) elf = NULL;

	if (file->is_explicit || presence_is_client_library(file->name))
		return true;
	log_progress("examining %s", file->path);
	elf = known_file_open(file, &ignored);
	for (size_t i = 0; elf && i < batch->specs.count; i++) {
		const struct markers *markers = &batch->specs.items[i].markers;

		if (markers->count && markers_search(markers, elf, &ignored) != MARKER_ABSENT)
			return true;
	}
	/* A file that cannot be opened is chosen too, so that its error gets reported. */
	return !elf;
}

static void choose(struct binary_batch *batch, const struct known_file *file)
{
	for (size_t i = 0; i < batch->chosen_count; i++) {
		if (!strcmp(batch->chosen[i]->build_id, file->build_id))
			return;
	}
	*APPEND(batch->chosen, batch->chosen_count) = file;
}

/* A debug file on the command line is an error without its binary. A dwz file needs none. */
static void check_debug_file(struct binary_batch *batch, const struct known_file *file)
{
	struct error err;
	SCOPED(elf_file) elf = known_file_open(file, &err);
	SCOPED(binary) binary = NULL;
	GElf_Shdr header;

	if (known_files_find_binary(&batch->inputs.known, file->build_id) ||
	    (elf && !elf_file_section(elf, ".text", &header)))
		return;
	binary = known_file_open_binary(file, &err);
	if (!binary)
		inputs_fail(&batch->inputs, &err);
}

void batch_choose(struct binary_batch *batch, const struct string_list *build_ids, bool wants_all)
{
	const struct known_files *known = &batch->inputs.known;

	for (size_t i = 0; i < build_ids->count; i++) {
		inputs_add_build_id(&batch->inputs, build_ids->items[i]);
		if (known_files_find_binary(known, build_ids->items[i]))
			choose(batch, known_files_find_binary(known, build_ids->items[i]));
	}
	for (size_t i = 0; i < known->count; i++) {
		const struct known_file *file = known->files[i];

		if (!file->name && file->is_explicit)
			check_debug_file(batch, file);
		else if (file->name && !build_ids->count && is_wanted(batch, file))
			choose(batch, file);
	}
	batch->required_count = batch->chosen_count;
	for (size_t i = 0; i < batch->specs.count; i++)
		wants_all |= multi_binary_applies_to(&batch->specs.items[i]);
	for (size_t i = 0; wants_all && !build_ids->count && i < known->count; i++) {
		if (known->files[i]->name)
			choose(batch, known->files[i]);
	}
	if (batch->chosen_count == 1)
		batch->required_count = 1;
	for (size_t i = 0; batch->chosen_count > 1 && i < batch->specs.count; i++)
		batch->specs.items[i].is_multi_binary =
			multi_binary_applies_to(&batch->specs.items[i]);
}

void batch_print(const char *line)
{
	uint32_t code_point;

	log_end_progress();
	for (size_t i = 0, length = strlen(line), size; i < length; i += size ?: 1) {
		size = utf8_decode(line + i, length - i, &code_point);
		if (size && !utf8_is_control(code_point))
			fwrite_unlocked(line + i, size, 1, stdout);
		else
			putchar_unlocked('?');
	}
	putchar_unlocked('\n');
}

void batch_note_unsearched(const struct binary_batch *batch, size_t index, struct error *err)
{
	error_wrap(err, "cannot search the functions of %s", batch->chosen[index]->path);
	if (index < batch->required_count)
		log_error_as_warning(err);
	else
		log_debug("%s", err->message);
}
