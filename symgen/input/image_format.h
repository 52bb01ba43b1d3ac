/* Tells saved container images from other files and folders, without reading much of them. */
#pragma once

#include <stdbool.h>

#define SHA256_DIGITS 64

enum image_format {
	IMAGE_FORMAT_NONE,
	IMAGE_FORMAT_IMAGE,	     /* a tar archive that starts as an image does */
	IMAGE_FORMAT_OTHER_TAR,	     /* a tar archive that starts with other files */
	IMAGE_FORMAT_UNREADABLE_TAR, /* named like a tar archive, but its start is damaged */
};

enum image_format image_format_of_file(const char *path);
bool image_format_is_folder(const char *path);

/* Docker names files HEX, HEX.SUFFIX or sha256:HEX. Returns where HEX starts in NAME, or NULL. */
const char *image_format_find_digest(const char *name);
