/* Turning a probe's field specs into the fields of a profile. */
#pragma once

#include "symgen/compile/field_scope.h"

/* Omits the optional fields that do not resolve, and records in ARGUMENTS what the others use. */
bool fields_compile(const struct resolver *resolver, struct probe_arguments *arguments,
		    const struct field_spec_list *specs, struct field_list *fields,
		    unsigned *failed_line, struct lost_cases *lost_cases, struct error *err);

/* The same, in a scope that the caller has made. */
bool fields_compile_in(const struct field_scope *scope, const struct field_spec_list *specs,
		       struct field_list *fields, struct error *err);

/* For --show: compiles PATH as a field with default options. SCOPE's `element` must be set. */
bool fields_try_path(const struct field_scope *scope, const struct path *path, struct field *field,
		     struct error *err);
