/* Specs and a binary's debug data in, a profile out. */
#pragma once

#include "symgen/compile/spec.h"
#include "symgen/dwarf/module.h"

bool spec_applies(const struct spec *spec, const struct elf_file *file);

/*
 * The profile of MODULE under those of SPECS that apply to it. It has passed the tracer's own
 * validation. Debug data is opened only if a spec has something to look up.
 */
struct profile *compile_profile(const struct spec_set *specs, struct module_set *modules,
				struct module *module, struct error *err);
