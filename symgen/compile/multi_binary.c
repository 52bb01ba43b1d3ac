#include "symgen/compile/multi_binary.h"

#include "symgen/compile/compile.h"

#define MAX_FILES_NAMED 8

bool multi_binary_applies_to(const struct spec *spec)
{
	return !spec->markers.count && spec->probe_count;
}

bool multi_binary_is_on(const struct spec_set *specs)
{
	for (size_t i = 0; i < specs->count; i++) {
		if (specs->items[i].is_multi_binary)
			return true;
	}
	return false;
}

bool multi_binary_needs_dwarf(const struct spec_set *specs)
{
	for (const struct spec *spec = specs->items; spec < specs->items + specs->count; spec++) {
		for (size_t i = 0; spec->is_multi_binary && i < spec->probe_count; i++) {
			if (!usdt_is_name(spec->probes[i].functions.items[0]))
				return true;
		}
	}
	return false;
}

static bool explain_absence(struct module_set *modules, const struct known_file *const *files,
			    size_t file_count, const struct spec *spec,
			    const struct probe_spec *probe, struct error *err)
{
	RELEASED_BY(nearest_release)
	struct nearest nearest = { .wrong = probe->functions.items[0] };
	RELEASED_BY(buffer_release) struct buffer unsearched = { 0 };
	bool is_usdt = usdt_is_name(nearest.wrong);
	size_t unsearched_count = 0;
	struct error ignored;

	for (size_t i = 0; i < file_count; i++) {
		struct module *module = module_open(modules, files[i], &ignored);

		if (module && (is_usdt || module_load_dwarf(module, &ignored)))
			compile_offer_functions(module, &nearest);
		else if (++unsearched_count <= MAX_FILES_NAMED)
			buffer_printf(&unsearched, " %s", files[i]->name);
		if (module)
			module_close(modules, module);
	}
	error_set(err, "%s:%u: probe %s: none of the %zu binaries has the %s %s", spec->file,
		  probe->line, probe->name, file_count, is_usdt ? "USDT probe" : "function",
		  nearest.wrong);
	if (unsearched_count)
		error_remedy(err, "Not searched, for lack of debug data:%s%s",
			     buffer_string(&unsearched),
			     unsearched_count > MAX_FILES_NAMED ? " and more" : "");
	return nearest_suggest(&nearest, err);
}

static bool check_span(const struct spec *spec, const struct span_spec *wanted,
		       const struct name_list *placed, const struct profile_list *profiles,
		       struct error *err)
{
	const struct probe_span *span = &wanted->span;
	size_t starts = name_list_count_common(&span->starts, placed);

	/* The span is left out anyway, since no binary has one of the probes that it needs. */
	if (!starts || name_list_count_common(&span->ends, placed) < span->ends.count ||
	    name_list_count_common(&span->cancels, placed) < span->cancels.count)
		return true;
	for (size_t i = 0; i < profiles->count; i++) {
		const struct probe_span *made = profile_find_span(profiles->items[i], span->name);

		if (made && made->starts.count == starts)
			return true;
	}
	return error_set(err, "%s:%u: span %s: no single binary has all of its probes", spec->file,
			 wanted->line, span->name);
}

/* The probe to report as missing, or NULL. */
static const struct probe_spec *find_absent(const struct spec *spec, const struct name_list *placed)
{
	bool fits = false;

	for (size_t i = 0; i < spec->probe_count; i++) {
		if (name_list_contains(placed, spec->probes[i].name))
			fits = true;
		else if (!spec->probes[i].is_optional)
			return &spec->probes[i];
	}
	return fits ? NULL : spec->probes;
}

bool multi_binary_check_probes(const struct spec_set *specs, const struct name_list *placed,
			       struct module_set *modules, const struct known_file *const *files,
			       size_t file_count, struct error *err)
{
	for (const struct spec *spec = specs->items; spec < specs->items + specs->count; spec++) {
		const struct probe_spec *absent =
			spec->is_multi_binary ? find_absent(spec, placed) : NULL;

		if (absent)
			return explain_absence(modules, files, file_count, spec, absent, err);
	}
	return true;
}

bool multi_binary_check_spans(const struct spec_set *specs, const struct name_list *placed,
			      const struct profile_list *profiles, struct error *err)
{
	for (const struct spec *spec = specs->items; spec < specs->items + specs->count; spec++) {
		for (size_t i = 0; spec->is_multi_binary && i < spec->span_count; i++) {
			if (!check_span(spec, &spec->spans[i], placed, profiles, err))
				return false;
		}
	}
	return true;
}
