/* The places in a function where an exception resumes it. No instruction names them. */
#pragma once

#include "symgen/elf/binary.h"

/* Adds those of the code that one unwind entry covers, and that holds VADDR. False if in doubt. */
bool landing_pads_add(const struct binary *binary, uint64_t vaddr, struct number_list *pads);
