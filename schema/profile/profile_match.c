#include "schema/profile/profile_match.h"

#include <inttypes.h>

#include "schema/elf/usdt_notes.h"

/* The kernel writes to the semaphore in the target, so the file's own note must confirm it. */
static bool check_semaphore(const struct elf_file *elf, const struct site *site, struct error *err)
{
	RELEASED_BY(usdt_notes_release) struct usdt_notes notes = { 0 };
	uint64_t noted;

	usdt_notes_load(&notes, elf);
	for (size_t i = 0; i < notes.count; i++) {
		if (notes.items[i].file_offset != site->file_offset)
			continue;
		if (!usdt_note_semaphore(&notes.items[i], elf, &noted, err))
			return false;
		if (noted == site->semaphore_offset)
			return true;
	}
	return error_set(err,
			 "the file has no USDT probe at offset 0x%" PRIx64
			 " whose semaphore is at 0x%" PRIx64,
			 site->file_offset, site->semaphore_offset);
}

static bool check_site(const struct elf_file *elf, const struct site *site, struct error *err)
{
	uint8_t found[SITE_MAX_BYTES];

	if (!elf_file_is_code(elf, site->file_offset, site->byte_count))
		return error_set(err, "offset 0x%" PRIx64 " is not in the file's code",
				 site->file_offset);
	if (!elf_file_read(elf, site->file_offset, found, site->byte_count) ||
	    memcmp(found, site->bytes, site->byte_count) != 0)
		return error_set(err, "the file has other instruction bytes at offset 0x%" PRIx64,
				 site->file_offset);
	return !site->semaphore_offset || check_semaphore(elf, site, err);
}

bool profile_check_fit(const struct profile *profile, const struct elf_file *elf, struct error *err)
{
	if (strcmp(profile->build_id, elf->build_id) != 0)
		return error_set(err, "it is for build-id %s, and the file has %s",
				 profile->build_id, elf->build_id);
	if (profile->architecture != elf->architecture)
		return error_set(err, "it is for %s, and the file for %s",
				 profile->architecture->name, elf->architecture->name);
	for (size_t i = 0; i < profile->probe_count; i++) {
		const struct probe *probe = &profile->probes[i];

		for (size_t j = 0; j < probe->site_count; j++) {
			if (!check_site(elf, &probe->sites[j], err))
				return error_wrap(err, "probe %s", probe->name);
		}
	}
	return true;
}

static bool names_are_equal(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
}

static bool refs_are_equal(const struct ref *a, const struct ref *b)
{
	return a->type.kind == b->type.kind && a->type.bits == b->type.bits &&
	       a->type.shift == b->type.shift && names_are_equal(a->base, b->base) &&
	       a->offset_count == b->offset_count &&
	       !memcmp(a->offsets, b->offsets, a->offset_count * sizeof(*a->offsets));
}

static bool has_enumerator(const struct field *field, const struct named_number *wanted)
{
	for (size_t i = 0; i < field->enumerator_count; i++) {
		if (!strcmp(field->enumerators[i].name, wanted->name))
			return field->enumerators[i].number == wanted->number;
	}
	return false;
}

static bool lists_are_equal(const struct field_list *a, const struct field_list *b)
{
	for (size_t i = 0; i < a->count; i++) {
		const struct field *other = field_list_find(b, a->items[i].name);

		if (!other || !fields_are_equal(&a->items[i], other))
			return false;
	}
	return a->count == b->count;
}

bool fields_are_equal(const struct field *a, const struct field *b)
{
	for (size_t i = 0; i < a->enumerator_count; i++) {
		if (!has_enumerator(b, &a->enumerators[i]))
			return false;
	}
	return !strcmp(a->name, b->name) && a->kind == b->kind && a->max == b->max &&
	       a->enumerator_count == b->enumerator_count && refs_are_equal(&a->value, &b->value) &&
	       refs_are_equal(&a->data, &b->data) && refs_are_equal(&a->skip, &b->skip) &&
	       refs_are_equal(&a->count, &b->count) && refs_are_equal(&a->end, &b->end) &&
	       a->fixed_count == b->fixed_count && a->stride == b->stride &&
	       a->next_offset == b->next_offset && a->inline_bytes == b->inline_bytes &&
	       names_are_equal(a->selector, b->selector) && a->match_count == b->match_count &&
	       !memcmp(a->matches, b->matches, a->match_count * sizeof(*a->matches)) &&
	       lists_are_equal(&a->fields, &b->fields);
}

static bool has_site(const struct probe *probe, const struct site *wanted)
{
	const struct site *site = probe->sites, *end = site + probe->site_count;

	while (site < end && site->file_offset != wanted->file_offset)
		site++;
	for (size_t i = 0; site < end && i < wanted->argument_count; i++) {
		const struct argument *a = &wanted->arguments[i];
		const struct argument *b = site_find_argument(site, a->name);

		if (!b || a->is_constant != b->is_constant || a->constant != b->constant ||
		    !refs_are_equal(&a->location, &b->location))
			return false;
	}
	return site < end && site->argument_count == wanted->argument_count &&
	       site->semaphore_offset == wanted->semaphore_offset;
}

bool probes_are_equal(const struct probe *a, const struct probe *b)
{
	for (size_t i = 0; i < a->site_count; i++) {
		if (!has_site(b, &a->sites[i]))
			return false;
	}
	return !strcmp(a->source, b->source) && !strcmp(a->group, b->group) &&
	       a->site_count == b->site_count && lists_are_equal(&a->fields, &b->fields);
}

static bool sets_are_equal(const struct name_list *a, const struct name_list *b)
{
	return a->count == b->count && name_list_count_common(a, b) == a->count;
}

bool spans_are_equal(const struct probe_span *a, const struct probe_span *b)
{
	return sets_are_equal(&a->starts, &b->starts) && sets_are_equal(&a->ends, &b->ends) &&
	       sets_are_equal(&a->cancels, &b->cancels) && sets_are_equal(&a->key, &b->key) &&
	       a->drops_lone_ends == b->drops_lone_ends;
}

static bool steps_are_equal(const struct list_step *a, const struct list_step *b)
{
	return !strcmp(a->name, b->name) && a->kind == b->kind &&
	       refs_are_equal(&a->data, &b->data) && refs_are_equal(&a->end, &b->end) &&
	       refs_are_equal(&a->count, &b->count) && a->stride == b->stride &&
	       a->next_offset == b->next_offset && a->has_previous == b->has_previous &&
	       a->previous_offset == b->previous_offset && a->left_offset == b->left_offset &&
	       a->right_offset == b->right_offset && a->parent_offset == b->parent_offset &&
	       a->element_offset == b->element_offset;
}

bool polled_lists_are_equal(const struct polled_list *a, const struct polled_list *b)
{
	for (size_t i = 0; a->step_count == b->step_count && i < a->step_count; i++) {
		if (!steps_are_equal(&a->steps[i], &b->steps[i]))
			return false;
	}
	return a->step_count == b->step_count && !strcmp(a->root, b->root) &&
	       a->pointer_vaddr == b->pointer_vaddr &&
	       lists_are_equal(&a->element.fields, &b->element.fields);
}
