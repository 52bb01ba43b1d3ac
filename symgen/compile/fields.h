/* Turning a probe's field specs into the fields of a profile. */
#pragma once

#include "symgen/compile/roots.h"

/* Leaves out the optional fields that do not resolve, and notes in ROOTS what the others need. */
bool fields_compile(const struct resolver *resolver, struct roots *roots,
		    const struct field_spec_list *specs, struct field_list *fields,
		    struct error *err);
