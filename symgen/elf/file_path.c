#include "symgen/elf/file_path.h"

#include <libgen.h>
#include <limits.h>

#include "schema/base/scoped.h"

#define MAX_LINKS 16

char *file_path_folder(const char *path)
{
	SCOPED_FREE char *current = path[0] == '/' ? NULL : getcwd(NULL, 0);
	SCOPED_FREE char *whole =
		current ? memory_printf("%s/%s", current, path) : memory_strdup(path);

	return memory_strdup(dirname(whole));
}

char *file_path_follow(const char *path, const char *root)
{
	char *current = memory_strdup(path);

	for (int links = 0; links < MAX_LINKS; links++) {
		char target[PATH_MAX] = "";
		SCOPED_FREE char *folder = file_path_folder(current);

		if (readlink(current, target, sizeof(target) - 1) < 0)
			break;
		free(current);
		current = memory_printf("%s/%s", target[0] == '/' ? root : folder, target);
	}
	return current;
}
