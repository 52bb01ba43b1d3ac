/* The key of `export --redact`. It is kept in a file, so that later exports get the same hashes. */
#pragma once

#include "schema/base/error.h"
#include "tracer/analysis/siphash.h"

/* PATH is NULL for the user's own file. A file that does not exist is made, with a random key. */
bool redact_key_load(const char *path, struct siphash_key *key, struct error *err);
