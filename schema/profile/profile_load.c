#include "schema/profile/profile_load.h"

#include <ctype.h>

#include "schema/elf/elf_file.h"
#include "schema/profile/profile_lists.h"
#include "schema/profile/profile_load_fields.h"
#include "schema/profile/profile_primitives.h"
#include "schema/profile/profile_spans.h"

static bool load_probe_names(struct profile *profile, const struct yaml_node *node,
			     struct probe *probe, struct error *err)
{
	SCOPED_FREE char *default_group = NULL;

	if (!dotted_name_load(&profile->arena, yaml_get(node, "name"), &probe->name, err) ||
	    !dotted_name_load(&profile->arena, yaml_get(node, "source"), &probe->source, err))
		return false;
	default_group = probe_default_group(probe->name);
	probe->source = probe->source ?: probe_default_source(probe->name);
	probe->group = arena_strdup(&profile->arena, default_group);
	return dotted_name_load(&profile->arena, yaml_get(node, "group"), &probe->group, err);
}

/* Loads free text. It must be printable, so that it can be shown without escaping. */
static bool load_label(struct profile *profile, const struct yaml_node *node, const char **label,
		       struct error *err)
{
	const char *text;

	if (!node)
		return true;
	if (!yaml_string(node, &text, err))
		return false;
	*label = profile_printable_text(&profile->arena, text);
	return !strcmp(*label, text) || yaml_error(node, err, "the text holds a control character");
}

static bool load_location(struct profile *profile, const struct yaml_node *node,
			  struct ref *location, struct error *err)
{
	const struct architecture *architecture = profile->architecture;

	if (node->kind == YAML_SCALAR) {
		location->type = (struct scalar_type){ .kind = SCALAR_UNSIGNED, .bits = 64 };
		location->base = arena_strdup(&profile->arena, node->text);
	} else if (!ref_load(&profile->arena, node, REF_ANY, location, err)) {
		return false;
	}
	if (register_by_name(architecture, location->base))
		return true;
	return yaml_error(node, err, "'%.80s' is not a 64-bit register of %s, such as %s",
			  location->base, architecture->name, architecture->registers[0].name);
}

static bool load_arguments(struct profile *profile, const struct yaml_node *node, struct site *site,
			   struct error *err)
{
	if (!node)
		return true;
	if (!yaml_check_kind(node, YAML_MAPPING, err))
		return false;
	site->arguments = arena_alloc(&profile->arena, node->count, sizeof(*site->arguments));
	YAML_FOR_EACH(entry, node) {
		struct argument *argument = &site->arguments[site->argument_count++];

		if (!name_load(&profile->arena, entry, entry->key, NAME_ARGUMENT, &argument->name,
			       err))
			return false;
		if (!strcmp(argument->name, REF_ITEM))
			return yaml_error(entry, err, "this name is reserved for arrays and lists");
		argument->is_constant = yaml_is_numeric(entry);
		if (argument->is_constant
			    ? !yaml_integer(entry, INT64_MIN, INT64_MAX, &argument->constant, err)
			    : !load_location(profile, entry, &argument->location, err))
			return false;
	}
	return true;
}

static bool load_instruction_bytes(const struct yaml_node *node, struct site *site,
				   struct error *err)
{
	const char *text;

	if (!yaml_string(node, &text, err))
		return false;
	text += strspn(text, " ");
	do {
		if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
			return yaml_error(node, err,
					  "'%.80s' is not hexadecimal bytes such as \"41 57\"",
					  node->text);
		if (site->byte_count == SITE_MAX_BYTES)
			return yaml_error(node, err, "over the limit of %d bytes", SITE_MAX_BYTES);
		site->bytes[site->byte_count++] =
			strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
		text += 2 + strspn(text + 2, " ");
	} while (*text);
	return true;
}

static bool load_sites(struct profile *profile, const struct yaml_node *node, struct probe *probe,
		       struct error *err)
{
	if (!yaml_check_kind(node, YAML_SEQUENCE, err))
		return false;
	if (!node->count)
		return yaml_error(node, err, "a probe needs at least one site");
	probe->sites = arena_alloc(&profile->arena, node->count, sizeof(*probe->sites));
	YAML_FOR_EACH(item, node) {
		struct site *site = &probe->sites[probe->site_count];
		int64_t offset = 0, semaphore = 0;

		if (!yaml_check_keys(item, "offset bytes", "semaphore args", err) ||
		    !yaml_integer(yaml_get(item, "semaphore"), 1, UINT32_MAX, &semaphore, err) ||
		    !yaml_integer(yaml_get(item, "offset"), 0, INT64_MAX, &offset, err) ||
		    !load_instruction_bytes(yaml_get(item, "bytes"), site, err) ||
		    !load_arguments(profile, yaml_get(item, "args"), site, err))
			return false;
		site->file_offset = (uint64_t)offset;
		site->semaphore_offset = (uint64_t)semaphore;
		for (size_t i = 0; i < probe->site_count; i++) {
			if (probe->sites[i].file_offset == site->file_offset)
				return yaml_error(item, err,
						  "the site on line %u has this offset too",
						  node->items[i].line);
		}
		probe->site_count++;
	}
	return true;
}

static bool load_probes(struct profile *profile, const struct yaml_node *node, struct error *err)
{
	if (!yaml_check_kind(node, YAML_SEQUENCE, err))
		return false;
	profile->probes = arena_alloc(&profile->arena, node->count, sizeof(*profile->probes));
	YAML_FOR_EACH(item, node) {
		struct probe *probe = &profile->probes[profile->probe_count];
		const struct probe *namesake;

		if (!yaml_check_keys(
			    item, yaml_get(item, "unavailable") ? "name unavailable" : "name sites",
			    "source group function fields", err) ||
		    !load_probe_names(profile, item, probe, err) ||
		    !load_label(profile, yaml_get(item, "function"), &probe->function, err) ||
		    !load_label(profile, yaml_get(item, "unavailable"), &probe->unavailable, err) ||
		    (!probe->unavailable &&
		     !load_sites(profile, yaml_get(item, "sites"), probe, err)) ||
		    !probe_fields_load(&profile->arena, yaml_get(item, "fields"), &probe->fields,
				       err))
			return false;
		namesake = profile_find_probe(profile, probe->name);
		if (namesake)
			return yaml_error(item, err, "the probe on line %u is called '%s' too",
					  node->items[namesake - profile->probes].line,
					  probe->name);
		profile->probe_count++;
	}
	return true;
}

static bool load_spans(struct profile *profile, const struct yaml_node *node, struct error *err)
{
	if (!yaml_check_kind(node, YAML_SEQUENCE, err))
		return false;
	profile->spans =
		arena_alloc(&profile->arena, node ? node->count : 0, sizeof(*profile->spans));
	YAML_FOR_EACH(item, node) {
		struct probe_span *span = &profile->spans[profile->span_count];
		struct error why;

		if (!span_load(&profile->arena, item, span, err))
			return false;
		if (!span_check(profile, span, &why))
			return yaml_error(item, err, "%s", why.message);
		profile->span_count++;
	}
	return true;
}

static bool load_build_id(struct profile *profile, const struct yaml_node *node, struct error *err)
{
	const char *text;
	char *build_id;

	if (!yaml_string(node, &text, err))
		return false;
	profile->build_id = build_id = arena_strdup(&profile->arena, text);
	return build_id_normalize(build_id) ||
	       yaml_error(node, err, "'%.80s' is not 1 to %d pairs of hexadecimal digits", text,
			  BUILD_ID_MAX_BYTES);
}

static bool load_architecture(struct profile *profile, const struct yaml_node *node,
			      struct error *err)
{
	const char *name;

	if (!yaml_string(node, &name, err))
		return false;
	profile->architecture = architecture_by_name(name);
	return profile->architecture ||
	       yaml_error(node, err, "'%.80s' is not a supported one, such as %s", name,
			  architecture_native()->name);
}

static bool load_file_name(struct profile *profile, const struct yaml_node *node, struct error *err)
{
	if (!load_label(profile, node, &profile->file, err))
		return false;
	return !strchr(profile->file, '/') ||
	       yaml_error(node, err, "give the binary's name without its folder");
}

/* Detects a DWARF JSON file of taodd/cephtrace, which lacks the data that a profile needs. */
static bool is_upstream_dwarf_json(const struct yaml_node *node)
{
	if (yaml_get(node, "format"))
		return false;
	YAML_FOR_EACH(module, node) {
		if (yaml_get(module, "func2pc") || yaml_get(module, "func2vf"))
			return true;
	}
	return false;
}

static bool check_format(const struct yaml_node *node, struct error *err)
{
	const struct yaml_node *format = yaml_get(node, "format"), *lists = yaml_get(node, "lists");

	if (!format || format->kind != YAML_SCALAR || strcmp(format->text, PROFILE_FORMAT) != 0)
		return yaml_check_format(node, PROFILE_FORMAT_WITH_LISTS, err);
	return !lists || yaml_error(lists, err, "this key needs " PROFILE_FORMAT_WITH_LISTS);
}

static bool load_profile(struct profile *profile, const struct yaml_node *node, struct error *err)
{
	if (is_upstream_dwarf_json(node)) {
		yaml_error(node, err,
			   "this is a DWARF JSON file of taodd/cephtrace, not a profile");
		return error_remedy(err, "Make a profile instead:  cephtrace-symgen -o DIR BINARY");
	}
	return check_format(node, err) &&
	       yaml_check_keys(node, "format build_id architecture file probes",
			       "ceph_version constants spans lists", err) &&
	       load_build_id(profile, yaml_get(node, "build_id"), err) &&
	       load_architecture(profile, yaml_get(node, "architecture"), err) &&
	       load_file_name(profile, yaml_get(node, "file"), err) &&
	       load_label(profile, yaml_get(node, "ceph_version"), &profile->ceph_version, err) &&
	       named_numbers_load(&profile->arena, yaml_get(node, "constants"), &profile->constants,
				  &profile->constant_count, err) &&
	       load_probes(profile, yaml_get(node, "probes"), err) &&
	       load_spans(profile, yaml_get(node, "spans"), err) &&
	       profile_lists_load(profile, yaml_get(node, "lists"), err);
}

bool profile_list_parse(struct profile_list *list, const char *text, size_t length,
			const char *name, struct error *err)
{
	RELEASED_BY(arena_release) struct arena arena = { 0 };
	RELEASED_BY(profile_list_release) struct profile_list found = { 0 };
	const struct yaml_node *documents = yaml_tree_parse(&arena, text, length, name, err);

	if (!documents)
		return false;
	YAML_FOR_EACH(document, documents) {
		struct yaml_node nodes = yaml_as_sequence(document);

		YAML_FOR_EACH(node, &nodes) {
			struct profile *profile = profile_create();

			*APPEND(found.items, found.count) = profile;
			if (!load_profile(profile, node, err))
				return false;
		}
	}
	if (!found.count)
		return yaml_error(documents, err, "the list holds no profile");
	for (size_t i = 0; i < found.count; i++)
		*APPEND(list->items, list->count) = TAKE(found.items[i]);
	return true;
}

bool profile_list_load(struct profile_list *list, const char *path, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };

	return buffer_read_file(&text, path, YAML_MAX_BYTES, err) &&
	       profile_list_parse(list, text.bytes, text.length, path, err);
}

struct profile *profile_parse(const char *text, size_t length, const char *name, struct error *err)
{
	RELEASED_BY(profile_list_release) struct profile_list list = { 0 };

	if (!profile_list_parse(&list, text, length, name, err))
		return NULL;
	if (list.count == 1)
		return TAKE(list.items[0]);
	error_set(err, "%s holds %zu profiles where one is expected", name, list.count);
	error_remedy(err, "Give it to the -i of radostrace or osdtrace, or split it.");
	return NULL;
}

struct profile *profile_load(const char *path, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };

	if (!buffer_read_file(&text, path, YAML_MAX_BYTES, err))
		return NULL;
	return profile_parse(text.bytes, text.length, path, err);
}
