/* Checks that a breakpoint at a site cannot change what the traced program computes. */
#pragma once

#include "schema/elf/elf_file.h"
#include "schema/profile/profile.h"

/* Fails unless the instruction at FILE_OFFSET is listed in schema/elf/safe_instructions.c. */
bool site_check_safe(const struct elf_file *elf, uint64_t file_offset, struct error *err);
/* The same for each site of PROBE. If ELF is NULL, it checks the bytes that PROFILE records. */
bool probe_check_safe(const struct profile *profile, const struct probe *probe,
		      const struct elf_file *elf, struct error *err);

/*
 * Whether the site is a call in a file that allows x86's shadow stack. Linux 6.12 emulates the call
 * without pushing to the shadow stack, so a process that uses one dies when the call returns.
 */
bool site_may_break_shadow_stack(const struct elf_file *elf, uint64_t file_offset);
