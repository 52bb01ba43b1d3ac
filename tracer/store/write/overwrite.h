/* Guards a trace against an option that writes some other kind of file. */
#pragma once

#include "schema/base/error.h"

/* Fails if PATH holds a trace. WHAT names the new contents. */
bool overwrite_check(const char *path, const char *what, struct error *err);
