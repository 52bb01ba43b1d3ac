#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread with a small stack and all signals blocked, so signals go to the main thread. */
bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context);
