/* --list: the functions and USDT probes that a spec could name. */
#include <fnmatch.h>
#include <stdio.h>

#include "schema/elf/usdt_notes.h"
#include "symgen/cmd/commands.h"
#include "symgen/dwarf/listing/function_list.h"

struct name_pattern {
	struct arena arena;
	const char *glob;
	struct string_list words; /* a mangled name can match only if it contains all of these */
};

struct list_output {
	struct name_pattern pattern;
	const char *heading; /* to print before the next line, or NULL */
	size_t count;
};

static void pattern_release(struct name_pattern *pattern)
{
	arena_release(&pattern->arena);
	string_list_release(&pattern->words);
}

/*
 * Mangling abbreviates these words, so a mangled name need not contain them or any piece of them.
 */
static bool may_be_abbreviated(const char *word)
{
	return strcasestr("std allocator basic_string char_traits basic_istream basic_ostream "
			  "basic_iostream operator const volatile unsigned long short int float "
			  "double bool void wchar_t char8_t char16_t char32_t __int128 true false "
			  "decltype nullptr_t anonymous namespace lambda unnamed struct enum union "
			  "class",
			  word) ||
	       strspn(word, "0123456789");
}

/* Only * and ? are wildcards, as names often have brackets. With neither, any substring matches. */
static void pattern_init(struct name_pattern *pattern, const char *text)
{
	RELEASED_BY(buffer_release) struct buffer glob = { 0 };
	const char *margin = strpbrk(text, "*?") ? "" : "*";

	for (const char *at = text; *at; at++)
		buffer_printf(&glob, "%s%c", strchr("[\\", *at) ? "\\" : "", *at);
	pattern->glob =
		arena_printf(&pattern->arena, "%s%s%s", margin, buffer_string(&glob), margin);
	for (const char *at = text; *at;) {
		size_t length = name_word_length(at);
		const char *word = arena_copy(&pattern->arena, at, length);

		if (length && !may_be_abbreviated(word))
			*APPEND(pattern->words.items, pattern->words.count) = word;
		at += length ?: 1;
	}
}

static bool may_match(const void *context, const char *own, const char *mangled)
{
	const struct name_pattern *pattern = context;

	for (size_t i = 0; *mangled && i < pattern->words.count; i++) {
		if (!strcasestr(mangled, pattern->words.items[i]) &&
		    !strcasestr(own, pattern->words.items[i]))
			return false;
	}
	return true;
}

static bool matches(const void *context, const char *name)
{
	const struct name_pattern *pattern = context;

	return fnmatch(pattern->glob, name, FNM_CASEFOLD) == 0;
}

static void print(struct list_output *listing, const char *name, const char *parameters,
		  const char *remark)
{
	SCOPED_FREE char *line = memory_printf("%s%s  # %s", name, parameters, remark);

	if (listing->heading)
		batch_print(arena_printf(&listing->pattern.arena, "# %s", TAKE(listing->heading)));
	batch_print(line);
	listing->count++;
}

static void list_functions(struct list_output *listing, struct module *module)
{
	RELEASED_BY(function_list_release) struct function_list list = { 0 };

	function_list_fill(&list, module,
			   &(struct function_filter){ may_match, matches, &listing->pattern });
	for (size_t i = 0; i < list.count; i++) {
		const struct listed_function *function = list.items[i];
		const char *inlining = function->has_own_entry ? ", also inlined" : ", inlined";
		SCOPED_FREE char *remark = memory_printf("%s:%llu%s", function->file,
							 (unsigned long long)function->line,
							 function->is_inlined ? inlining : "");

		print(listing, function->name, function->is_overloaded ? function->parameters : "",
		      remark);
	}
}

static int compare_notes(const void *left, const void *right)
{
	const struct usdt_note *a = left, *b = right;

	return strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name);
}

static void list_usdt_probes(struct list_output *listing, const struct elf_file *file)
{
	RELEASED_BY(usdt_notes_release) struct usdt_notes notes = { 0 };

	usdt_notes_load(&notes, file);
	if (notes.count)
		qsort(notes.items, notes.count, sizeof(*notes.items), compare_notes);
	for (size_t first = 0, count; first < notes.count; first += count) {
		const struct usdt_note *note = &notes.items[first];
		SCOPED_FREE char *name = memory_printf("%s:%s", note->provider, note->name);
		char remark[64];

		for (count = 1; first + count < notes.count && !compare_notes(note, note + count);)
			count++;
		snprintf(remark, sizeof(remark), "USDT, %zu site%s%s", count, count == 1 ? "" : "s",
			 note->semaphore_vaddr ? ", semaphore" : "");
		if (matches(&listing->pattern, name))
			print(listing, name, "", remark);
	}
}

void batch_list(struct binary_batch *batch, const char *pattern)
{
	struct list_output listing = { 0 };
	struct error err;

	pattern_init(&listing.pattern, pattern);
	for (size_t i = 0; i < batch->chosen_count; i++) {
		const struct known_file *file = batch->chosen[i];
		struct module *module = module_open(&batch->modules, file, &err);

		if (!module) {
			inputs_fail(&batch->inputs, &err);
			continue;
		}
		listing.heading = batch->chosen_count > 1 ? file->path : NULL;
		if (module_load_dwarf(module, &err))
			list_functions(&listing, module);
		else
			batch_note_unsearched(batch, i, &err);
		list_usdt_probes(&listing, module->binary->file);
		if (!module_set_check(&batch->modules, module, &err))
			inputs_fail(&batch->inputs, &err);
		module_close(&batch->modules, module);
	}
	pattern_release(&listing.pattern);
	if (listing.count || batch->inputs.failures)
		return;
	error_set(&err, "no function or USDT probe matches '%s'", pattern);
	inputs_fail(&batch->inputs, &err);
}
