/* A file that has something to trace, and lists of such files. The catalog owns the files. */
#pragma once

#include "schema/elf/elf_file.h"
#include "tracer/capture/plan/lost_groups.h"
#include "tracer/capture/plan/probe_choice.h"
#include "tracer/capture/target/profile_store.h"

struct ceph_file {
	struct elf_file *elf;
	struct stored_profile *stored; /* NULL if it has no profile */
	/* Why the file cannot be read, or NULL. Such a file has only a path, and no profile. */
	char *out_of_reach;
	uint64_t mapping_hash; /* recognises such a file in later scans */
	/* Why it is not probed although it has a profile, or NULL. */
	struct error *refusal;
	struct lost_groups lost_groups;
	/* It has a spec's markers; searched only if no profile gives it built-in probes. */
	bool is_marked;
	/*
	 * The file is marked, but its profile has no built-in probes. If the profile has no probes
	 * at all, the file is refused too.
	 */
	bool is_outdated;
	uint64_t birth_ns;
	struct timespec modified; /* its mtime when its content was last checked */
	bool is_owned_by_root;
	/* The probe guard watches it. No other code may call ceph_file_was_overwritten. */
	bool is_guarded;
	bool was_withdrawn;	  /* the probe guard's thread has removed its probes */
	bool had_writer;	  /* it is refused until the writer closes it */
	bool is_retired;	  /* removed from the catalog, and about to be freed */
	bool lacks_client_probes; /* its profile's client probes are unavailable */
	uint32_t found_in_pid;	  /* the first process that was seen to map it, or 0 */
};

/* Holds each file at most once. */
struct file_set {
	struct ceph_file **items;
	size_t count;
};

/* A file to probe, and the processes to probe it in. */
struct target {
	struct ceph_file *file;
	uint32_t pid;		/* the only process to probe, or 0 for all */
	uint32_t mapped_by_pid; /* a process that maps the file, or 0 */
};

struct target_list {
	struct target *items;
	size_t count;
};

void target_list_release(struct target_list *list);

void ceph_file_destroy(struct ceph_file *file);

static inline bool ceph_file_is_traceable(const struct ceph_file *file)
{
	return file->stored && !file->refusal;
}

static inline bool ceph_file_has_usable_profile(const struct ceph_file *file)
{
	return ceph_file_is_traceable(file) && !file->is_outdated;
}

/* Sets the file's profile, or with NULL clears it. Refuses the file if the profile does not fit. */
void ceph_file_set_profile(struct ceph_file *file, struct stored_profile *stored);
void ceph_file_refuse(struct ceph_file *file, const struct error *why);
void ceph_file_explain_outdated(const struct ceph_file *file, struct error *err);
/* FILE must have a profile. Returns it, or NULL if it is refused or out of date. */
const struct profile *ceph_file_checked_profile(const struct ceph_file *file, struct error *err);
bool ceph_file_lacks_chosen_group(const struct ceph_file *file, const struct probe_choice *choice);

/*
 * Whether the file's code has changed, so that its probes would corrupt it, or an overlay has
 * copied the file up. For a refused file, any change counts.
 */
bool ceph_file_was_overwritten(struct ceph_file *file);
/* Takes a read lease, so that the kernel blocks any open for writing. Sets errno. */
bool ceph_file_take_lease(const struct ceph_file *file);
void ceph_file_release_lease(const struct ceph_file *file);
/* Whether the file is known to be open for writing. The tracer must hold no lease on it. */
bool ceph_file_has_writer(const struct ceph_file *file);
bool ceph_file_was_deleted(const struct ceph_file *file);

void file_set_release(struct file_set *set);
bool file_set_contains(const struct file_set *set, const struct ceph_file *file);
void file_set_add(struct file_set *set, struct ceph_file *file);
bool file_set_lacks_client_probes(const struct file_set *set);
void file_set_drop_retired(struct file_set *set);
void file_set_drop_untraceable(struct file_set *set);
