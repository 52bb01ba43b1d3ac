/* The key of `export --redact`. It is kept in a file, so that later exports get the same hashes. */
#pragma once

#include "tracer/export/siphash.h"
#include "tracer/print/result_file.h"

/* PATH is NULL for the user's default file. A missing file is created, with a random key. */
bool redact_key_load(const char *path, const struct result_file *output, struct siphash_key *key,
		     struct error *err);
