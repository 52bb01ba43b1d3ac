/* Picking an overload by the parameter types that a person wrote. */
#pragma once

#include "symgen/dwarf/die.h"

/* From worst to best. */
enum signature_match {
	SIGNATURE_DIFFERENT,
	SIGNATURE_SAME_BUT_CONST, /* a const member function, named without the word */
	SIGNATURE_SAME,
};

/* Where the parameter list begins in "f(int) const", or NULL if TEXT is only a name. */
const char *signature_start(const char *text);

/* The types may be written with their typedefs or without, and with const on either side. */
enum signature_match signature_match(const char *parameters, Dwarf_Die *function);
