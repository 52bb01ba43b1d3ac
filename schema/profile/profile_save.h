/* Writes profiles in their canonical form: equal profiles give equal bytes. */
#pragma once

#include "schema/profile/profile.h"

enum profile_syntax {
	PROFILE_YAML,
	PROFILE_JSON,
};

/* Appends the profile as YAML. */
void profile_format(const struct profile *profile, struct buffer *out);
/* Writes COUNT profiles to PATH, which is replaced whole or not at all. */
bool profile_save(const struct profile *const *profiles, size_t count, enum profile_syntax syntax,
		  const char *path, struct error *err);
