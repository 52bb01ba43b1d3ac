/* Instructions as objdump lists them, from whole C libraries. */
#pragma once

#include <stdio.h>

#include "schema/elf/architecture.h"

struct listing {
	const struct architecture *architecture;
	FILE *output;
	char buffer[512];
	/* The present instruction. */
	uint64_t vaddr;
	uint8_t code[16];
	size_t code_bytes;
	const char *text;
};

/* $LISTED_X86 or $LISTED_ARM64 names other files to take in their place. */
void listing_open(struct listing *listing, uint16_t machine);
/* At the end, it closes the listing and returns false. */
bool listing_next(struct listing *listing);
