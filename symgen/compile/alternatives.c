#include "symgen/compile/alternatives.h"

#include <string.h>

void alternatives_fail(struct error *err, size_t index, const struct error *failure)
{
	struct error earlier = index ? *err : *failure;

	*err = earlier;
	if (strstr(earlier.message, failure->message))
		return;
	error_set(err, "%s; and %s", earlier.message, failure->message);
	error_remedy(err, "%s", earlier.remedy[0] ? earlier.remedy : failure->remedy);
}
