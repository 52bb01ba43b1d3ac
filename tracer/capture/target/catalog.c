#include "tracer/capture/target/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "schema/cli/log.h"
#include "schema/elf/mappings.h"
#include "tracer/capture/target/copy_up.h"
#include "tracer/capture/target/elf_limits.h"
#include "tracer/capture/target/examine.h"
#include "tracer/capture/target/same_file.h"

/* A cache of examined files is cleared at this size, so that memory stays bounded. */
#define MAX_REMEMBERED 16384
/* Caps, since any user can create files that each cost memory and descriptors. */
#define MAX_NON_ROOT_FILES 128
#define MAX_OUT_OF_REACH 1024

static const struct ceph_file of_no_interest;

bool catalog_init(struct catalog *catalog, const struct profile_search *search,
		  const struct probe_choice *choice, struct error *err)
{
	*catalog = (struct catalog){ .choice = *choice };
	return profile_store_init(&catalog->profiles, search, err);
}

static void destroy_files(struct file_set *files)
{
	for (size_t i = 0; i < files->count; i++)
		ceph_file_destroy(files->items[i]);
	file_set_release(files);
}

void catalog_release(struct catalog *catalog)
{
	destroy_files(&catalog->files);
	destroy_files(&catalog->out_of_reach);
	destroy_files(&catalog->retired);
	hash_map_release(&catalog->by_inode);
	hash_map_release(&catalog->by_mapping);
	hash_map_release(&catalog->not_copied_up);
	profile_store_release(&catalog->profiles);
}

static void add_if_of_interest(struct file_set *set, struct ceph_file *file)
{
	if (file != &of_no_interest)
		file_set_add(set, file);
}

static bool has_chosen_probe(const struct profile *profile, const struct probe_choice *choice)
{
	for (size_t i = 0; i < profile->probe_count; i++) {
		if (probe_choice_use(choice, &profile->probes[i]) != USE_NEVER)
			return true;
	}
	return false;
}

/* A broken profile counts as wanted, so that its error is reported later. */
static bool is_wanted(struct stored_profile *stored, const struct probe_choice *choice)
{
	struct error later;

	return stored &&
	       (!stored_profile_load(stored, &later) || has_chosen_probe(stored->profile, choice));
}

/* PATH is not opened, since the file there may not be the one that the process runs. */
static struct ceph_file *add_out_of_reach(struct catalog *catalog, const char *path,
					  const char *why)
{
	bool is_full = catalog->out_of_reach.count >= MAX_OUT_OF_REACH;
	struct ceph_file *file;

	if (is_full && catalog->overflow)
		return catalog->overflow;
	file = NEW(struct ceph_file);
	file->elf = NEW(struct elf_file);
	*file->elf = (struct elf_file){ .path = memory_strdup(is_full ? "a further file" : path),
					.fd = -1 };
	file->out_of_reach =
		memory_strdup(is_full ? "too many files are unreadable to list them all" : why);
	file_set_add(&catalog->out_of_reach, file);
	if (is_full)
		catalog->overflow = file;
	return file;
}

bool catalog_is_full_of_non_root_files(const struct catalog *catalog)
{
	size_t count = 0;

	for (size_t i = 0; i < catalog->files.count; i++)
		count += !catalog->files.items[i]->is_owned_by_root;
	return count >= MAX_NON_ROOT_FILES;
}

/*
 * Finds an open file that shares ELF's underlying inode. Probing one inode twice would count each
 * op twice, but a copy needs probes of its own.
 */
static struct ceph_file *find_same(struct catalog *catalog, const struct elf_file *elf)
{
	for (size_t i = 0; i < catalog->files.count; i++) {
		const struct elf_file *known = catalog->files.items[i]->elf;
		bool is_same = false;
		struct error err;

		if (known->size_bytes != elf->size_bytes ||
		    strcmp(known->build_id, elf->build_id) != 0)
			continue;
		if (!same_file_compare(known->fd, elf->fd, &is_same, &err)) {
			log_debug("%s: %s", elf->path, err.message);
			return add_out_of_reach(
				catalog, elf->path,
				"it may be the same inode as a file that is already probed");
		}
		if (is_same)
			return catalog->files.items[i];
	}
	return NULL;
}

/* A script or a linker script may have one of Ceph's names, and holds no code. */
static bool is_elf(int fd)
{
	char magic[SELFMAG];
	ssize_t length = pread(fd, magic, SELFMAG, 0);

	return length < 0 || (length == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG));
}

/* Takes over FD. Returns NULL and sets WHY if the file is unreadable, or too large for libelf. */
static struct elf_file *open_elf(int fd, const char *path, struct error *why)
{
	enum elf_size size = elf_limits_check(fd);
	struct elf_file *elf = NULL;

	if (size == ELF_WITHIN_LIMITS)
		elf = elf_file_adopt(fd, path, why);
	else
		close(fd);
	if (!elf)
		error_set(why, size == ELF_TOO_LARGE
				       ? "its ELF tables are too large"
				       : "it is cut short, damaged or for another kind of machine");
	return elf;
}

static struct ceph_file *examine(struct catalog *catalog, int fd, const char *path,
				 const struct stat *status)
{
	bool has_ceph_name = examine_name(path, &catalog->choice) && is_elf(fd);
	enum marker_result marked = MARKER_ABSENT;
	struct error why;
	SCOPED(elf_file) elf = open_elf(fd, path, &why);
	struct stored_profile *stored;
	struct ceph_file *file;

	if (!elf)
		return has_ceph_name ? add_out_of_reach(catalog, path, why.message)
				     : (struct ceph_file *)&of_no_interest;
	stored = profile_store_find(&catalog->profiles, elf->build_id);
	/* A profile without built-in probes may be out of date, so check the file's markers too. */
	if (!stored || stored_profile_lacks_built_in_probes(stored))
		marked = examine_file(elf, stored && !stored->profile->probe_count,
				      &catalog->choice, &why);
	if (marked != MARKER_FOUND && !is_wanted(stored, &catalog->choice)) {
		if (marked == MARKER_UNKNOWN)
			return add_out_of_reach(catalog, path, why.message);
		if (stored)
			log_debug("%s: profile %s has none of the chosen probes", path,
				  stored->path);
		return (struct ceph_file *)&of_no_interest;
	}
	file = find_same(catalog, elf);
	if (file)
		return file;
	if (status->st_uid && catalog_is_full_of_non_root_files(catalog))
		return add_out_of_reach(catalog, path,
					"too many Ceph files that root does not own are open");
	log_debug("found %s, build-id %s, profile %s", path, elf->build_id,
		  stored ? stored->path : "none");
	file = NEW(struct ceph_file);
	file->elf = TAKE(elf);
	file->is_marked = marked == MARKER_FOUND;
	ceph_file_set_profile(file, stored);
	file->is_owned_by_root = !status->st_uid;
	file->modified = status->st_mtim;
	file->birth_ns = copy_up_birth_ns(fd);
	file_set_add(&catalog->files, file);
	return file;
}

static void remember(struct hash_map *map, struct hash_key key, struct ceph_file *file)
{
	if (map->count >= MAX_REMEMBERED)
		hash_map_release(map);
	hash_map_put(map, key, file);
}

static struct ceph_file *find_open(const struct catalog *catalog, const struct stat *status)
{
	for (size_t i = 0; i < catalog->files.count; i++) {
		struct stat known;

		if (fstat(catalog->files.items[i]->elf->fd, &known) == 0 &&
		    known.st_dev == status->st_dev && known.st_ino == status->st_ino)
			return catalog->files.items[i];
	}
	return NULL;
}

/* The key includes ctime and size: inodes are reused, and a file may have been half written. */
static struct hash_key version_of(const struct stat *status)
{
	struct hash_key change = { (uint64_t)status->st_ctim.tv_sec,
				   (uint64_t)status->st_ctim.tv_nsec, (uint64_t)status->st_size };

	return (struct hash_key){ status->st_dev, status->st_ino, hash_key_mix(change) };
}

/* Takes over FD. */
static struct ceph_file *identify(struct catalog *catalog, int fd, const char *path)
{
	struct stat status = { 0 };
	struct ceph_file *file;

	fstat(fd, &status);
	file = hash_map_get(&catalog->by_inode, version_of(&status)) ?: find_open(catalog, &status);
	if (file)
		close(fd);
	else
		file = examine(catalog, fd, path, &status);
	remember(&catalog->by_inode, version_of(&status), file);
	return file;
}

static struct hash_key key_of(const struct mapping *mapping)
{
	return (struct hash_key){ mapping->device, mapping->inode, hash_string(0, mapping->path) };
}

static struct ceph_file *mapped_out_of_reach(struct catalog *catalog, const struct mapping *mapping,
					     const char *why)
{
	uint64_t hash = hash_key_mix(key_of(mapping));
	struct ceph_file *file;

	for (size_t i = 0; i < catalog->out_of_reach.count; i++) {
		if (catalog->out_of_reach.items[i]->mapping_hash == hash)
			return catalog->out_of_reach.items[i];
	}
	file = add_out_of_reach(catalog, mapping->path, why);
	file->mapping_hash = hash;
	return file;
}

static struct ceph_file *examine_by_name(struct catalog *catalog, const struct mapping *mapping)
{
	if (examine_name(mapping->path, &catalog->choice))
		return mapped_out_of_reach(catalog, mapping, "the tracer may not read it");
	return (struct ceph_file *)&of_no_interest;
}

void catalog_look_at_path(struct catalog *catalog, const char *path, struct file_set *set)
{
	struct ceph_file *file;
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	file = hash_map_get(&catalog->by_inode, version_of(&status));
	if (!file) {
		SCOPED_FREE char *real = realpath(path, NULL);
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		if (fd < 0 && errno == ENOENT)
			return;
		file = fd < 0 ? examine_by_name(catalog, &(struct mapping){ .path = real ?: path })
			      : identify(catalog, fd, real ?: path);
	}
	add_if_of_interest(set, file);
}

/*
 * Returns NULL, with errno set, if the file cannot be opened. A Ceph file is opened again each
 * time, because MAPPING does not show a copy-up.
 */
static struct ceph_file *look_at_mapping(struct catalog *catalog, uint32_t pid,
					 const struct mapping *mapping)
{
	struct ceph_file *known = hash_map_get(&catalog->by_mapping, key_of(mapping)), *file;
	SCOPED_FD fd = known == &of_no_interest ? -1 : mapping_open_file(pid, mapping);

	if (fd < 0)
		return known;
	file = identify(catalog, fcntl(fd, F_DUPFD_CLOEXEC, 0), mapping->path);
	if (known || file != &of_no_interest) {
		struct hash_key mapping_key = { pid, mapping->start, copy_up_birth_ns(fd) };

		/* Cache a pass: the check needs CAP_SYS_ADMIN, which may be dropped later. */
		if (!hash_map_get(&catalog->not_copied_up, mapping_key) &&
		    copy_up_hides_mapping(fd, pid, mapping))
			return mapped_out_of_reach(
				catalog, mapping,
				"it was changed in its overlay after it was loaded; restart the "
				"process to trace it");
		remember(&catalog->not_copied_up, mapping_key, file);
	}
	remember(&catalog->by_mapping, key_of(mapping), file);
	return file;
}

bool catalog_look_at_process(struct catalog *catalog, uint32_t pid, struct file_set *set,
			     struct error *err)
{
	RELEASED_BY(mapping_reader_close) struct mapping_reader reader;
	struct mapping mapping;
	bool ok = mapping_reader_open(&reader, pid, err);

	while (mapping_reader_next(&reader, &mapping)) {
		struct ceph_file *file = look_at_mapping(catalog, pid, &mapping);

		if (!file && errno != ENOENT && errno != ESRCH) {
			ok = error_errno(err, errno, "cannot open %s of process %" PRIu32,
					 mapping.path, pid);
			file = examine_by_name(catalog, &mapping);
		}
		if (!file || file == &of_no_interest)
			continue;
		if (!file->found_in_pid)
			file->found_in_pid = pid;
		file_set_add(set, file);
	}
	return ok;
}

void catalog_look_at_name(struct catalog *catalog, const char *name, struct file_set *set)
{
	add_if_of_interest(set, examine_by_name(catalog, &(struct mapping){ .path = name }));
}

static void clear_caches(struct catalog *catalog)
{
	hash_map_release(&catalog->by_inode);
	hash_map_release(&catalog->by_mapping);
}

void catalog_retire(struct catalog *catalog, struct ceph_file *file)
{
	file->is_retired = true;
	file_set_add(&catalog->retired, file);
	file_set_drop_retired(&catalog->files);
	file_set_drop_retired(&catalog->out_of_reach);
	if (file == catalog->overflow)
		catalog->overflow = NULL;
	clear_caches(catalog);
}

void catalog_free_retired(struct catalog *catalog)
{
	destroy_files(&catalog->retired);
}

bool catalog_follow_profiles(struct catalog *catalog)
{
	bool has_refused = false;

	for (size_t i = 0; i < catalog->files.count; i++)
		has_refused |= catalog->files.items[i]->refusal != NULL;
	if (!profile_store_refresh(&catalog->profiles, has_refused))
		return false;
	clear_caches(catalog);
	return true;
}
