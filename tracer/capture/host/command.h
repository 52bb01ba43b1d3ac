/* The command of `record -- COMMAND`. A zeroed struct is no command. */
#pragma once

#include <sys/types.h>

#include "schema/base/error.h"

struct traced_command {
	pid_t pid;	 /* 0 unless it is running */
	int wait_status; /* once it has ended */
};

/* With OWN_OUTPUT the tracer keeps stdout for its data, and the command's goes to stderr. */
bool command_start(struct traced_command *command, const char *path, char **argv, bool own_output,
		   struct error *err);
/* Does not wait. */
bool command_is_running(struct traced_command *command);
/* Sends SIGTERM. */
void command_ask_to_end(const struct traced_command *command);
