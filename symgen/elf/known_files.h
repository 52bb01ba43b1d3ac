/* The ELF files that a run was given or has found, and the other places that have debug data. */
#pragma once

#include "schema/base/arena.h"
#include "symgen/elf/binary.h"
#include "symgen/elf/debuginfod.h"

struct pool_file {
	const char *path; /* only for messages, if it has a descriptor */
	int fd;		  /* or -1 */
	const char *build_id;
	const struct architecture *architecture;
	const char *name; /* as in struct binary; NULL if it holds no code */
	/* Files of one origin belong together: those of a process, or of a version of packages. */
	const char *origin; /* or NULL */
	bool has_dwarf;
	bool is_named; /* the user gave this very file */
};

/* A zeroed struct is an empty pool. */
struct pool {
	struct arena arena;
	struct pool_file **files;
	size_t count;
	struct string_list debug_folders;
	struct server server;
};

void pool_release(struct pool *pool);
/* Forgets all but the first COUNT files. */
void pool_truncate(struct pool *pool, size_t count);

/*
 * Adds a program, a library or a debug file. FD is the file's, and is taken over; with -1, PATH is
 * opened whenever it is needed. Errors name PATH.
 */
struct pool_file *pool_add(struct pool *pool, const char *path, int fd, const char *origin,
			   struct error *err);

/* The first file with code and that build-id, or NULL. */
struct pool_file *pool_find_binary(const struct pool *pool, const char *build_id);

struct elf_file *pool_file_open(const struct pool_file *file, struct error *err);
struct binary *pool_file_open_binary(const struct pool_file *file, struct error *err);
