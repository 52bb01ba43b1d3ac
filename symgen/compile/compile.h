/* Specs and a binary's debug data in, a profile out. */
#pragma once

#include "schema/cli/nearest.h"
#include "symgen/compile/field_scope.h"
#include "symgen/compile/presence.h"

/* Makes the zeroed RESOLVER that of MODULE, with the types of the SPECS that apply to it. */
void resolver_init(struct resolver *resolver, const struct spec_list *specs,
		   struct module_set *modules, struct module *module);
void resolver_release(struct resolver *resolver);

/* Offers NEAREST the functions and USDT probes of MODULE that are like its name. It is slow. */
void compile_offer_functions(struct module *module, struct nearest *nearest);

/*
 * Whether MODULE should have the probe WANTED of SPEC, and it does not resolve; ERR says why. If it
 * does, CASES gets those that it lacks. Their items are the caller's to free.
 */
bool compile_find_losses(const struct resolver *resolver, struct module *module,
			 const struct spec *spec, const struct probe_spec *wanted,
			 struct lost_cases *cases, struct error *err);

/*
 * The profile of MODULE under those of SPECS that apply to it. It has passed the tracer's own
 * validation. PLACED, if not NULL, gets the name of each probe of a roaming spec whose function
 * MODULE has, even after a failure.
 */
struct profile *compile_profile(const struct spec_set *specs, struct module_set *modules,
				struct module *module, struct name_list *placed, struct error *err);
