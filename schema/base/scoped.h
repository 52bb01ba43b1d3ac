/*
 * Cleanup at the end of a scope.
 *
 * A module's header says DEFINE_SCOPED(thing, thing_destroy); its users then write
 * `SCOPED(thing) t = thing_create();` and return from anywhere.
 */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#define DEFINE_SCOPED(name, destroy)                                \
	static inline void name##_scope_exit(struct name **pointer) \
	{                                                           \
		if (*pointer)                                       \
			destroy(*pointer);                          \
	}
#define SCOPED(name) __attribute__((cleanup(name##_scope_exit))) struct name *

/* For a structure held by value, whose release function takes its address. */
#define RELEASED_BY(release) __attribute__((cleanup(release)))

/* Moves a pointer out of a scoped variable, so that it is not freed at the end of the scope. */
#define TAKE(variable)                                   \
	({                                               \
		__typeof__(variable) taken = (variable); \
		(variable) = NULL;                       \
		taken;                                   \
	})

static inline void scoped_free(void *pointer)
{
	free(*(void **)pointer);
}
#define SCOPED_FREE __attribute__((cleanup(scoped_free)))

static inline void scoped_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
#define SCOPED_FD __attribute__((cleanup(scoped_close))) int
