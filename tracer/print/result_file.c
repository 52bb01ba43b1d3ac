#include "tracer/print/result_file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "schema/cli/option_values.h"
#include "tracer/store/write/overwrite.h"

const struct option_spec result_file_options[] = {
	{ "output", 'o', "FILE", option_string, offsetof(struct result_file, path),
	  "write to FILE, not to standard output" },
	{ "force", 0, NULL, option_flag, offsetof(struct result_file, force),
	  "overwrite FILE if it exists" },
	{ 0 },
};

static bool examine(const char *path, int standard, struct stat *status)
{
	return (strcmp(path, "-") != 0 ? stat(path, status) : fstat(standard, status)) == 0 &&
	       S_ISREG(status->st_mode);
}

bool result_file_check(const struct result_file *file, const struct operands *inputs,
		       const char *what, struct error *err)
{
	struct stat output, input;

	if (!examine(file->path ?: "-", STDOUT_FILENO, &output))
		return true;
	for (size_t i = 0; i < inputs->count; i++) {
		if (examine(inputs->items[i], STDIN_FILENO, &input) &&
		    input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
			error_set(err, "%s is both an input and the output", inputs->items[i]);
			return error_remedy(err, "Choose another name for the output.");
		}
	}
	return !what || !file->path || overwrite_check(file->path, what, err);
}
