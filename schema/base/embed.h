/* Embeds a file in the program. The makefile must list the file as the object's prerequisite. */
#pragma once

/*
 * NAME_start holds the bytes of PATH, and NAME_end the NUL after them. The symbols are global
 * because link-time optimisation can put their users in another object.
 */
#define EMBED(name, path)                                                                   \
	__asm__(".pushsection .rodata\n.balign 8\n.globl " #name "_start, " #name "_end\n"  \
		".hidden " #name "_start, " #name "_end\n" #name "_start:\n.incbin \"" path \
		"\"\n" #name "_end:\n.byte 0\n.popsection");                                \
	extern const char name##_start[] __attribute__((visibility("hidden")));             \
	extern const char name##_end[] __attribute__((visibility("hidden")))
