/* Landing pads: where a function resumes after an exception. No jump instruction targets them. */
#pragma once

#include "symgen/elf/binary.h"

/* Adds the landing pads of the unwind entry that covers VADDR. False if they cannot be read. */
bool landing_pads_add(const struct binary *binary, uint64_t vaddr, struct number_list *pads);
