/* The arguments of a USDT note, which are operands in the assembler's syntax. */
#pragma once

#include "schema/profile/profile.h"

/* Gives the address of a variable, or 0 if it is not known. */
typedef uint64_t (*symbol_finder)(void *context, const char *name);

struct operand_context {
	const struct architecture *architecture;
	uint64_t site_vaddr;
	symbol_finder find_symbol;
	void *finder_context;
};

/* The length of the first argument in TEXT. Spaces outside brackets separate the arguments. */
size_t usdt_operand_length(const char *text);

/*
 * Parses TEXT, such as "-4@8(%rbx)", into ARGUMENT, except for the name. False if a profile cannot
 * express the operand. *TYPE is set even then, if TEXT states a type that a field can have.
 */
bool usdt_operand_parse(const struct operand_context *context, const char *text,
			struct scalar_type *type, struct argument *argument, struct error *err);
