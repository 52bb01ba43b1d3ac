#include "schema/profile/profile.h"

#include <strings.h>

#include "schema/base/utf8.h"

#define SHORTEST_BUILD_ID 8

struct profile *profile_create(void)
{
	return NEW(struct profile);
}

void profile_destroy(struct profile *profile)
{
	if (profile)
		arena_release(&profile->arena);
	free(profile);
}

void profile_list_release(struct profile_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		profile_destroy(list->items[i]);
	free(list->items);
	*list = (struct profile_list){ 0 };
}

bool name_list_contains(const struct name_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++) {
		if (!strcmp(list->items[i], name))
			return true;
	}
	return false;
}

bool span_has_probe(const struct probe_span *span, const char *name)
{
	return name_list_contains(&span->starts, name) || name_list_contains(&span->ends, name) ||
	       name_list_contains(&span->cancels, name);
}

const struct probe *profile_find_probe(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->probe_count; i++) {
		if (!strcmp(profile->probes[i].name, name))
			return &profile->probes[i];
	}
	return NULL;
}

const struct probe_span *profile_find_span(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->span_count; i++) {
		if (!strcmp(profile->spans[i].name, name))
			return &profile->spans[i];
	}
	return NULL;
}

const struct polled_list *profile_find_list(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->list_count; i++) {
		if (!strcmp(profile->lists[i].element.name, name))
			return &profile->lists[i];
	}
	return NULL;
}

int polled_list_level(const struct polled_list *list, const char *name)
{
	for (size_t i = 0; i < list->step_count; i++) {
		if (!strcmp(list->steps[i].name, name))
			return (int)i + 1;
	}
	return strcmp(list->root, name) ? -1 : 0;
}

bool profile_find_constant(const struct profile *profile, const char *name, int64_t *number)
{
	for (size_t i = 0; i < profile->constant_count; i++) {
		if (!strcmp(profile->constants[i].name, name)) {
			*number = profile->constants[i].number;
			return true;
		}
	}
	return false;
}

const struct field *field_list_find(const struct field_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++) {
		if (!strcmp(list->items[i].name, name))
			return &list->items[i];
	}
	return NULL;
}

const struct argument *site_find_argument(const struct site *site, const char *name)
{
	for (size_t i = 0; i < site->argument_count; i++) {
		if (!strcmp(site->arguments[i].name, name))
			return &site->arguments[i];
	}
	return NULL;
}

size_t profile_file_name_digits(const char *name)
{
	size_t digits = strspn(name, "0123456789abcdefABCDEF");
	bool is_yaml = !strcasecmp(name + digits, ".yaml") || !strcasecmp(name + digits, ".yml");

	return digits >= SHORTEST_BUILD_ID && is_yaml ? digits : 0;
}

const char *profile_printable_text(struct arena *arena, const char *text)
{
	char *copy = arena_strdup(arena, text);
	uint32_t code_point;

	for (size_t i = 0, length = strlen(copy), size; i < length; i += size ?: 1) {
		size = utf8_decode(copy + i, length - i, &code_point);
		if (!size || utf8_is_control(code_point))
			memset(copy + i, '?', size ?: 1);
	}
	return copy;
}

size_t name_list_count_common(const struct name_list *names, const struct name_list *list)
{
	size_t count = 0;

	for (size_t i = 0; i < names->count; i++)
		count += name_list_contains(list, names->items[i]);
	return count;
}
