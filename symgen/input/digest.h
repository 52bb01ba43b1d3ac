/* Checks bytes against the digest by which an image names them, such as "sha256:9f86...". */
#pragma once

#include "schema/base/error.h"
#include "schema/base/scoped.h"

/* Whether TEXT is a whole SHA-256 or SHA-512 digest. Such a text is safe in a path. */
bool digest_is_valid(const char *text);

/* EXPECTED must be valid, and is borrowed. */
struct digest *digest_create(const char *expected, struct error *err);
void digest_destroy(struct digest *digest);
DEFINE_SCOPED(digest, digest_destroy)

void digest_add(struct digest *digest, const void *bytes, size_t length);
/* Once, after all the bytes. */
bool digest_check(struct digest *digest, struct error *err);
