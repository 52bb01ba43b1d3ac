#include "schema/profile/profile_save.h"

#include "schema/cli/output_file.h"
#include "schema/profile/profile_lists.h"
#include "schema/profile/profile_load.h"
#include "schema/profile/profile_primitives.h"
#include "schema/profile/profile_save_fields.h"

/* Profiles hold nothing secret, and `cephtrace list` reads them without root. */
#define PROFILE_MODE 0644

static void write_arguments(struct yaml_writer *parent, const struct site *site)
{
	struct yaml_writer writer = yaml_write_open(parent, "args", YAML_LINE_MAPPING);

	for (size_t i = 0; i < site->argument_count; i++) {
		const struct argument *argument = &site->arguments[i];
		const struct ref *location = &argument->location;

		if (argument->is_constant)
			yaml_write_integer(&writer, argument->name, argument->constant);
		else if (location->type.kind == SCALAR_UNSIGNED && location->type.bits == 64 &&
			 !location->offset_count)
			yaml_write_text(&writer, argument->name, location->base);
		else
			ref_write(&writer, argument->name, location);
	}
	yaml_write_close(&writer);
}

static void write_site(struct yaml_writer *parent, const struct site *site)
{
	RELEASED_BY(buffer_release) struct buffer bytes = { 0 };
	struct yaml_writer writer = yaml_write_open(parent, NULL, YAML_LINE_MAPPING);

	buffer_append_hex(&bytes, site->bytes, site->byte_count);
	yaml_write_hex(&writer, "offset", site->file_offset);
	yaml_write_text(&writer, "bytes", buffer_string(&bytes));
	if (site->semaphore_offset)
		yaml_write_hex(&writer, "semaphore", site->semaphore_offset);
	if (site->argument_count)
		write_arguments(&writer, site);
	yaml_write_close(&writer);
}

static void write_sites(struct yaml_writer *parent, const struct probe *probe)
{
	struct yaml_writer writer = yaml_write_open(parent, "sites", YAML_BLOCK_SEQUENCE);

	for (size_t i = 0; i < probe->site_count; i++)
		write_site(&writer, &probe->sites[i]);
	yaml_write_close(&writer);
}

static void write_probe(struct yaml_writer *parent, const struct field_sharing *sharing,
			const struct probe *probe)
{
	struct yaml_writer writer = yaml_write_open(parent, NULL, YAML_BLOCK_MAPPING);
	SCOPED_FREE char *default_group = probe_default_group(probe->name);

	yaml_write_text(&writer, "name", probe->name);
	if (strcmp(probe->source, probe_default_source(probe->name)) != 0)
		yaml_write_text(&writer, "source", probe->source);
	if (strcmp(probe->group, default_group) != 0)
		yaml_write_text(&writer, "group", probe->group);
	if (probe->function)
		yaml_write_text(&writer, "function", probe->function);
	if (probe->unavailable)
		yaml_write_text(&writer, "unavailable", probe->unavailable);
	else
		write_sites(&writer, probe);
	probe_fields_write(&writer, sharing, probe);
	yaml_write_close(&writer);
}

static void write_names(struct yaml_writer *parent, const char *key, const struct name_list *list)
{
	struct yaml_writer writer;

	if (!list->count)
		return;
	writer = yaml_write_open(parent, key, YAML_LINE_SEQUENCE);
	for (size_t i = 0; i < list->count; i++)
		yaml_write_text(&writer, NULL, list->items[i]);
	yaml_write_close(&writer);
}

static void write_spans(struct yaml_writer *parent, const struct profile *profile)
{
	struct yaml_writer spans = yaml_write_open(parent, "spans", YAML_BLOCK_SEQUENCE);

	for (size_t i = 0; i < profile->span_count; i++) {
		const struct probe_span *span = &profile->spans[i];
		struct yaml_writer writer = yaml_write_open(&spans, NULL, YAML_LINE_MAPPING);

		yaml_write_text(&writer, "name", span->name);
		write_names(&writer, "start", &span->starts);
		write_names(&writer, "end", &span->ends);
		write_names(&writer, "cancel", &span->cancels);
		write_names(&writer, "key", &span->key);
		if (span->drops_lone_ends)
			yaml_write_bool(&writer, "lone_ends", false);
		yaml_write_close(&writer);
	}
	yaml_write_close(&spans);
}

/* Fills and closes WRITER. */
static void write_profile(struct yaml_writer writer, const struct profile *profile)
{
	RELEASED_BY(field_sharing_release) struct field_sharing sharing = { 0 };
	struct yaml_writer probes;

	if (!writer.is_json)
		field_sharing_plan(&sharing, profile);
	yaml_write_text(&writer, "format",
			profile->list_count ? PROFILE_FORMAT_WITH_LISTS : PROFILE_FORMAT);
	yaml_write_text(&writer, "build_id", profile->build_id);
	yaml_write_text(&writer, "architecture", profile->architecture->name);
	yaml_write_text(&writer, "file", profile->file);
	if (profile->ceph_version)
		yaml_write_text(&writer, "ceph_version", profile->ceph_version);
	named_numbers_write(&writer, "constants", YAML_BLOCK_MAPPING, profile->constants,
			    profile->constant_count);
	probes = yaml_write_open(&writer, "probes", YAML_BLOCK_SEQUENCE);
	for (size_t i = 0; i < profile->probe_count; i++)
		write_probe(&probes, &sharing, &profile->probes[i]);
	yaml_write_close(&probes);
	if (!profile->probe_count)
		yaml_write_comment(&writer, "This file has nothing to probe.");
	if (profile->span_count)
		write_spans(&writer, profile);
	profile_lists_write(&writer, &sharing, profile);
	yaml_write_close(&writer);
}

void profile_format(const struct profile *profile, struct buffer *out)
{
	write_profile(yaml_write_document(out, false, YAML_BLOCK_MAPPING), profile);
	buffer_append_char(out, '\n');
}

static void format_json_array(const struct profile *const *profiles, size_t count,
			      struct buffer *out)
{
	struct yaml_writer array = yaml_write_document(out, true, YAML_BLOCK_SEQUENCE);

	for (size_t i = 0; i < count; i++)
		write_profile(yaml_write_open(&array, NULL, YAML_BLOCK_MAPPING), profiles[i]);
	yaml_write_close(&array);
	buffer_append_char(out, '\n');
}

bool profile_save(const struct profile *const *profiles, size_t count, enum profile_syntax syntax,
		  const char *path, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	RELEASED_BY(profile_list_release) struct profile_list reloaded = { 0 };

	if (!count)
		return error_set(err, "there is no profile to write to %s", path);
	if (syntax == PROFILE_JSON) {
		format_json_array(profiles, count, &text);
	} else {
		for (size_t i = 0; i < count; i++) {
			if (i)
				buffer_append_string(&text, "---\n");
			profile_format(profiles[i], &text);
		}
	}
	/* A mistake should show on the build host, not later where the tracer is needed. */
	if (!profile_list_parse(&reloaded, text.bytes, text.length, path, err))
		return error_wrap(err, "the profile would be invalid");
	return output_file_save(path, PROFILE_MODE, true, &text, err);
}
