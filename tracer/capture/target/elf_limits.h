/*
 * libelf allocates whatever a file's headers ask for, and a sparse file can ask for gigabytes at
 * no cost to its owner. Any user can map one, and the tracer looks at every file that is mapped.
 */
#pragma once

enum elf_size {
	ELF_WITHIN_LIMITS,
	ELF_TOO_LARGE,
	ELF_UNUSABLE, /* truncated, or not a little-endian 64-bit ELF file */
};

/* Give libelf only files that are ELF_WITHIN_LIMITS. A file that root owns always is. */
enum elf_size elf_limits_check(int fd);
