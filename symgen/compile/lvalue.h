/* Follows a member path through types, to the location of an object relative to a parameter. */
#pragma once

#include "symgen/compile/spec/spec.h"
#include "symgen/dwarf/types/type_finder.h"

/*
 * The object is offsets[0] bytes into the parameter. For each of the `loads`, a pointer is loaded
 * from the location so far, and the next offset is added to it.
 */
struct lvalue {
	Dwarf_Die type;	       /* without typedefs and qualifiers */
	unsigned dimension;    /* of an array type, how many have been indexed already */
	const char *parameter; /* NULL for the pointer to an element of a container */
	bool is_scalar_parameter;
	struct scalar_type untyped; /* of a USDT argument, which has no `type`; else SCALAR_NONE */
	size_t loads;
	int64_t offsets[REF_MAX_OFFSETS + 1];
	unsigned field_bits, field_shift; /* of a bit field */
	bool is_address;		  /* the path asks for the address, not the value */
};

/* The types and container descriptions with which paths are resolved in one binary. */
struct resolver {
	struct type_finder *types;
	const struct container_spec **containers; /* the first match for a class applies */
	size_t container_count;
};

struct lvalue lvalue_of_parameter(Dwarf_Die *parameter);
/* An element like ELEMENT, at the address that a profile calls `item`. */
struct lvalue lvalue_of_item(const struct lvalue *element);

/* Takes the steps of PATH from FIRST on. C++ references are always followed. */
bool lvalue_follow(const struct resolver *resolver, struct lvalue *lvalue, const struct path *path,
		   size_t first, struct error *err);
bool lvalue_cast(const struct resolver *resolver, struct lvalue *lvalue, const char *type_name,
		 struct error *err);

/*
 * Steps into classes that wrap a single member, and from a smart pointer to its raw pointer. It
 * stops at any other container and returns that in *CONTAINER, which is otherwise NULL.
 */
bool lvalue_unwrap(const struct resolver *resolver, struct lvalue *lvalue,
		   const struct container_spec **container, struct error *err);

/* Steps through pointers, smart ones too, to a defined class. False if there is none. */
bool lvalue_enter_class(const struct resolver *resolver, struct lvalue *lvalue);
/* Whether LVALUE holds a pointer, or a USDT argument that could be one. */
bool lvalue_may_point(const struct lvalue *lvalue);

/* Moves NODE past its link pointers to its element. OBJECT is the container that owns the node. */
bool lvalue_enter_node(const struct resolver *resolver, struct lvalue *node,
		       const struct container_spec *container, const struct lvalue *object,
		       struct error *err);
/* Steps to the first element of a C array. *LENGTH is 0 if the array does not state one. */
void lvalue_enter_array(struct lvalue *lvalue, uint64_t *length);
/* Steps to what a pointer points to. */
bool lvalue_load(struct lvalue *lvalue, struct error *err);
bool lvalue_size(const struct resolver *resolver, const struct lvalue *lvalue, uint64_t *size_bytes,
		 struct error *err);
