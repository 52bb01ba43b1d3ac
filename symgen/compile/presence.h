/*
 * Decides which specs apply to a binary, and whether the binary really lacks a function. A wrong
 * "no" silently leaves ops untraced, so it must agree with the file's strings, symbols and DWARF.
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

/*
 * NAME is a soname. Such a library gets a profile even in releases where it has nothing to probe.
 */
bool presence_is_client_library(const char *name);

/* Fills the empty LIST with those of SPECS that apply to MODULE. Fails if it cannot tell. */
bool presence_find_specs(const struct spec_set *specs, struct module *module,
			 struct spec_list *list, struct error *err);

/*
 * Call it if no spec applies to MODULE. Fails if too little could be examined to be sure of that.
 */
bool presence_confirm_nothing(struct module *module, struct error *err);

/*
 * Call it if the debug data has none of the functions of a PROBE with a marker. If a symbol or a
 * marker shows that MODULE has one after all, it fails and appends that to ERR's message.
 */
bool presence_confirm_absent(const struct module *module, const struct probe_spec *probe,
			     struct error *err);
