/*
 * Qualified C++ names, as people write them and as DIEs have them.
 *
 * White space does not matter, and inline or anonymous namespaces may be left out.
 */
#pragma once

#include "schema/base/buffer.h"
#include "schema/base/hash_map.h"
#include "symgen/dwarf/die.h"
#include "symgen/elf/symbols.h"

#define NAME_MAX_PARTS 16

/* "a::b<c::d>::e" has the parts "a", "b<c::d>" and "e". There is at least one. */
struct qualified_name {
	char *storage;
	const char *parts[NAME_MAX_PARTS];
	size_t count;
	bool is_first_part_plain; /* parts[0] appears unchanged in mangled names */
};

bool name_parse(struct qualified_name *name, const char *text, size_t length, struct error *err);
void name_release(struct qualified_name *name);

/* How many letters, digits and underscores TEXT starts with. */
size_t name_word_length(const char *text);
/* The hash of that first word. Matching names have equal hashes, except those of base types. */
uint64_t name_word_hash(const char *text);
/* Appends each token of TEXT and a space. `unsigned long` and `long unsigned int` become equal. */
void name_normalize(const char *text, struct buffer *out);

/* Whether DIE's own name is PART. */
bool name_part_matches(const char *part, Dwarf_Die *die);
/* A namespace whose contents can be named without it. */
bool name_is_transparent(Dwarf_Die *scope);
/* Whether DIE lies in the scopes that the first COUNT parts of NAME give. */
bool name_scopes_match(const struct qualified_name *name, size_t count, Dwarf_Die *die);

/* The children of scopes, which makes naming many DIEs quick. A zeroed struct is empty. */
struct scope_index {
	struct hash_map by_scope;
};

void scope_index_release(struct scope_index *index);
/* Appends DIE's qualified name. INDEX may be NULL. */
void name_of_die(struct scope_index *index, Dwarf_Die *die, struct buffer *out);
/* Omits inline and anonymous namespaces. False if DIE is inside a function or an unnamed class. */
bool name_for_spec(struct scope_index *index, Dwarf_Die *die, struct buffer *out);

/*
 * A quick test that needs no demangler: whether the mangled SYMBOL starts with the first COUNT
 * parts of NAME. It can err either way, so it only says where to look first.
 */
bool name_starts_symbol(const struct qualified_name *name, size_t count,
			const struct symbol *symbol);
/* False only if MANGLED cannot be NAME or a member of it. Far quicker than finding scopes. */
bool name_may_mangle_to(const struct qualified_name *name, const char *mangled);
