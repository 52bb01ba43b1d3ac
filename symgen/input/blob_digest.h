/* Checks bytes against the digest by which an image names them, such as "sha256:9f86...". */
#pragma once

#include "schema/base/error.h"
#include "schema/base/scoped.h"

/* Whether TEXT is a whole SHA-256 or SHA-512 digest. Such a text is safe in a path. */
bool blob_digest_is_valid(const char *text);

/* EXPECTED must be valid, and is borrowed. */
struct blob_digest *blob_digest_create(const char *expected, struct error *err);
void blob_digest_destroy(struct blob_digest *digest);
DEFINE_SCOPED(blob_digest, blob_digest_destroy)

void blob_digest_add(struct blob_digest *digest, const void *bytes, size_t length);
/* Call it once, after adding all the bytes. */
bool blob_digest_check(struct blob_digest *digest, struct error *err);
