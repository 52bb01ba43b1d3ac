/* The request to stop. SIGINT, SIGTERM and SIGHUP make it, and interrupt a call that waits. */
#pragma once

#include <stdbool.h>

/* Also turns SIGPIPE and SIGXFSZ into errors of the write that caused them. */
void stop_catch_signals(void);
bool stop_requested(void);
/* For a thread that blocks signals. The main one runs no handler while a disk holds it up. */
bool stop_requested_or_pending(void);

/* SIGUSR1 asks only for the end of a file. Taking the request clears it. */
void stop_catch_user_signal(void);
bool stop_take_user_signal(void);
