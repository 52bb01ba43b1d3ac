/* The version of Ceph that a file was built from. It needs no debug data. */
#pragma once

#include "schema/base/arena.h"
#include "schema/elf/elf_file.h"

/* What FILE's exported ceph_version_to_str() returns, or NULL if that cannot be determined. */
const char *ceph_version_of(const struct elf_file *file, struct arena *arena);
