/* The command of `record -- COMMAND`. A zeroed struct is no command. */
#pragma once

#include <sys/types.h>

#include "schema/base/error.h"

struct command {
	pid_t pid;	 /* 0 unless it is running */
	int wait_status; /* once it has ended */
};

/* With OWN_OUTPUT the tracer's standard output carries data, and the command gets standard error.
 */
bool command_start(struct command *command, const char *path, char **argv, bool own_output,
		   struct error *err);
/* Does not wait. */
bool command_is_running(struct command *command);
/* Sends SIGTERM. */
void command_ask_to_end(const struct command *command);
