/* Whether an instruction can change what a probe reads. A site must not be moved past one. */
#pragma once

#include "schema/profile/profile.h"
#include "symgen/elf/code/effects.h"

/* Whether EFFECTS can change ARGUMENT, or anything that FIELDS read through it. */
bool argument_is_clobbered(const struct argument *argument, const struct field_list *fields,
			   const struct architecture *architecture, const struct effects *effects);
