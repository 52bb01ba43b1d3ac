/* Probes as perf events, which need no tracefs and go away with their descriptor. */
#pragma once

#include "schema/base/error.h"

/* KIND is "uprobe" or "kprobe". */
bool perf_probe_is_supported(const char *kind);

/*
 * Returns the event, with the program attached, or -1. A uprobe is at an offset in the file NAME. A
 * kprobe is at an offset in the function NAME, or at an address if that is NULL.
 */
int perf_probe_attach(const char *kind, int program_fd, const char *name, uint64_t place,
		      uint32_t pid, struct error *err);
/* The same for a uprobe that may have a semaphore, at an offset below 4 GiB. */
int perf_probe_attach_uprobe(int program_fd, const char *path, uint64_t file_offset,
			     uint64_t semaphore_offset, uint32_t pid, struct error *err);
