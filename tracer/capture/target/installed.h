/* Finds the Ceph files that no process needs to have mapped yet. */
#pragma once

#include "tracer/capture/target/catalog.h"

/* Adds the libraries and programs in the usual folders; the daemons only if asked. */
void installed_find(struct catalog *catalog, bool with_daemons, struct file_set *set);

/*
 * Adds PROGRAM and the libraries that it needs to both sets, and to SET alone the other Ceph
 * libraries in its run path and in $LD_LIBRARY_PATH.
 */
void installed_find_for_program(struct catalog *catalog, const char *program,
				struct file_set *linked, struct file_set *set);

/* Looks NAME up as the shell would. The result is to be freed. */
char *installed_resolve_command(const char *name, struct error *err);
