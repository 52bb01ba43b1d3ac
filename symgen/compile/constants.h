/* The value that a spec's constant has in one binary. */
#pragma once

#include "symgen/compile/lvalue.h"

bool constant_resolve(const struct module *module, const struct resolver *resolver,
		      const struct constant_spec *spec, int64_t *number, struct error *err);
