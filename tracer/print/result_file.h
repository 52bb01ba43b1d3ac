/* The options that say where `report` and `export` write. */
#pragma once

#include "schema/cli/options.h"

struct result_file {
	const char *path; /* NULL for standard output */
	bool force;
};

extern const struct option_spec result_file_options[];

/*
 * Fails if the output is one of INPUTS. If WHAT is not NULL, also fails if the output is an
 * existing trace; WHAT then names the new contents in the message, such as "a report".
 */
bool result_file_check(const struct result_file *file, const struct operands *inputs,
		       const char *what, struct error *err);
