/* The options that say where `report` and `export` write. */
#pragma once

#include "schema/cli/options.h"

struct result_file {
	const char *path; /* NULL for standard output */
	bool force;
};

extern const struct option_spec result_file_options[];

/* Fails if the file is one of INPUTS. Unless WHAT, its new contents, is NULL, also if it is a
 * trace. */
bool result_file_check(const struct result_file *file, const struct operands *inputs,
		       const char *what, struct error *err);
