/* Adds to the inputs what the command line names. */
#pragma once

#include "symgen/input/inputs.h"

/* PATH is a binary, a debug file, a package, a saved image or a folder. */
void inputs_add_path(struct inputs *inputs, const char *path);
void inputs_add_process(struct inputs *inputs, uint64_t pid);
/* Does nothing if that binary is already known, so add the other inputs first. */
void inputs_add_build_id(struct inputs *inputs, const char *build_id);
