#include "tracer/capture/profile_export.h"

#include <strings.h>

#include "schema/cli/log.h"
#include "schema/profile/profile_save.h"
#include "tracer/capture/target/generate.h"
#include "tracer/store/write/overwrite.h"

static enum profile_syntax syntax_for(const char *path)
{
	const char *extension = strrchr(path, '.');

	return extension && !strcasecmp(extension, ".json") ? PROFILE_JSON : PROFILE_YAML;
}

static bool has_profile(const struct profile *const *profiles, size_t count,
			const struct profile *profile)
{
	for (size_t i = 0; i < count; i++) {
		if (profiles[i] == profile)
			return true;
	}
	return false;
}

bool profile_export(const struct capture_options *options, const char *path, struct error *err)
{
	SCOPED(targets) targets = targets_create(&options->selection, &options->profiles, err);
	RELEASED_BY(target_list_release) struct target_list found = { 0 };
	RELEASED_BY(number_list_release) struct number_list changed_pids = { 0 };
	SCOPED_FREE const struct profile **profiles = NULL;
	size_t count = 0;

	if (!targets || !overwrite_check(path, "profiles", err) ||
	    !targets_scan(targets, &found, &changed_pids, err))
		return false;
	generate_missing_profiles(targets_profiles(targets), &found);
	if (!targets_keep_traceable(targets, &found, true, err))
		return false;
	for (size_t i = 0; i < found.count; i++) {
		const struct profile *profile = found.items[i].file->stored->profile;

		if (!has_profile(profiles, count, profile))
			*APPEND(profiles, count) = profile;
	}
	if (!profile_save(profiles, count, syntax_for(path), path, err))
		return false;
	log_note("wrote %zu profile%s to %s", count, count == 1 ? "" : "s", path);
	return true;
}
