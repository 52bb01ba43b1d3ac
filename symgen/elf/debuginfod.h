/* The debuginfod servers that DEBUGINFOD_URLS names. There is no default. */
#pragma once

#include "schema/elf/elf_file.h"

enum debuginfod_artifact {
	ARTIFACT_BINARY,
	ARTIFACT_DEBUG_FILE,
};

/* A zeroed struct is ready for use. */
struct debuginfod_servers {
	struct debuginfod_client *client;
	long timeout_s; /* how long a server may send nothing; 0 for no limit */
	long retries;
	struct failed_fetch *failures; /* these are not retried in this run */
	size_t failure_count;
};

void debuginfod_servers_release(struct debuginfod_servers *servers);

bool debuginfod_servers_exist(void);
/*
 * A descriptor of an ELF file with that build-id; or -1. The error's code is ENOENT if every server
 * answered that it does not have the file.
 */
int debuginfod_servers_fetch(struct debuginfod_servers *servers, enum debuginfod_artifact artifact,
			     const char *build_id, struct error *err);
