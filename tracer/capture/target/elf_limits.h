/*
 * libelf allocates whatever a file's headers ask for, and a sparse file can ask for gigabytes at
 * no cost to its owner. Any user can map one, and the tracer looks at every file that is mapped.
 */
#pragma once

enum elf_size {
	ELF_MODEST,
	ELF_EXCESSIVE,
	ELF_UNUSABLE, /* no little-endian 64-bit ELF file, or only the start of one */
};

/* Only a modest file may be given to libelf. Any file of root's counts as one. */
enum elf_size elf_limits_judge(int fd);
