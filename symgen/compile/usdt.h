/* A USDT probe of one binary: its sites, and the arguments arg0, arg1... that each has. */
#pragma once

#include "schema/elf/usdt_notes.h"
#include "schema/profile/profile.h"
#include "symgen/dwarf/module.h"

#define USDT_MAX_ARGUMENTS 12

struct usdt_argument {
	const char *operand;	    /* from the note; NULL if the site has fewer arguments */
	const char *why_unreadable; /* why it cannot be read, or NULL */
	struct scalar_type type;    /* SCALAR_NONE if no field can have its type */
	struct argument argument;
};

struct usdt_site {
	uint64_t vaddr;
	uint64_t semaphore_offset; /* in the file; or 0 */
	struct usdt_argument arguments[USDT_MAX_ARGUMENTS];
};

/* A zeroed struct is empty. */
struct usdt_probe {
	struct arena arena;
	struct usdt_site *sites;
	size_t site_count;
	size_t argument_count; /* at the site that has most */
};

/* It needs no debug data. ERR's code is ENOENT if the binary has no such probe. */
bool usdt_probe_find(struct module *module, const char *name, struct usdt_probe *probe,
		     struct error *err);
void usdt_probe_release(struct usdt_probe *probe);

/* Finds one type that can hold the argument NAME of every site. */
bool usdt_probe_type(const struct usdt_probe *probe, const char *name, struct scalar_type *type,
		     struct error *err);
/* Where SITE has the argument NAME. */
bool usdt_site_locate(const struct usdt_site *site, const char *name, struct argument *argument,
		      struct error *err);
