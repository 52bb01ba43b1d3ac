/* --check: validates profiles against the format, the specs, their binaries and the debug data. */
#include <inttypes.h>
#include <stdio.h>

#include "schema/cli/log.h"
#include "schema/profile/profile_load.h"
#include "schema/profile/profile_match.h"
#include "schema/profile/profile_safety.h"
#include "symgen/cmd/commands.h"
#include "symgen/compile/compile.h"
#include "symgen/compile/losses.h"
#include "symgen/compile/multi_binary.h"
#include "symgen/compile/spans.h"

struct profile_check {
	const struct profile *profile;
	const struct elf_file *elf;  /* the profile's binary, or NULL */
	const struct profile *fresh; /* regenerated from the debug data, or NULL */
	struct buffer missing_lines; /* to print after the result */
	size_t missing_required;
	size_t lost_lists;
	size_t losses; /* missing groups, and groups that lack a probe */
};

static void note_missing(struct profile_check *check, bool is_optional, const char *kind,
			 const char *prefix, const char *name)
{
	buffer_printf(&check->missing_lines, "  lacks the %s %s %s%s\n",
		      is_optional ? "optional" : "required", kind, prefix, name);
	check->missing_required += !is_optional;
}

/* NULL if the alternatives have different fields: a profile does not say which one was taken. */
static const struct field_spec_list *inner_fields(const struct field_spec *spec)
{
	for (size_t i = 1; i < spec->form_count; i++) {
		if (spec->forms[i].fields.count != spec->forms[0].fields.count)
			return NULL;
		for (size_t j = 0; j < spec->forms[0].fields.count; j++) {
			if (strcmp(spec->forms[i].fields.items[j].name,
				   spec->forms[0].fields.items[j].name) != 0)
				return NULL;
		}
	}
	return &spec->forms[0].fields;
}

static void compare_fields(struct profile_check *check, const char *prefix,
			   const struct field_spec_list *specs, const struct field_list *fields)
{
	for (size_t i = 0; specs && i < specs->count; i++) {
		const struct field_spec *spec = &specs->items[i];
		const struct field *field = field_list_find(fields, spec->name);
		SCOPED_FREE char *inner = memory_printf("%s%s.", prefix, spec->name);

		if (field)
			compare_fields(check, inner, inner_fields(spec), &field->fields);
		else if (spec->group && losses_has_group(check->profile, spec->group))
			buffer_printf(&check->missing_lines,
				      "  lacks the field %s%s of the group %s\n", prefix,
				      spec->name, spec->group);
		else if (!spec->is_optional || !spec->follows_previous)
			note_missing(check, spec->is_optional, "field", prefix, spec->name);
	}
}

/* Notes, once each, the arguments that SITE lacks and another site of PROBE has. */
static void compare_site(struct profile_check *check, const struct probe *probe,
			 const struct site *site)
{
	for (const struct site *other = probe->sites; other < probe->sites + probe->site_count;
	     other++) {
		for (size_t i = 0; i < other->argument_count; i++) {
			const char *name = other->arguments[i].name;
			const struct site *first = probe->sites;

			while (!site_find_argument(first, name))
				first++;
			if (first == other && !site_find_argument(site, name))
				buffer_printf(&check->missing_lines,
					      "  lacks the argument %s of %s at 0x%" PRIx64 "\n",
					      name, probe->name, site->file_offset);
		}
	}
}

static bool should_have_function(const struct profile_check *check, const struct probe_spec *wanted)
{
	struct error ignored;

	return !wanted->markers.count || (check->elf && markers_search(&wanted->markers, check->elf,
								       &ignored) != MARKER_ABSENT);
}

static void note_missing_probe(struct profile_check *check, const struct spec *spec,
			       const struct probe_spec *wanted)
{
	bool is_idle = spans_leave_out_probe(spec, wanted->name, check->profile);
	bool is_in_fresh = check->fresh && profile_find_probe(check->fresh, wanted->name);

	if (is_idle && losses_has_group(check->profile, wanted->group))
		return;
	if (!is_in_fresh && !should_have_function(check, wanted)) {
		buffer_printf(&check->missing_lines,
			      "  has no probe %s, whose function is not in the file\n",
			      wanted->name);
	} else if (wanted->is_group_optional && !wanted->is_optional) {
		/* The tracer would use the incomplete group: safe only for user probes. */
		buffer_printf(&check->missing_lines, "  lacks the probe %s of the group %s\n",
			      wanted->name, wanted->group);
		check->missing_required += is_in_fresh || strcmp(spec->source, USER_SOURCE) != 0;
		check->losses++;
	} else {
		note_missing(check, wanted->is_optional || is_idle, "probe", "", wanted->name);
	}
}

static void note_unavailable_probes(struct profile_check *check)
{
	for (size_t i = 0; i < check->profile->probe_count; i++) {
		const struct probe *probe = &check->profile->probes[i];

		if (!probe->unavailable)
			continue;
		buffer_printf(&check->missing_lines,
			      "  lacks the group %s, as the probe %s is unavailable: %s\n",
			      probe->group, probe->name, probe->unavailable);
		check->losses++;
	}
}

static void compare_list(struct profile_check *check, const struct list_spec *wanted)
{
	const struct polled_list *list = profile_find_list(check->profile, wanted->name);
	SCOPED_FREE char *prefix = memory_printf("%s: ", wanted->name);

	if (list) {
		compare_fields(check, prefix, &wanted->fields, &list->element.fields);
		return;
	}
	/* Most files that have a spec's probes lack the types of some optional list. */
	if (wanted->is_optional && !(check->fresh && profile_find_list(check->fresh, wanted->name)))
		return;
	buffer_printf(&check->missing_lines, "  lacks the %slist %s\n",
		      wanted->is_optional ? "optional " : "", wanted->name);
	check->lost_lists += !wanted->is_optional;
}

static void compare_with_spec(struct profile_check *check, const struct spec *spec)
{
	int64_t number;

	for (size_t i = 0; i < spec->probe_count; i++) {
		const struct probe_spec *wanted = &spec->probes[i];
		const struct probe *probe = profile_find_probe(check->profile, wanted->name);
		SCOPED_FREE char *prefix = memory_printf("%s: ", wanted->name);

		if (!probe && !spec->is_multi_binary)
			note_missing_probe(check, spec, wanted);
		if (!probe || probe->unavailable)
			continue;
		compare_fields(check, prefix, &wanted->fields, &probe->fields);
		for (size_t j = 0; j < probe->site_count; j++)
			compare_site(check, probe, &probe->sites[j]);
	}
	for (size_t i = 0; i < spec->span_count; i++) {
		const struct probe_span *span = &spec->spans[i].span;

		if (!profile_find_span(check->profile, span->name) &&
		    !span_is_in_lost_group(spec, span, check->profile) &&
		    !(spec->is_multi_binary && span_can_be_left_out(spec, span, check->profile)))
			note_missing(check, span_can_be_left_out(spec, span, check->profile),
				     "span", "", span->name);
	}
	for (size_t i = 0; i < spec->list_count; i++)
		compare_list(check, &spec->lists[i]);
	for (size_t i = 0; i < spec->constant_count; i++) {
		if (!profile_find_constant(check->profile, spec->constants[i].name, &number))
			note_missing(check, spec->constants[i].is_optional, "constant", "",
				     spec->constants[i].name);
	}
}

/* A profile with a probe of SPEC's source was made from SPEC, unless that source is USER_SOURCE. */
static bool seems_to_apply(const struct spec *spec, const struct profile *profile)
{
	for (size_t i = 0; i < spec->probe_count; i++) {
		if (profile_find_probe(profile, spec->probes[i].name))
			return true;
	}
	for (size_t i = 0; i < profile->probe_count && strcmp(spec->source, USER_SOURCE) != 0;
	     i++) {
		if (!strcmp(profile->probes[i].source, spec->source))
			return true;
	}
	return !spec->markers.count && !spec->is_multi_binary;
}

/* Used if the binary was not given. Built-in specs with the same first marker apply together. */
static void guess_specs(const struct spec_set *specs, const struct profile *profile,
			struct spec_list *list)
{
	const struct spec *end = specs->items + specs->count;

	for (const struct spec *spec = specs->items; spec < end; spec++) {
		bool applies = seems_to_apply(spec, profile);

		for (const struct spec *other = specs->items; other < end; other++)
			applies |= spec->is_built_in && spec->markers.count &&
				   other->markers.count && other->is_built_in &&
				   !strcmp(spec->markers.texts[0], other->markers.texts[0]) &&
				   seems_to_apply(other, profile);
		if (applies)
			*APPEND(list->items, list->count) = spec;
	}
}

/* Only the debug data can tell whether the offsets of fields are right. */
static bool compare_with_fresh(const struct profile *profile, const struct profile *fresh,
			       struct error *err)
{
	int64_t number;

	for (size_t i = 0; i < fresh->probe_count; i++) {
		const struct probe *probe = profile_find_probe(profile, fresh->probes[i].name);

		if (probe && !(probe->unavailable && fresh->probes[i].unavailable) &&
		    !probes_are_equal(probe, &fresh->probes[i]))
			return error_set(err, "probe %s differs from the debug data", probe->name);
	}
	for (size_t i = 0; i < fresh->span_count; i++) {
		const struct probe_span *span = profile_find_span(profile, fresh->spans[i].name);

		if (span && !spans_are_equal(span, &fresh->spans[i]))
			return error_set(err, "span %s differs from its spec", span->name);
	}
	for (size_t i = 0; i < fresh->list_count; i++) {
		const char *name = fresh->lists[i].element.name;
		const struct polled_list *list = profile_find_list(profile, name);

		if (list && !polled_lists_are_equal(list, &fresh->lists[i]))
			return error_set(err, "list %s differs from the debug data", name);
	}
	for (size_t i = 0; i < fresh->constant_count; i++) {
		if (profile_find_constant(profile, fresh->constants[i].name, &number) &&
		    number != fresh->constants[i].number)
			return error_set(err, "constant %s differs from the debug data",
					 fresh->constants[i].name);
	}
	return true;
}

static bool check_multi_binary_probes(const struct spec_set *specs, const struct profile *profile,
				      const struct profile *fresh, struct error *err)
{
	for (const struct spec *spec = specs->items; spec < specs->items + specs->count; spec++) {
		for (size_t i = 0; spec->is_multi_binary && i < spec->probe_count; i++) {
			const char *name = spec->probes[i].name;

			if (!spec->probes[i].is_optional && profile_find_probe(fresh, name) &&
			    !profile_find_probe(profile, name))
				return error_set(err, "it lacks the required probe %s", name);
		}
	}
	return true;
}

/* Detects a wrongly empty profile, as from an older symgen that searched for only one marker. */
static bool check_empty(const struct spec_list *applying, struct module *module, struct error *err)
{
	for (size_t i = 0; i < applying->count; i++) {
		const struct spec *spec = applying->items[i];

		if (spec->is_built_in && spec->probe_count)
			return error_set(
				err,
				"it is out of date: it says that there is nothing to probe, "
				"but %s has code for the group %s",
				module->binary->file->path, spec->probes->group);
	}
	return presence_confirm_nothing(module, err) ||
	       error_wrap(err, "%s", module->binary->file->path);
}

/* These checks need no debug data, but are stricter if there is a fresh profile. */
static bool check_without_debug_data(struct profile_check *check, const struct spec_list *applying,
				     struct error *err)
{
	note_unavailable_probes(check);
	for (size_t i = 0; i < applying->count; i++) {
		if (!applying->items[i]->is_multi_binary ||
		    seems_to_apply(applying->items[i], check->profile))
			compare_with_spec(check, applying->items[i]);
	}
	if (check->elf && !profile_check_fit(check->profile, check->elf, err))
		return error_wrap(err, "it does not fit %s", check->elf->path);
	for (size_t i = 0; i < check->profile->probe_count; i++) {
		if (!probe_check_safe(check->profile, &check->profile->probes[i], check->elf, err))
			return error_wrap(err, "probe %s", check->profile->probes[i].name);
	}
	return !check->missing_required ||
	       error_set(err, "it lacks %zu of the required probes, fields, spans and constants",
			 check->missing_required);
}

/* Also notes each probe that comes from none of the given specs. */
static bool all_probes_have_specs(struct profile_check *check)
{
	bool all_have_specs = true;

	for (size_t i = 0; i < check->profile->probe_count; i++) {
		const struct probe *probe = &check->profile->probes[i];

		if (profile_find_probe(check->fresh, probe->name) ||
		    losses_has_group(check->fresh, probe->group))
			continue;
		all_have_specs = false;
		buffer_printf(&check->missing_lines,
			      "  the probe %s comes from no spec that was given: add --probes to "
			      "check it against the debug data\n",
			      probe->name);
	}
	return all_have_specs;
}

/*
 * MODULE is NULL if the binary was not given. *AGAINST gets what the profile was checked against.
 */
static bool examine(struct binary_batch *batch, struct module *module, struct profile_check *check,
		    const char **against, struct error *err)
{
	RELEASED_BY(spec_list_release) struct spec_list applying = { 0 };
	SCOPED(profile) fresh = NULL;
	const struct spec_set *specs = &batch->specs;
	struct spec_set quiet = *specs;
	struct error why_no_fresh;
	bool has_debug_data;

	if (!module)
		guess_specs(specs, check->profile, &applying);
	else if (!presence_find_specs(specs, module, &applying, err))
		return error_wrap(err, "%s", check->elf->path);
	if (module && !check->profile->probe_count && !check_empty(&applying, module, err))
		return false;
	has_debug_data = module && (check->profile->probe_count || check->profile->list_count) &&
			 module_load_symbols(module, err);
	quiet.on_loss = LOSS_IGNORE;
	if (has_debug_data)
		check->fresh = fresh =
			compile_profile(&quiet, &batch->modules, module, NULL, &why_no_fresh);
	if (!check_without_debug_data(check, &applying, err))
		return false;
	*against = module ? "the format and its binary" : "the format alone";
	if (!has_debug_data)
		return true;
	if (!fresh) {
		*err = why_no_fresh;
		return false;
	}
	if (all_probes_have_specs(check))
		*against = "the format, its binary and its debug data";
	return check_multi_binary_probes(specs, check->profile, fresh, err) &&
	       compare_with_fresh(check->profile, fresh, err);
}

/* The tracer finds a profile by the name of its file. */
static bool check_name(const char *path, const struct profile *profile, struct error *err)
{
	const char *name = basename(path);
	size_t digits = strspn(name, "0123456789abcdefABCDEF");

	if (digits < 8 || name[digits] != '.' ||
	    (digits == strlen(profile->build_id) && !strncasecmp(name, profile->build_id, digits)))
		return true;
	return error_set(err, "its file name does not match its build-id, %s", profile->build_id);
}

static bool check_profile(struct binary_batch *batch, const char *path,
			  const struct profile *profile, struct error *err)
{
	const struct known_file *file =
		known_files_find_binary(&batch->inputs.known, profile->build_id);
	struct module *module = file ? module_open(&batch->modules, file, err) : NULL;
	struct profile_check check = { .profile = profile,
				       .elf = module ? module->binary->file : NULL };
	const char *against = "";
	bool ok = (module || !file) && check_name(path, profile, err) &&
		  examine(batch, module, &check, &against, err);
	bool is_refused =
		ok && (check.losses || check.lost_lists) && batch->specs.on_loss == LOSS_REFUSE;

	ok &= !is_refused;
	if (module)
		module_close(&batch->modules, module);
	log_end_progress();
	printf("%s %s: %s%s\n%s", profile->build_id, profile->file, ok ? "ok against " : "FAILED",
	       ok ? against : "", buffer_string(&check.missing_lines));
	fflush(stdout);
	buffer_release(&check.missing_lines);
	if (ok)
		return true;
	if (is_refused)
		return error_set(err, "%s: it lacks %s, which --strict forbids", path,
				 check.losses ? "some or all of a group's probes" : "a list");
	error_wrap(err, "%s", path);
	return error_remedy(err, "Generate the profile again with cephtrace-symgen -o DIR.");
}

static bool has_profile(const struct profile_list *list, const char *build_id)
{
	for (size_t i = 0; i < list->count; i++) {
		if (!strcmp(list->items[i]->build_id, build_id))
			return true;
	}
	return false;
}

static bool is_in_a_profile(const struct spec *spec, const struct probe_spec *probe,
			    const struct profile_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		if (profile_find_probe(list->items[i], probe->name) ||
		    (seems_to_apply(spec, list->items[i]) &&
		     spans_leave_out_probe(spec, probe->name, list->items[i])))
			return true;
	}
	return false;
}

static void check_multi_binary_specs(struct binary_batch *batch, const struct profile_list *list)
{
	const struct spec_set *specs = &batch->specs;
	struct error err;

	for (const struct spec *spec = specs->items; spec < specs->items + specs->count; spec++) {
		for (size_t i = 0; spec->is_multi_binary && i < spec->probe_count; i++) {
			const struct probe_spec *probe = &spec->probes[i];

			if (probe->is_optional || is_in_a_profile(spec, probe, list))
				continue;
			error_set(&err, "%s:%u: no profile has the required probe %s", spec->file,
				  probe->line, probe->name);
			inputs_fail(&batch->inputs, &err);
		}
	}
}

void batch_check(struct binary_batch *batch)
{
	struct inputs *inputs = &batch->inputs;
	RELEASED_BY(profile_list_release) struct profile_list list = { 0 };
	struct error err;

	for (size_t i = 0; inputs->profiles.count > 1 && i < batch->specs.count; i++)
		batch->specs.items[i].is_multi_binary =
			multi_binary_applies_to(&batch->specs.items[i]);
	for (size_t i = 0, done = 0; i < inputs->profiles.count; i++) {
		const char *path = inputs->profiles.items[i];

		if (!profile_list_load(&list, path, &err))
			inputs_fail(inputs, &err);
		for (; done < list.count; done++) {
			if (!check_profile(batch, path, list.items[done], &err))
				inputs_fail(inputs, &err);
		}
	}
	check_multi_binary_specs(batch, &list);
	for (size_t i = 0; i < batch->required_count; i++) {
		if (has_profile(&list, batch->chosen[i]->build_id))
			continue;
		error_set(&err, "%s has no profile (build-id %s)", batch->chosen[i]->path,
			  batch->chosen[i]->build_id);
		inputs_fail(inputs, &err);
	}
	if (list.count || inputs->failures)
		return;
	error_set(&err, "found no profile to check");
	error_remedy(&err, "Give profiles, or a folder of files called BUILD-ID.yaml.");
	inputs_fail(inputs, &err);
}
