#include "schema/cli/stop.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t stop_flag, user_flag;

static void request_stop(int number)
{
	(void)number;
	__atomic_store_n(&stop_flag, 1, __ATOMIC_RELAXED);
}

/* A handler, unlike SIG_IGN, is not passed on to a command that we start. */
static void do_nothing(int number)
{
	(void)number;
}

static void catch_signal(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler };

	sigaction(number, &action, NULL);
}

void stop_catch_signals(void)
{
	struct sigaction hangup;

	catch_signal(SIGINT, request_stop);
	catch_signal(SIGTERM, request_stop);
	catch_signal(SIGPIPE, do_nothing);
	catch_signal(SIGXFSZ, do_nothing);
	/* Under nohup, a hangup stays ignored. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		catch_signal(SIGHUP, request_stop);
}

bool stop_requested(void)
{
	return __atomic_load_n(&stop_flag, __ATOMIC_RELAXED);
}

bool stop_requested_or_pending(void)
{
	sigset_t pending;

	sigpending(&pending);
	return stop_requested() || sigismember(&pending, SIGINT) ||
	       sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP);
}

static void note_user_signal(int number)
{
	(void)number;
	user_flag = 1;
}

void stop_catch_user_signal(void)
{
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_handler = note_user_signal, .sa_flags = SA_RESTART },
		  NULL);
}

bool stop_take_user_signal(void)
{
	return __atomic_exchange_n(&user_flag, 0, __ATOMIC_RELAXED);
}
