#include <stdlib.h>

#include "schema/base/memory.h"
#include "schema/cli/log.h"

void memory_exhausted(void)
{
	log_note("out of memory");
	exit(EXIT_FAILED);
}
