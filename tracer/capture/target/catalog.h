/*
 * The catalog knows which files have something to trace, and which profile each has.
 *
 * A file is known by its inode and its build-id; paths are only for messages. Containers that share
 * a layer share its files here too. A file stays open, so that the one that was checked is the one
 * that gets the probes.
 */
#pragma once

#include "schema/base/hash_map.h"
#include "tracer/capture/plan/probe_choice.h"
#include "tracer/capture/target/ceph_file.h"

struct catalog {
	struct profile_store profiles;
	struct probe_choice choice; /* files without any chosen source are ignored */
	struct file_set files;
	struct file_set out_of_reach;
	/* One entry for all the files beyond the cap of `out_of_reach`. */
	struct ceph_file *overflow;
	struct file_set retired;
	struct hash_map by_inode; /* a ceph_file, or a mark for a file of no interest */
	struct hash_map by_mapping;
	struct hash_map not_copied_up; /* the mappings that passed the check for a copy-up */
};

bool catalog_init(struct catalog *catalog, const struct profile_search *search,
		  const struct probe_choice *choice, struct error *err);
void catalog_release(struct catalog *catalog);

/* Adds PATH to SET if it is a file with something to trace. */
void catalog_look_at_path(struct catalog *catalog, const char *path, struct file_set *set);
/*
 * Adds the Ceph files that the process maps. If a file cannot be read, the call fails but still
 * adds the others. It adds the unreadable file too, if that has one of Ceph's names.
 */
bool catalog_look_at_process(struct catalog *catalog, uint32_t pid, struct file_set *set,
			     struct error *err);
/* For a process that cannot be read: if NAME is one of Ceph's, adds it as a file out of reach. */
void catalog_look_at_name(struct catalog *catalog, const char *name, struct file_set *set);

/* Whether the cap on open files that root does not own is reached. */
bool catalog_is_full_of_non_root_files(const struct catalog *catalog);

/* Forgets FILE. If its inode is met again, it is examined as a new file. */
void catalog_retire(struct catalog *catalog, struct ceph_file *file);
/* Closes and frees the retired files, to which nothing may refer any more. */
void catalog_free_retired(struct catalog *catalog);
/* Reloads the profiles, and returns true if they changed. Files are then examined again. */
bool catalog_follow_profiles(struct catalog *catalog);
