/* cephtrace list */
#include "tracer/cmd/commands.h"
#include "tracer/cmd/inventory.h"

static const struct usage usage = {
	.command = "cephtrace list",
	.synopsis = "[OPTION...]",
	.summary = "Lists the Ceph processes of this host, with each file that has something to\n"
		   "trace, its build-id, and whether there is a profile for it.",
	.examples = "  cephtrace list\n"
		    "  cephtrace list --profiles profiles",
};

static const struct option_spec specs[] = {
	{ "profiles", 0, "DIR", option_strings, 0,
	  "look here first for profiles; may be repeated" },
	{ 0 },
};

enum exit_status list_main(int argc, char **argv, struct error *err)
{
	RELEASED_BY(string_list_release) struct string_list folders = { 0 };
	const struct option_set sets[] = { { "Options", specs, &folders }, { 0 } };
	struct operands operands;
	enum exit_status status;

	if (!options_parse(&usage, sets, argc, argv, &operands, &status, err))
		return status;
	if (operands.count)
		return options_misuse(&usage, err, "unexpected '%s'", operands.items[0]);
	return inventory_print_processes(&(struct profile_search){ .first = folders },
					 &(struct probe_choice){ 0 }, err)
		       ? EXIT_OK
		       : EXIT_FAILED;
}
