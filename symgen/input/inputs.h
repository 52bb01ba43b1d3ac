/*
 * The input files of a run. A failed input is reported and counted, and the others are still read.
 */
#pragma once

#include "symgen/elf/known_files.h"

/* A zeroed struct is empty. */
struct inputs {
	struct known_files known;
	struct string_list profiles; /* the paths of the profiles for --check */
	size_t failures;
	bool has_installed; /* this host's Ceph binaries have been added */
};

void inputs_release(struct inputs *inputs);
void inputs_fail(struct inputs *inputs, const struct error *err);

/* Whether PATH is named like one of Ceph's binaries or debug files. */
bool inputs_has_ceph_name(const char *path);
/* Adds a file that the user did not name. Most errors count only if the file has a Ceph name. */
void inputs_add_found(struct inputs *inputs, const char *path, int fd, const char *origin);
