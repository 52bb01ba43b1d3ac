/* The USDT probes that sys/sdt.h describes in a file's .note.stapsdt, which stripping keeps. */
#pragma once

#include "schema/elf/elf_file.h"

/* One site. The strings belong to the file. The addresses are corrected for prelinking. */
struct usdt_note {
	const char *provider;
	const char *name;
	const char *arguments; /* as the assembler wrote them: "-4@%edi 8@16(%rbx)" */
	uint64_t vaddr;
	uint64_t file_offset;
	uint64_t semaphore_vaddr; /* or 0 */
};

/* A zeroed struct is an empty list. */
struct usdt_notes {
	struct usdt_note *items;
	size_t count;
};

/* Skips damaged notes, and those of code that the linker discarded. */
void usdt_notes_load(struct usdt_notes *notes, const struct elf_file *file);
void usdt_notes_release(struct usdt_notes *notes);

/*
 * Gives the file offset of NOTE's semaphore, or 0 if it has none. Fails if the kernel, given that
 * offset, would increment another word than the one that the program tests.
 */
bool usdt_note_semaphore(const struct usdt_note *note, const struct elf_file *file,
			 uint64_t *file_offset, struct error *err);
