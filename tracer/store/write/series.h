/*
 * The files of a long recording: NAME.ctrace stands for NAME.20261225T094727.123456Z.ctrace and so
 * on. Those that an earlier recording left under the same name belong to the series too.
 */
#pragma once

#include "schema/base/error.h"

/* Returns a descriptor of the folder of PATH, or -1 unless files can be made there. */
int series_open_folder(const char *path, struct error *err);
/* The path of the file that begins at TIME_US. The caller frees it. */
char *series_file_path(const char *path, uint64_t time_us);

/*
 * Deletes the oldest files until those that are left have at most MAX_BYTES, and sets *LEFT_BYTES.
 * It touches, and counts, only this user's traces that no recording is writing to.
 */
bool series_prune(const char *path, uint64_t max_bytes, uint64_t *left_bytes, struct error *err);
