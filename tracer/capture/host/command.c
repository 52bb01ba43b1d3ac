#include "tracer/capture/host/command.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

bool command_start(struct traced_command *command, const char *path, char **argv, bool own_output,
		   struct error *err)
{
	posix_spawn_file_actions_t actions;
	int code;

	/* The command's orphans become our children, so they still count as its descendants. */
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
	/* The file exists, so ENOENT is about its interpreter. */
	if (code == ENOENT)
		return error_remedy(err, "Its interpreter or its dynamic loader is missing.");
	if (code == ENOEXEC)
		return error_remedy(
			err, "It is not a program that this host can run. A script needs a #! "
			     "line.");
	return false;
}

bool command_is_running(struct traced_command *command)
{
	int status;
	pid_t ended;

	while (command->pid && (ended = waitpid(-1, &status, WNOHANG)) > 0) {
		if (ended == command->pid)
			*command = (struct traced_command){ .wait_status = status };
	}
	return command->pid;
}

void command_ask_to_end(const struct traced_command *command)
{
	if (command->pid)
		kill(command->pid, SIGTERM);
}
