#include "symgen/compile/losses.h"

#include <errno.h>

#include "schema/cli/log.h"

/* NULL if the group is whole. */
static const struct probe *first_unavailable(const struct profile *profile, const char *group)
{
	for (size_t i = 0; i < profile->probe_count; i++) {
		if (profile->probes[i].unavailable && !strcmp(profile->probes[i].group, group))
			return &profile->probes[i];
	}
	return NULL;
}

bool losses_has_group(const struct profile *profile, const char *group)
{
	return first_unavailable(profile, group) != NULL;
}

size_t losses_count_usable(const struct profile *profile)
{
	size_t count = 0;

	for (size_t i = 0; i < profile->probe_count; i++)
		count += !losses_has_group(profile, profile->probes[i].group);
	return count;
}

bool losses_name_groups(const struct profile *profile, struct buffer *out)
{
	RELEASED_BY(buffer_release) struct buffer names = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < profile->probe_count; i++) {
		const struct probe *probe = &profile->probes[i];

		if (first_unavailable(profile, probe->group) == probe)
			buffer_printf(&names, "%s%s", count++ ? ", " : "", probe->group);
	}
	if (count)
		buffer_printf(out, "the group%s %s", count == 1 ? "" : "s", buffer_string(&names));
	return count > 0;
}

/* If only the probes of an OSD's Objecter fail, the OSD's own probes are still of use. */
static bool has_other_source(const struct probe_loss *loss, const struct profile *profile,
			     const struct spec_set *specs)
{
	for (const struct spec *spec = specs->items; spec < specs->items + specs->count; spec++) {
		for (size_t i = 0; spec != loss->spec && spec->is_built_in && i < spec->probe_count;
		     i++) {
			if (profile_find_probe(profile, spec->probes[i].name) &&
			    !losses_has_group(profile, spec->probes[i].group))
				return true;
		}
	}
	return false;
}

static bool refuse_strictly(const struct probe_losses *losses, const struct profile *profile,
			    struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer groups = { 0 };

	losses_name_groups(profile, &groups);
	error_set(err, "its profile would lack %s, which --strict forbids", buffer_string(&groups));
	for (const struct probe_loss *loss = losses->items; loss < losses->items + losses->count;
	     loss++)
		error_remedy(err, "The probe %s is unavailable: %s", loss->probe->name,
			     loss->why.message);
	return false;
}

static void warn(const struct probe_loss *loss, const struct profile *profile)
{
	struct error warning = loss->why;

	/* Other remedies are changes to the spec, which a user cannot make to a built-in one. */
	if (loss->spec->is_built_in && warning.code != ENOPKG)
		warning.remedy[0] = '\0';
	error_wrap(&warning, "%s lacks the group %s, as the probe %s is unavailable", profile->file,
		   loss->probe->group, loss->probe->name);
	log_error_as_warning(&warning);
}

bool losses_check(const struct probe_losses *losses, const struct profile *profile,
		  const struct spec_set *specs, struct error *err)
{
	for (size_t i = 0; i < losses->count; i++) {
		const struct probe_loss *loss = &losses->items[i];

		if (!loss->is_required || has_other_source(loss, profile, specs))
			continue;
		*err = loss->why;
		return error_wrap(err, "%s:%u: probe %s", loss->spec->file, loss->line,
				  loss->probe->name);
	}
	if (losses->count && specs->on_loss == LOSS_REFUSE)
		return refuse_strictly(losses, profile, err);
	for (size_t i = 0; specs->on_loss == LOSS_WARN && i < losses->count; i++)
		warn(&losses->items[i], profile);
	return true;
}
