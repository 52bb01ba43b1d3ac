/* The options that say where `report` and `export` write. */
#pragma once

#include "schema/cli/options.h"

struct result_file {
	const char *path; /* NULL for standard output */
	bool force;
};

extern const struct option_spec result_file_options[];

/*
 * Fails if the output is one of INPUTS. WHAT names the new contents, such as "a report". Unless it
 * is NULL, this also refuses to overwrite a trace.
 */
bool result_file_check(const struct result_file *file, const struct operands *inputs,
		       const char *what, struct error *err);
