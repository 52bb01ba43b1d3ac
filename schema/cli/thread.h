#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread with a small stack that takes no signals, so that they interrupt the main one. */
bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context);
