/* Finds the ELF files, packages, images and profiles below a folder. */
#pragma once

#include "symgen/input/inputs.h"

/* Does not follow symlinks to binaries: in an unpacked root, they lead to the host's own files. */
void inputs_add_folder(struct inputs *inputs, const char *path);
