#include "tracer/cmd/host_options.h"

#include "tracer/print/printer.h"

static const struct option_spec specs[] = {
	{ "format", 0, "FORMAT", option_json, offsetof(struct host_options, as_json),
	  "text (the default) or json" },
	{ "profiles", 0, "DIR", option_strings, offsetof(struct host_options, profiles.first),
	  "search DIR first for profiles; may be repeated" },
	{ 0 },
};

bool host_options_parse(const struct usage *usage, int argc, char **argv,
			struct host_options *options, enum exit_status *status, struct error *err)
{
	const struct option_set sets[] = { { "Options", specs, options }, { 0 } };
	struct operands operands;

	if (!options_parse(usage, sets, argc, argv, &operands, status, err))
		return false;
	if (operands.count)
		*status = options_misuse(usage, err, "unexpected '%s'", operands.items[0]);
	return !operands.count;
}

void host_options_release(struct host_options *options)
{
	string_list_release(&options->profiles.first);
}
