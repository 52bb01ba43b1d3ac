/* Reads and validates profiles. Errors name the file and the line. */
#pragma once

#include "schema/profile/profile.h"

/* Reads a file that holds exactly one profile. */
struct profile *profile_load(const char *path, struct error *err);
/* Adds to LIST the profiles of a file that holds one or more: YAML documents or a JSON array. */
bool profile_list_load(struct profile_list *list, const char *path, struct error *err);

/* As profile_load and profile_list_load, but from memory. NAME is for messages. */
struct profile *profile_parse(const char *text, size_t length, const char *name, struct error *err);
bool profile_list_parse(struct profile_list *list, const char *text, size_t length,
			const char *name, struct error *err);
