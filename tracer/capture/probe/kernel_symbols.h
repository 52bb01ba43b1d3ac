/* Finds the kernel client's functions in the text of /proc/kallsyms. */
#pragma once

#include "schema/base/error.h"

#define KERNEL_NAME_BYTES 128

struct kernel_function {
	const char *name;
	const char *module;    /* the module with the function, unless that is built in */
	const char *neighbour; /* a function of the same source file, whose name is unique */
};

struct kernel_symbol {
	uint64_t address;	      /* 0 if the kernel hides it */
	char name[KERNEL_NAME_BYTES]; /* in the form that a kprobe accepts */
};

/*
 * Uses the neighbour to tell the function from static functions of the same name elsewhere. Fails
 * if the compiler made a clone of it, whose arguments may differ.
 */
bool kernel_symbol_find(const char *kallsyms, const struct kernel_function *function,
			struct kernel_symbol *symbol, struct error *err);
/* Puts a kprobe on the function. Returns the descriptor of its link, or -1. */
int kernel_symbol_attach(const struct kernel_symbol *symbol, int program_fd, struct error *err);
