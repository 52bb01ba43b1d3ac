/* The debuginfod servers that DEBUGINFOD_URLS names. There is no default. */
#pragma once

#include "schema/elf/elf_file.h"

enum served {
	SERVED_BINARY,
	SERVED_DEBUG_FILE,
};

/* A zeroed struct is ready for use. */
struct server {
	struct debuginfod_client *client;
	long timeout_s; /* of silence; 0 for none */
	long retries;
	struct failed_fetch *failures; /* which are not tried again in this run */
	size_t failure_count;
};

void server_release(struct server *server);

bool server_is_configured(void);
/*
 * A descriptor of an ELF file with that build-id; or -1. The error's code is ENOENT if every server
 * answered that it does not have the file.
 */
int server_fetch(struct server *server, enum served what, const char *build_id, struct error *err);
