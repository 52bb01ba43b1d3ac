/*
 * Gathers the files of a run into its pool. An input that fails is reported here and counted, so
 * that the others are still done.
 */
#pragma once

#include "symgen/elf/known_files.h"

/* A zeroed struct has nothing. */
struct inputs {
	struct pool pool;
	struct string_list profiles; /* that lay in folders */
	size_t failures;
	bool has_installed; /* the files of this host's Ceph */
};

void inputs_release(struct inputs *inputs);
void inputs_fail(struct inputs *inputs, const struct error *err);

/* A binary, a debug file, a package, a saved image or a folder. */
void inputs_add_path(struct inputs *inputs, const char *path);
void inputs_add_process(struct inputs *inputs, uint64_t pid);
/* Unless the pool has that binary already. Give the other inputs first. */
void inputs_add_build_id(struct inputs *inputs, const char *build_id);

/* For the files of this folder. */
void inputs_add_folder(struct inputs *inputs, const char *path);
bool inputs_is_package(const char *path);
void inputs_add_package(struct inputs *inputs, const char *path);
/* A tar archive or a folder. Either all of its images are added, or none. */
void inputs_add_image(struct inputs *inputs, const char *path);
/* As pool_add, for a file that the user did not name. It counts as a failure only if it is Ceph's.
 */
void inputs_add_found(struct inputs *inputs, const char *path, int fd, const char *origin);
