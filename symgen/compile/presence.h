/*
 * What a binary holds: which specs apply to it, and whether it really lacks a function.
 *
 * A wrong "no" leaves ops untraced without a word, so each needs every witness that there is: the
 * texts in the file, its symbols and its debug data.
 */
#pragma once

#include "symgen/compile/spec/spec.h"
#include "symgen/dwarf/module.h"

/* A zeroed struct is an empty list. */
struct spec_list {
	const struct spec **items;
	size_t count;
};

void spec_list_release(struct spec_list *list);

/* By its soname. In some releases it has nothing to probe, which is worth recording. */
bool presence_is_client_library(const char *name);

/* Fills the empty LIST with those of SPECS that apply to MODULE. Fails if it cannot tell. */
bool presence_find_specs(const struct spec_set *specs, struct module *module,
			 struct spec_list *list, struct error *err);

/* For a MODULE that no spec applies to. Fails if too little of it could be examined to be sure. */
bool presence_confirm_nothing(struct module *module, struct error *err);

/*
 * For a PROBE with a marker, none of whose functions has code in MODULE's debug data. If MODULE
 * has one all the same, it fails and adds the evidence to the message that ERR has.
 */
bool presence_confirm_absent(const struct module *module, const struct probe_spec *probe,
			     struct error *err);
