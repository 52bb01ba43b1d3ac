/* A file that has something to trace, and sets of those. The catalog makes and owns them. */
#pragma once

#include "schema/elf/elf_file.h"
#include "tracer/capture/plan/lost_groups.h"
#include "tracer/capture/plan/probe_choice.h"
#include "tracer/capture/target/profile_store.h"

struct ceph_file {
	struct elf_file *elf;
	struct stored_profile *stored; /* NULL if it has no profile */
	/* Why it cannot be looked at, or NULL. It then has no profile, and only a path. */
	char *out_of_reach;
	uint64_t mapping_hash; /* by which such a file is known again */
	/* Why it is not probed although it has a profile, or NULL. */
	struct error *refusal;
	struct lost_groups lost_groups;
	bool is_marked; /* as Ceph's; looked for only if no profile has built-in probes for it */
	/* It is marked, and its profile has none. Without users' probes either, it is refused. */
	bool is_outdated;
	uint64_t birth_ns;
	struct timespec modified; /* when it was last found to be unchanged */
	bool is_roots;		  /* by its owner */
	bool is_guarded;	  /* only the probe guard may then ask whether it was overwritten */
	bool was_withdrawn;	  /* by the probe guard's thread, which has removed its probes */
	bool had_writer;	  /* and is refused until that has closed it */
	bool is_retired;	  /* no longer in the catalog, and soon to be freed */
	bool lacks_client_probes; /* its profile has them, but they are unavailable */
	uint32_t found_in_pid;	  /* the first process that was seen to map it, or 0 */
};

/* Without repeats. */
struct file_set {
	struct ceph_file **items;
	size_t count;
};

/* A file to probe, and the processes to probe it in. */
struct target {
	struct ceph_file *file;
	uint32_t pid;	   /* the one process to probe it in, or 0 for all */
	uint32_t user_pid; /* a process that has it mapped, or 0 */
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

/* Gives it a profile, or with NULL none. It is refused unless that fits it in every way. */
void ceph_file_set_profile(struct ceph_file *file, struct stored_profile *stored);
void ceph_file_refuse(struct ceph_file *file, const struct error *why);
void ceph_file_explain_outdated(const struct ceph_file *file, struct error *err);
/* The profile of a file that has one. It fails if that is refused or out of date. */
const struct profile *ceph_file_checked_profile(const struct ceph_file *file, struct error *err);
bool ceph_file_lacks_chosen_group(const struct ceph_file *file, const struct probe_choice *choice);

/*
 * Whether other code has been written over it, where its probes would do harm, or a copy
 * has taken its place in its overlay. For a file that was refused, any change counts.
 */
bool ceph_file_was_overwritten(struct ceph_file *file);
/* Takes a read lease, which makes the kernel hold up whoever opens it for writing. Sets errno. */
bool ceph_file_take_lease(const struct ceph_file *file);
void ceph_file_release_lease(const struct ceph_file *file);
/* Whether any process has it open for writing, where that can be told. It must have no lease. */
bool ceph_file_has_writer(const struct ceph_file *file);
bool ceph_file_was_deleted(const struct ceph_file *file);

void file_set_release(struct file_set *set);
bool file_set_contains(const struct file_set *set, const struct ceph_file *file);
void file_set_add(struct file_set *set, struct ceph_file *file);
bool file_set_lacks_client_probes(const struct file_set *set);
void file_set_drop_retired(struct file_set *set);
void file_set_drop_untraceable(struct file_set *set);
