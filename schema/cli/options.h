/*
 * Command-line options. One table drives both the parser and --help.
 *
 * Options and operands may be mixed. `--name value`, `--name=value`, `-n value`, `-nvalue` and
 * bundled flags all work; `-` is an operand, and `--` ends the options. -h, --help, -V and
 * --version are built in.
 *
 * An argument whose name is in brackets is optional: the next word is taken unless it is an option.
 */
#pragma once

#include "schema/base/error.h"

/* TEXT is NULL for an option without an argument, or if an optional one was left out. */
typedef bool (*option_parser)(void *destination, const char *text, struct error *err);

/* A table ends with a zeroed row. */
struct option_spec {
	const char *name;     /* without the dashes; NULL for a letter alone */
	char letter;	      /* or 0 */
	const char *argument; /* its name in the help; NULL for a flag */
	option_parser parse;
	size_t offset;	  /* of the destination in the set's values */
	const char *help; /* NULL hides the row, as for a second spelling */
};

/* A table, and the structure that it fills. An array of them ends with a zeroed one. */
struct option_set {
	const char *title;
	const struct option_spec *specs;
	void *values;
};

struct usage {
	const char *command;  /* "cephtrace replay" */
	const char *synopsis; /* what follows the command */
	const char *summary;
	const char *examples; /* lines, each indented by two spaces */
};

/* Points into argv, which the parser reorders. items[count] is NULL. */
struct operands {
	char **items;
	size_t count;
	size_t before_dashes; /* how many came before `--`; all of them if there was none */
	bool has_dashes;
};

/*
 * Parses argv[1] onwards. Returns true if the command should run. Otherwise *STATUS is EXIT_OK
 * after --help or --version, or EXIT_USAGE with ERR set.
 */
bool options_parse(const struct usage *usage, const struct option_set *sets, int argc, char **argv,
		   struct operands *operands, enum exit_status *status, struct error *err);

/* For a usage error that the command itself finds: points to --help, and returns EXIT_USAGE. */
enum exit_status options_misuse(const struct usage *usage, struct error *err, const char *format,
				...) PRINTF_LIKE(3, 4);
