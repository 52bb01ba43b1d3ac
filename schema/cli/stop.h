/* SIGINT, SIGTERM and SIGHUP request a stop, and interrupt a blocking system call. */
#pragma once

#include <stdbool.h>

/* Also turns SIGPIPE and SIGXFSZ into errors of the write that caused them. */
void stop_catch_signals(void);
bool stop_requested(void);
/* For a thread that blocks signals. The main thread runs no handler while it waits for a disk. */
bool stop_requested_or_pending(void);

/* SIGUSR1 asks to end the current file, not the program. Taking the request clears it. */
void stop_catch_user_signal(void);
bool stop_take_user_signal(void);
