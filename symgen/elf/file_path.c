#include "symgen/elf/file_path.h"

#include <libgen.h>

#include "schema/base/scoped.h"

char *file_path_folder(const char *path)
{
	SCOPED_FREE char *current = path[0] == '/' ? NULL : getcwd(NULL, 0);
	SCOPED_FREE char *whole =
		current ? memory_printf("%s/%s", current, path) : memory_strdup(path);

	return memory_strdup(dirname(whole));
}
