/* The -j option of osdtrace and radostrace. */
#pragma once

#include "tracer/capture/capture.h"

/* Writes the profiles of the selection's files to PATH. cephtrace-symgen makes the missing ones. */
bool profile_export(const struct capture_options *options, const char *path, struct error *err);
