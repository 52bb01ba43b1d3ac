#include "tracer/capture/plan/builtin.h"

#include <pthread.h>

#include "schema/cli/log.h"

/* In effect a constant: `load` writes it once, and nothing changes it afterwards. */
static struct {
	pthread_once_t once;
	struct arena arena;
	struct builtin table;
} loaded = { .once = PTHREAD_ONCE_INIT };

static bool read_specs(struct arena *arena, struct builtin *table, struct error *err)
{
	for (const char *name = builtin_specs, *text; *name; name = text + strlen(text) + 1) {
		const struct yaml_node *documents;

		text = name + strlen(name) + 1;
		documents = yaml_tree_parse(arena, text, strlen(text), name, err);
		if (!documents)
			return false;
		YAML_FOR_EACH(spec, documents) {
			if (!spec_header_load(arena, spec, APPEND(table->specs, table->spec_count),
					      err))
				return false;
		}
	}
	return true;
}

static int compare_specs(const void *left, const void *right)
{
	const struct spec_header *a = left, *b = right;

	return COMPARE(a->order, b->order) ?: strcmp(a->source, b->source);
}

/* These two return an index, or the table's count if the name is not there. */
static size_t find_source(const struct builtin *table, const char *name)
{
	size_t index = 0;

	while (index < table->source_count && strcmp(table->sources[index], name) != 0)
		index++;
	return index;
}

static size_t find_group(const struct builtin *table, const char *name)
{
	size_t index = 0;

	while (index < table->group_count && strcmp(table->groups[index]->name, name) != 0)
		index++;
	return index;
}

static bool add_group(struct builtin *table, const struct spec_header *spec,
		      const struct declared_group *group, struct error *err)
{
	size_t source = find_source(table, group->source);

	if (find_group(table, group->name) < table->group_count)
		return error_set(err, "two specs declare the group '%s'", group->name);
	if (source == MAX_SOURCES || table->group_count == MAX_GROUPS)
		return error_set(err, "the specs declare more than %d sources or %d groups",
				 MAX_SOURCES, MAX_GROUPS);
	table->groups[table->group_count++] = group;
	if (source == table->source_count)
		table->sources[table->source_count++] = group->source;
	if (spec->kernel_module)
		table->kernel_sources |= 1u << source;
	return true;
}

static bool fill(struct arena *arena, struct builtin *table, struct error *err)
{
	if (!read_specs(arena, table, err))
		return false;
	qsort(table->specs, table->spec_count, sizeof(*table->specs), compare_specs);
	for (size_t i = 0; i < table->spec_count; i++) {
		const struct spec_header *spec = &table->specs[i];

		for (size_t j = 0; j < spec->group_count; j++) {
			if (!add_group(table, spec, &spec->groups[j], err))
				return false;
		}
	}
	return true;
}

/* Only a mistake in a built-in spec makes this fail, and that happens before any probe exists. */
static void load(void)
{
	struct error err;

	if (fill(&loaded.arena, &loaded.table, &err))
		return;
	error_remedy(&err, "Correct the spec in profiles/probes, and build again.");
	log_error(&err);
	exit(EXIT_FAILED);
}

const struct builtin *builtin(void)
{
	pthread_once(&loaded.once, load);
	return &loaded.table;
}

unsigned source_bit(const char *name)
{
	size_t index = find_source(builtin(), name);

	return index < builtin()->source_count ? 1u << index : 0;
}

void sources_describe(unsigned sources, const char *separator, struct buffer *out)
{
	const char *before = "";

	for (size_t i = 0; i < builtin()->source_count; i++) {
		if (sources & 1u << i) {
			buffer_printf(out, "%s%s", before, builtin()->sources[i]);
			before = separator;
		}
	}
}

const char *source_kernel_module(const char *name)
{
	for (size_t i = 0; i < builtin()->spec_count; i++) {
		if (!strcmp(builtin()->specs[i].source, name))
			return builtin()->specs[i].kernel_module;
	}
	return NULL;
}

uint64_t group_bit(const char *name)
{
	size_t index = find_group(builtin(), name);

	return index < builtin()->group_count ? 1ull << index : 0;
}

const struct declared_group *builtin_group(const char *name)
{
	size_t index = find_group(builtin(), name);

	return index < builtin()->group_count ? builtin()->groups[index] : NULL;
}
