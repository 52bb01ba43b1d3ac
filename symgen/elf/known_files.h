/* The ELF files that a run was given or has found, and the other places that have debug data. */
#pragma once

#include "schema/base/arena.h"
#include "symgen/elf/binary.h"
#include "symgen/elf/debuginfod.h"

struct known_file {
	const char *path; /* only for messages, if it has a descriptor */
	int fd;		  /* or -1 */
	const char *build_id;
	const struct architecture *architecture;
	const char *name; /* as in struct binary; NULL if it holds no code */
	/* Files of one process, one image or one version of packages have the same origin. */
	const char *origin; /* or NULL */
	bool has_dwarf;
	bool is_explicit; /* the command line names this file itself */
};

/* A zeroed struct is empty. */
struct known_files {
	struct arena arena;
	struct known_file **files;
	size_t count;
	struct string_list debug_folders;
	struct debuginfod_servers servers;
};

void known_files_release(struct known_files *known);
/* Forgets all but the first COUNT files. */
void known_files_truncate(struct known_files *known, size_t count);

/*
 * Adds a program, a library or a debug file, and takes ownership of its descriptor FD. If FD is -1,
 * PATH is opened whenever it is needed. Errors name PATH.
 */
struct known_file *known_files_add(struct known_files *known, const char *path, int fd,
				   const char *origin, struct error *err);

/* The first file with code and that build-id, or NULL. */
struct known_file *known_files_find_binary(const struct known_files *known, const char *build_id);

struct elf_file *known_file_open(const struct known_file *file, struct error *err);
struct binary *known_file_open_binary(const struct known_file *file, struct error *err);
