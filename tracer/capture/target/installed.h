/* Finds the Ceph files on disk, whether or not a process has mapped them. */
#pragma once

#include "tracer/capture/target/catalog.h"

/* Adds the libraries and programs in the usual folders; the daemons only if asked. */
void installed_find(struct catalog *catalog, bool with_daemons, struct file_set *set);

/*
 * Adds the Ceph files among PROGRAM and its libraries to both LINKED and SET. Adds the other Ceph
 * libraries in its run path and in $LD_LIBRARY_PATH to SET only.
 */
void installed_find_for_program(struct catalog *catalog, const char *program,
				struct file_set *linked, struct file_set *set);

/* Looks NAME up as the shell would. The result is to be freed. */
char *installed_resolve_command(const char *name, struct error *err);
