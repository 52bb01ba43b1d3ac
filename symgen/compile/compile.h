/* Compiles specs and a binary's debug data into a profile. */
#pragma once

#include "schema/cli/nearest.h"
#include "symgen/compile/field_scope.h"
#include "symgen/compile/presence.h"

/* Sets up the zeroed RESOLVER for MODULE, with the container types of SPECS. */
void resolver_init(struct resolver *resolver, const struct spec_list *specs,
		   struct module_set *modules, struct module *module);
void resolver_release(struct resolver *resolver);

/* Adds MODULE's functions and USDT probes to NEAREST, as "did you mean" candidates. It is slow. */
void compile_offer_functions(struct module *module, struct nearest *nearest);

/*
 * Returns true, with the reason in ERR, if MODULE should have the probe WANTED but the probe fails
 * to compile. CASES gets the `when` cases that failed. The caller frees CASES->items.
 */
bool compile_find_losses(const struct resolver *resolver, struct module *module,
			 const struct spec *spec, const struct probe_spec *wanted,
			 struct lost_cases *cases, struct error *err);

/*
 * Compiles the SPECS that apply to MODULE, and validates the profile as the tracer would. PLACED,
 * if not NULL, gets the name of each multi-binary probe whose function MODULE has, even on failure.
 */
struct profile *compile_profile(const struct spec_set *specs, struct module_set *modules,
				struct module *module, struct name_list *placed, struct error *err);
