/* Reads the ELF files of .deb and .rpm packages. */
#pragma once

#include "symgen/input/inputs.h"

bool inputs_is_package(const char *path);
void inputs_add_package(struct inputs *inputs, const char *path);
