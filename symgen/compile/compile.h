/* Specs and a binary's debug data in, a profile out. */
#pragma once

#include "symgen/compile/place.h"
#include "symgen/dwarf/module.h"
#include "symgen/nearest.h"

bool spec_applies(const struct spec *spec, const struct elf_file *file);

/* Makes the zeroed RESOLVER that of MODULE, with the types of those of SPECS that apply to it. */
void resolver_init(struct resolver *resolver, const struct spec_set *specs,
		   struct module_set *modules, struct module *module);
void resolver_release(struct resolver *resolver);

/* Offers NEAREST the functions and USDT probes of MODULE that are like its name. It is slow. */
void compile_offer_functions(struct module *module, struct nearest *nearest);

/*
 * The profile of MODULE under those of SPECS that apply to it. It has passed the tracer's own
 * validation. Debug data is opened only if a spec has something to look up. PLACED, if not NULL,
 * gets the name of each probe of a roaming spec whose function MODULE has, even after a failure.
 */
struct profile *compile_profile(const struct spec_set *specs, struct module_set *modules,
				struct module *module, struct name_list *placed, struct error *err);
