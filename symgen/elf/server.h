/* The debuginfod servers that DEBUGINFOD_URLS names. There is no default. */
#pragma once

#include "schema/base/error.h"

enum served {
	SERVED_BINARY,
	SERVED_DEBUG_FILE,
};

/* A zeroed struct is ready for use. */
struct server {
	struct debuginfod_client *client;
	bool has_stalled;
};

void server_release(struct server *server);

bool server_is_configured(void);
/*
 * A descriptor of the file, whose build-id the caller must check; or -1. The error's code is
 * ENOENT if the servers answered and do not have it.
 */
int server_fetch(struct server *server, enum served what, const char *build_id, struct error *err);
