/* Finds the kernel client's functions in the text of /proc/kallsyms. */
#pragma once

#include "schema/base/error.h"

#define KERNEL_NAME_BYTES 128

struct kernel_function {
	const char *name;
	const char *module;    /* that has it, unless that is built in */
	const char *neighbour; /* a function of the same source file, whose name is unique */
};

struct kernel_symbol {
	uint64_t address;	      /* 0 if the kernel hides it */
	char name[KERNEL_NAME_BYTES]; /* as a kprobe takes it */
};

/*
 * Static functions of other modules or files can have the same name. A copy that the compiler has
 * given other parameters is not accepted, and is named in the error.
 */
bool kernel_symbol_find(const char *kallsyms, const struct kernel_function *function,
			struct kernel_symbol *symbol, struct error *err);
