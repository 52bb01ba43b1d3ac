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
	struct probe_choice choice; /* files that have none of its sources are of no interest */
	struct file_set files;
	struct file_set out_of_reach;
	struct ceph_file *overflow; /* stands for all that `out_of_reach` has no room for */
	struct file_set retired;
	struct hash_map by_inode; /* a ceph_file, or a mark for a file of no interest */
	struct hash_map by_mapping;
	struct hash_map proven; /* the mappings that no copy hides */
};

bool catalog_init(struct catalog *catalog, const struct profile_search *search,
		  const struct probe_choice *choice, struct error *err);
void catalog_release(struct catalog *catalog);

/* Adds PATH to SET if it is a file with something to trace. */
void catalog_look_at_path(struct catalog *catalog, const char *path, struct file_set *set);
/*
 * Adds those that the process maps. If one cannot be read it fails, having added the others, and
 * that one too if its name is Ceph's.
 */
bool catalog_look_at_process(struct catalog *catalog, uint32_t pid, struct file_set *set,
			     struct error *err);
/* For a process that cannot be looked at: adds a file that is out of reach if NAME is Ceph's. */
void catalog_look_at_name(struct catalog *catalog, const char *name, struct file_set *set);

/* Whether it has no room for another file that root does not own. */
bool catalog_is_full_of_users_files(const struct catalog *catalog);

/* Forgets FILE. Whatever has its inode is then a new file. */
void catalog_retire(struct catalog *catalog, struct ceph_file *file);
/* Closes and frees the retired files, to which nothing may refer any more. */
void catalog_free_retired(struct catalog *catalog);
/* Whether profiles have changed on disk. If so, each file is judged again when it is next met. */
bool catalog_follow_profiles(struct catalog *catalog);
