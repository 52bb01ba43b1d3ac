/* Tells whether a file holds code that Ceph's probes go into, without a profile's word for it. */
#pragma once

#include "schema/elf/markers.h"
#include "tracer/capture/plan/probe_choice.h"

/* Whether the name of a file or a process is one of Ceph's that have a chosen source. */
bool examine_name(const char *path, const struct probe_choice *choice);
/*
 * Whether it has the markers of a chosen source. So that other programs' constants are not read,
 * something must suggest that it is Ceph's: its name, the names that it links by, or IS_SUSPECT.
 * WHY is set for MARKER_UNKNOWN.
 */
enum marker_result examine_file(const struct elf_file *elf, bool is_suspect,
				const struct probe_choice *choice, struct error *why);
