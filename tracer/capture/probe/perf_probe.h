/* Probes as perf events. They need no tracefs, and are removed when their descriptor closes. */
#pragma once

#include "schema/base/error.h"

/* KIND is "uprobe" or "kprobe". */
bool perf_probe_is_supported(const char *kind);

/* Returns the event, with the program attached, or -1. Give the function's NAME or its ADDRESS. */
int perf_probe_attach_kprobe(int program_fd, const char *name, uint64_t address, struct error *err);
/* The same for a uprobe. SEMAPHORE_OFFSET is below 4 GiB, and 0 if there is no semaphore. */
int perf_probe_attach_uprobe(int program_fd, const char *path, uint64_t file_offset,
			     uint64_t semaphore_offset, uint32_t pid, struct error *err);
