/* Finds profiles by build-id. A profile is loaded when it is first asked for, and then kept. */
#pragma once

#include "schema/cli/option_values.h"
#include "schema/profile/profile.h"

#define ADMINISTRATOR_PROFILES "/etc/cephtrace/profiles"

struct profile_search {
	/* Folders or files, searched before $CEPHTRACE_PROFILES, /etc and the shipped set. */
	struct string_list first;
	const char *only; /* a file of profiles that replaces the whole search, or NULL */
};

struct stored_profile {
	const char *build_id;
	const char *path;
	const char *text;		 /* the text of a built-in profile, or NULL */
	struct profile *profile;	 /* NULL until it is loaded */
	struct stored_profile *shadowed; /* the next for the same build-id, or NULL */
};

struct profile_store {
	struct arena arena;
	struct stored_profile **items; /* in order of precedence, and one for each build-id */
	size_t count;
	const struct profile_search *search;
	enum {
		READING_FIRST,
		READING_AGAIN,	/* a folder or file that has gone is not an error */
		READING_STAMPS, /* fills in only the two hashes and `is_being_written` */
		READING_NAMES,	/* fills in only `names_hash` */
	} reading;
	uint64_t names_hash;  /* of the files' paths and inodes */
	uint64_t stamps_hash; /* of the files' inodes, sizes and ctimes */
	bool is_being_written;
	struct profile_store *earlier; /* the store before a refresh; its profiles may be in use */
};

/* SEARCH must outlive the store. */
bool profile_store_init(struct profile_store *store, const struct profile_search *search,
			struct error *err);
void profile_store_release(struct profile_store *store);

/*
 * Searches again, and returns true if a profile was added, replaced or removed. CHECKS_STAMPS also
 * finds profiles that were rewritten in place, at the cost of a stat for each. Earlier results stay
 * valid.
 */
bool profile_store_refresh(struct profile_store *store, bool checks_stamps);

/* Adds the profiles in a file, after those that the store has. */
bool profile_store_add_file(struct profile_store *store, const char *path, struct error *err);

/*
 * The first profile for BUILD_ID, or NULL. If that has no probes, a later one with built-in probes
 * is returned instead.
 */
struct stored_profile *profile_store_find(const struct profile_store *store, const char *build_id);
bool stored_profile_load(struct stored_profile *stored, struct error *err);
/* Loads the profile first, and returns false if that fails. */
bool stored_profile_lacks_built_in_probes(struct stored_profile *stored);

/* The folder that holds this program, to be freed; NULL if /proc does not tell. */
char *program_folder(void);
