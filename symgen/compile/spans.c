#include "symgen/compile/spans.h"

#include "schema/cli/log.h"
#include "schema/cli/nearest.h"
#include "schema/profile/profile_spans.h"
#include "symgen/compile/losses.h"

static size_t count_left_out(const struct spec *spec, const struct name_list *names,
			     const struct profile *profile)
{
	size_t count = 0;

	for (size_t i = 0; i < spec->probe_count; i++) {
		const struct probe_spec *probe = &spec->probes[i];

		count += name_list_contains(names, probe->name) &&
			 (probe->is_optional || probe->is_group_optional || probe->markers.count ||
			  spec->is_multi_binary) &&
			 !profile_find_probe(profile, probe->name);
	}
	return count;
}

bool span_is_in_lost_group(const struct spec *spec, const struct probe_span *span,
			   const struct profile *profile)
{
	for (size_t i = 0; i < spec->probe_count; i++) {
		if (span_has_probe(span, spec->probes[i].name) &&
		    losses_has_group(profile, spec->probes[i].group))
			return true;
	}
	return false;
}

/* Without one of its end or cancel probes, a span would seem stuck, or would end wrongly. */
bool span_can_be_left_out(const struct spec *spec, const struct probe_span *span,
			  const struct profile *profile)
{
	return span_is_in_lost_group(spec, span, profile) ||
	       count_left_out(spec, &span->starts, profile) == span->starts.count ||
	       count_left_out(spec, &span->ends, profile) ||
	       count_left_out(spec, &span->cancels, profile);
}

bool spans_leave_out_probe(const struct spec *spec, const char *name, const struct profile *profile)
{
	bool is_in_one = false;

	for (size_t i = 0; i < spec->span_count; i++) {
		const struct probe_span *span = &spec->spans[i].span;

		if (!span_has_probe(span, name))
			continue;
		if (!span_can_be_left_out(spec, span, profile))
			return false;
		is_in_one = true;
	}
	return is_in_one;
}

/* The returned list points to the spec's strings. */
static struct name_list present_probes(struct profile *profile, const struct name_list *names)
{
	struct name_list present = {
		.items = arena_alloc(&profile->arena, names->count, sizeof(*names->items)),
	};

	for (size_t i = 0; i < names->count; i++) {
		if (profile_find_probe(profile, names->items[i]))
			present.items[present.count++] = names->items[i];
	}
	return present;
}

/* Without its span, a probe would make rows of its own, which nobody asked for. */
static void remove_idle_probes(const struct spec *spec, struct profile *profile)
{
	for (size_t i = profile->probe_count; i-- > 0;) {
		struct probe *probe = &profile->probes[i];

		if (probe->unavailable || !spans_leave_out_probe(spec, probe->name, profile))
			continue;
		log_debug("leaving out probe %s with its span", probe->name);
		memmove(probe, probe + 1, (--profile->probe_count - i) * sizeof(*probe));
	}
}

/* Returns whether one of the probes NAMES lacks a field of the key. */
static bool suggest_key(const struct profile *profile, const struct probe_span *span,
			const struct name_list *names, struct error *err)
{
	for (size_t i = 0; i < names->count; i++) {
		const struct probe *probe = profile_find_probe(profile, names->items[i]);

		for (size_t j = 0; probe && j < span->key.count; j++) {
			RELEASED_BY(nearest_release)
			struct nearest nearest = { .wrong = span->key.items[j] };

			if (field_list_find(&probe->fields, nearest.wrong))
				continue;
			for (size_t k = 0; k < probe->fields.count; k++)
				nearest_offer(&nearest, probe->fields.items[k].name);
			nearest_suggest(&nearest, err);
			return true;
		}
	}
	return false;
}

bool spans_compile(const struct spec *spec, struct profile *profile, struct error *err)
{
	for (size_t i = 0; i < spec->span_count; i++) {
		struct probe_span span = spec->spans[i].span;

		if (span_can_be_left_out(spec, &span, profile)) {
			log_debug("leaving out span %s: it lacks a start or an end", span.name);
			continue;
		}
		span.starts = present_probes(profile, &span.starts);
		if (!span_check(profile, &span, err)) {
			if (!suggest_key(profile, &span, &span.starts, err))
				suggest_key(profile, &span, &span.ends, err);
			return error_wrap(err, "%s:%u: span %s", spec->file, spec->spans[i].line,
					  span.name);
		}
		profile->spans[profile->span_count++] = span;
	}
	remove_idle_probes(spec, profile);
	return true;
}
