/* Tells from a file's name and markers, without a profile, whether it has Ceph code to probe. */
#pragma once

#include "schema/elf/markers.h"
#include "tracer/capture/plan/probe_choice.h"

/* Whether a file's or process's name matches the `files` of a chosen source's spec. */
bool examine_name(const char *path, const struct probe_choice *choice);
/*
 * Whether ELF has the markers of a chosen group. To avoid reading every program on the host, it
 * searches only if the file's name or dynamic symbols suggest Ceph, or if IS_SUSPECT is set. WHY is
 * set for MARKER_UNKNOWN.
 */
enum marker_result examine_file(const struct elf_file *elf, bool is_suspect,
				const struct probe_choice *choice, struct error *why);
