/*
 * What a DWARF type is, and how it is written.
 *
 * A zeroed DIE stands for void. Unless it says otherwise, each function takes a bare type: one
 * without typedefs and qualifiers around it, as type_of gives them.
 */
#pragma once

#include "schema/base/buffer.h"
#include "schema/profile/profile.h"
#include "symgen/dwarf/name.h"

/* Takes any type. */
Dwarf_Die type_bare(Dwarf_Die *type);
/* The bare type of a member, a parameter or a function's result, or that a pointer points to. */
Dwarf_Die type_of(Dwarf_Die *die);
/* The same with its typedefs and qualifiers. */
Dwarf_Die type_as_declared(Dwarf_Die *die);

/* The bare type that RECORD calls NAME, by a template parameter or a typedef of its own. */
bool type_named_in(Dwarf_Die *record, const char *name, Dwarf_Die *type);

/* 0 for void. */
int type_tag(Dwarf_Die *type);
/* A struct, a class or a union. */
bool type_is_record(Dwarf_Die *type);
bool type_is_reference(Dwarf_Die *type);
/* Plain char, of which text is made. */
bool type_is_char(Dwarf_Die *type);
bool type_is_only_declared(Dwarf_Die *type);
/* Compares records by their qualified names, since each unit has its own DIE for a record. */
bool type_is_same(Dwarf_Die *a, Dwarf_Die *b);

/* False unless it is a number, an enum, a pointer or a reference, of at most 64 bits. */
bool type_scalar(Dwarf_Die *type, struct scalar_type *scalar);
bool type_size(Dwarf_Die *type, uint64_t *size_bytes);
/* False if ARRAY has fewer dimensions. *LENGTH is 0 where it is not stated. */
bool type_array_length(Dwarf_Die *array, unsigned dimension, uint64_t *length);

enum type_spelling {
	TYPE_AS_DECLARED,
	TYPE_WITHOUT_TYPEDEFS,
};

/* Appends a function's parameter types in brackets: "(int, char const*) const". */
void type_write_parameters(struct scope_index *index, Dwarf_Die *function,
			   enum type_spelling spelling, struct buffer *out);

/* For messages, as in type_text(type).text, which lasts to the end of its expression. */
struct type_text {
	char text[200];
};
struct type_text type_text(Dwarf_Die *type);
