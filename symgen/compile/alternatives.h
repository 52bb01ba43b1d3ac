/* One error for a list of alternatives that have all failed. */
#pragma once

#include "schema/base/error.h"

/* Adds the FAILURE of the alternative INDEX, counted from 0, to ERR. */
void alternatives_fail(struct error *err, size_t index, const struct error *failure);
