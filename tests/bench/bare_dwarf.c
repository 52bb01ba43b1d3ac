/* What symgen is measured against: libdw opens a debug file, and nothing is read from it. */
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	if (argc == 2 && dwarf_begin(open(argv[1], O_RDONLY | O_CLOEXEC), DWARF_C_READ))
		return 0;
	fprintf(stderr, "usage: bare_dwarf DEBUG_FILE\n");
	return 1;
}
