/* Whether a breakpoint at a site leaves its target computing what it would without one. */
#pragma once

#include "schema/elf/elf_file.h"
#include "schema/profile/profile.h"

/* Fails unless the instruction that ELF has there is one of schema/elf/safe_instructions.h. */
bool site_check_safe(const struct elf_file *elf, uint64_t file_offset, struct error *err);
/* The same for each site. If ELF is NULL, it goes by the few bytes that PROFILE has of each. */
bool probe_check_safe(const struct profile *profile, const struct probe *probe,
		      const struct elf_file *elf, struct error *err);

/*
 * Whether the site is a call in a file that allows x86's shadow stack. Linux 6.12 makes such a call
 * without putting its return address there, so a process that has one dies on the return.
 */
bool site_may_break_shadow_stack(const struct elf_file *elf, uint64_t file_offset);
