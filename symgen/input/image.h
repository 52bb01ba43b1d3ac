/* Adds the ELF files of saved container images, as a container of each would see them. */
#pragma once

#include "symgen/input/inputs.h"

/* PATH is a tar archive or a folder. Either all of its images are added, or none. */
void inputs_add_image(struct inputs *inputs, const char *path);
