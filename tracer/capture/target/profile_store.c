#include "tracer/capture/target/profile_store.h"

#include <dirent.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#include "schema/base/clock.h"
#include "schema/base/hash_map.h"
#include "schema/cli/log.h"
#include "schema/profile/profile_load.h"
#include "tracer/capture/plan/builtin.h"

/* This limit also ends a loop of symbolic links. */
#define MAX_FOLDER_DEPTH 8
/* A profile that changed more recently than this may be only half written. */
#define MIN_AGE_NS (200 * NS_PER_MS)

/* In the one-file build, the name and the text of each shipped profile, then an empty name. */
extern const char builtin_profiles[] __attribute__((weak));

char *program_folder(void)
{
	char *path = realpath("/proc/self/exe", NULL);

	if (path)
		*strrchr(path, '/') = '\0';
	return path;
}

static struct stored_profile *find_own(const struct profile_store *store, const char *build_id)
{
	for (size_t i = 0; i < store->count; i++) {
		if (!strcasecmp(store->items[i]->build_id, build_id))
			return store->items[i];
	}
	return NULL;
}

bool stored_profile_lacks_built_in_probes(struct stored_profile *stored)
{
	struct error later;

	if (!stored_profile_load(stored, &later))
		return false;
	for (size_t i = 0; i < stored->profile->probe_count; i++) {
		if (builtin_group(stored->profile->probes[i].group))
			return false;
	}
	return true;
}

/* An older symgen may have written an empty profile where a newer one finds probes. */
static bool supersedes(struct stored_profile *later, struct stored_profile *first)
{
	struct error ignored;

	return stored_profile_load(first, &ignored) && !first->profile->probe_count &&
	       stored_profile_load(later, &ignored) && !stored_profile_lacks_built_in_probes(later);
}

/* Earlier stores are searched too, for profiles that were generated or read from a pipe. */
struct stored_profile *profile_store_find(const struct profile_store *store, const char *build_id)
{
	struct stored_profile *found = NULL;

	for (const struct profile_store *searched = store; searched; searched = searched->earlier) {
		for (struct stored_profile *next = find_own(searched, build_id); next;
		     next = next->shadowed) {
			if ((searched == store || next->profile) &&
			    (!found || supersedes(next, found)))
				found = next;
		}
	}
	return found;
}

static bool keeps_profiles(const struct profile_store *store)
{
	return store->reading == READING_FIRST || store->reading == READING_AGAIN;
}

static void note_name(struct profile_store *store, const char *path, uint64_t inode)
{
	store->names_hash = hash_string(hash_step(store->names_hash, inode), path);
}

static void stamp(struct profile_store *store, const struct stat *status)
{
	uint64_t changed_ns =
		(uint64_t)status->st_ctim.tv_sec * NS_PER_S + (uint64_t)status->st_ctim.tv_nsec;

	store->stamps_hash = hash_key_mix((struct hash_key){
		store->stamps_hash + (uint64_t)status->st_size, status->st_ino, changed_ns });
	store->is_being_written |= clock_ns(CLOCK_REALTIME) - changed_ns < MIN_AGE_NS;
}

/* Returns NULL if this pass only checks for changes. */
static struct stored_profile *add(struct profile_store *store, const char *build_id,
				  const char *path, struct profile *profile)
{
	struct stored_profile *stored, *last = find_own(store, build_id);

	if (!keeps_profiles(store))
		return NULL;
	stored = arena_alloc(&store->arena, 1, sizeof(*stored));
	stored->build_id = arena_strdup(&store->arena, build_id);
	stored->path = arena_strdup(&store->arena, path);
	stored->profile = profile;
	while (last && last->shadowed)
		last = last->shadowed;
	if (last)
		last->shadowed = stored;
	else
		*APPEND(store->items, store->count) = stored;
	return stored;
}

bool profile_store_add_file(struct profile_store *store, const char *path, struct error *err)
{
	RELEASED_BY(profile_list_release) struct profile_list list = { 0 };

	if (!profile_list_load(&list, path, err))
		return false;
	for (size_t i = 0; i < list.count; i++) {
		if (!add(store, list.items[i]->build_id, path, list.items[i]))
			profile_destroy(list.items[i]);
	}
	list.count = 0;
	return true;
}

static bool add_folder(struct profile_store *store, const char *folder, int depth,
		       struct error *err);

static void add_entry(struct profile_store *store, const char *folder, struct dirent *entry,
		      int depth)
{
	char *name = entry->d_name;
	SCOPED_FREE char *path = memory_printf("%s/%s", folder, name);
	size_t digits = profile_file_name_digits(name);
	struct stat status;
	struct error err;

	if (digits) {
		note_name(store, path, entry->d_ino);
		if (store->reading != READING_NAMES && stat(path, &status) == 0)
			stamp(store, &status);
		name[digits] = '\0';
		add(store, name, path, NULL);
	} else if (name[0] != '.' && depth < MAX_FOLDER_DEPTH && stat(path, &status) == 0 &&
		   S_ISDIR(status.st_mode) && !add_folder(store, path, depth + 1, &err) &&
		   keeps_profiles(store)) {
		log_error_as_warning(&err);
	}
}

/* In name order, so that the same profile wins on every file system. */
static bool add_folder(struct profile_store *store, const char *folder, int depth,
		       struct error *err)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, alphasort);

	if (count < 0)
		return error_errno(err, errno, "cannot read profiles from %s", folder);
	for (int i = 0; i < count; i++) {
		add_entry(store, folder, entries[i], depth);
		free(entries[i]);
	}
	free((void *)entries);
	return true;
}

static bool read_place(struct profile_store *store, const char *path, struct error *err)
{
	struct stat status;

	if (stat(path, &status) != 0 || S_ISDIR(status.st_mode))
		return add_folder(store, path, 0, err);
	/* A pipe can be read only once. */
	if (!S_ISREG(status.st_mode))
		return store->reading != READING_FIRST || profile_store_add_file(store, path, err);
	note_name(store, path, status.st_ino);
	stamp(store, &status);
	return !keeps_profiles(store) || profile_store_add_file(store, path, err);
}

static bool add_place(struct profile_store *store, const char *path, struct error *err)
{
	if (keeps_profiles(store))
		log_debug("looking for profiles in %s", path);
	if (read_place(store, path, err))
		return true;
	if (store->reading == READING_AGAIN)
		log_error_as_warning(err);
	return store->reading != READING_FIRST;
}

static bool add_if_there(struct profile_store *store, const char *path, struct error *err)
{
	SCOPED_FREE char *real = realpath(path, NULL);

	return !real || add_place(store, real, err);
}

static bool add_environment(struct profile_store *store, struct error *err)
{
	SCOPED_FREE char *places = memory_strdup(getenv("CEPHTRACE_PROFILES") ?: "");
	char *rest;

	for (char *place = strtok_r(places, ":", &rest); place;
	     place = strtok_r(NULL, ":", &rest)) {
		if (!add_place(store, place, err))
			return error_wrap(err, "CEPHTRACE_PROFILES");
	}
	return true;
}

/* Profiles place breakpoints, so one that any user could have put in /tmp is not trusted. */
static bool has_same_owner_as_parent(const char *path)
{
	SCOPED_FREE char *parent = memory_printf("%.*s", (int)(strrchr(path, '/') - path), path);
	struct stat inner, outer;

	return lstat(path, &inner) == 0 && stat(parent, &outer) == 0 &&
	       inner.st_uid == outer.st_uid;
}

static bool add_shipped(struct profile_store *store, struct error *err)
{
	SCOPED_FREE char *bin = program_folder();
	SCOPED_FREE char *share = memory_printf("%s/../share", bin ?: "/usr/bin");
	SCOPED_FREE char *installed = memory_printf("%s/cephtrace/profiles", share);
	SCOPED_FREE char *checkout = memory_printf("%s/../../profiles", bin ?: "/usr/bin");
	SCOPED_FREE char *specs = memory_printf("%s/probes", checkout);

	if (has_same_owner_as_parent(share) && !add_if_there(store, installed, err))
		return false;
	return !has_same_owner_as_parent(checkout) || access(specs, F_OK) != 0 ||
	       add_if_there(store, checkout, err);
}

static void add_builtin(struct profile_store *store)
{
	for (const char *name = builtin_profiles, *text; name && *name;
	     name = text + strlen(text) + 1) {
		SCOPED_FREE char *path = memory_printf("built-in:%s", name);
		SCOPED_FREE char *build_id = memory_strdup(basename(name));

		text = name + strlen(name) + 1;
		*strchrnul(build_id, '.') = '\0';
		add(store, build_id, path, NULL)->text = text;
	}
}

static bool add_all(struct profile_store *store, struct error *err)
{
	const struct profile_search *search = store->search;

	if (search->only)
		return add_place(store, search->only, err);
	for (size_t i = 0; i < search->first.count; i++) {
		if (!add_place(store, search->first.items[i], err))
			return false;
	}
	if (!add_environment(store, err) || !add_if_there(store, ADMINISTRATOR_PROFILES, err) ||
	    !add_shipped(store, err))
		return false;
	if (keeps_profiles(store))
		add_builtin(store);
	return true;
}

bool profile_store_init(struct profile_store *store, const struct profile_search *search,
			struct error *err)
{
	*store = (struct profile_store){ .search = search, .reading = READING_FIRST };
	return add_all(store, err);
}

bool profile_store_refresh(struct profile_store *store, bool checks_stamps)
{
	struct profile_store names = { .search = store->search, .reading = READING_NAMES };
	struct profile_store stamps = { .search = store->search, .reading = READING_STAMPS };
	struct profile_store *earlier;
	struct error cannot_happen;

	add_all(&names, &cannot_happen);
	if (names.names_hash == store->names_hash && !checks_stamps)
		return false;
	add_all(&stamps, &cannot_happen);
	if (stamps.stamps_hash == store->stamps_hash || stamps.is_being_written)
		return false;
	earlier = NEW(struct profile_store);
	*earlier = *store;
	*store = (struct profile_store){ .search = earlier->search,
					 .reading = READING_AGAIN,
					 .earlier = earlier };
	add_all(store, &cannot_happen);
	return true;
}

static void release_own(struct profile_store *store)
{
	for (size_t i = 0; i < store->count; i++) {
		for (struct stored_profile *next = store->items[i]; next; next = next->shadowed)
			profile_destroy(next->profile);
	}
	free((void *)store->items);
	arena_release(&store->arena);
}

void profile_store_release(struct profile_store *store)
{
	release_own(store);
	while (store->earlier) {
		SCOPED_FREE struct profile_store *earlier = store->earlier;

		store->earlier = earlier->earlier;
		release_own(earlier);
	}
}

bool stored_profile_load(struct stored_profile *stored, struct error *err)
{
	if (!stored->profile)
		stored->profile = stored->text ? profile_parse(stored->text, strlen(stored->text),
							       stored->path, err)
					       : profile_load(stored->path, err);
	return stored->profile;
}
