#include <stdlib.h>

#include "schema/base/log.h"
#include "schema/base/memory.h"

void memory_exhausted(void)
{
	log_note("out of memory");
	exit(EXIT_FAILED);
}
