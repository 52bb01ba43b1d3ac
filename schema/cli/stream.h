/* Writing to a file, a pipe or a terminal. */
#pragma once

#include "schema/base/error.h"

/*
 * Writes all the bytes, however long that takes. After a request to stop, it fails with the code
 * ETIMEDOUT once the reader has read nothing for some seconds. NAME is for messages.
 */
bool stream_write(int fd, const char *name, const char *bytes, size_t length, size_t *written,
		  struct error *err);
