#include "tracer/capture/host/command.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

bool command_start(struct command *command, const char *path, char **argv, bool own_output,
		   struct error *err)
{
	posix_spawn_file_actions_t actions;
	int code;

	/* Its orphans become our children, and so can still be told from strangers. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	/* If our parent ignored this signal, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	posix_spawn_file_actions_init(&actions);
	if (own_output)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	code = posix_spawn(&command->pid, path, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (!code)
		return true;
	command->pid = 0;
	error_errno(err, code, "cannot run %s", path);
	/* The file itself was found before. */
	if (code == ENOENT)
		return error_remedy(err, "The interpreter or the loader that it names is missing.");
	if (code == ENOEXEC)
		return error_remedy(err,
				    "It is no program for this host. A script needs a #! line.");
	return false;
}

bool command_is_running(struct command *command)
{
	int status;
	pid_t ended;

	while (command->pid && (ended = waitpid(-1, &status, WNOHANG)) > 0) {
		if (ended == command->pid)
			*command = (struct command){ .wait_status = status };
	}
	return command->pid;
}

void command_ask_to_end(const struct command *command)
{
	if (command->pid)
		kill(command->pid, SIGTERM);
}
