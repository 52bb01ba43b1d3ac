#include "symgen/compile/lvalue.h"

#include <fnmatch.h>

#include "schema/cli/nearest.h"
#include "symgen/dwarf/types/layout.h"
#include "symgen/dwarf/types/type.h"

/* Ends a chain of wrappers that a `types` entry or damaged data makes endless. */
#define MAX_WRAPPERS 32

static bool follow(const struct resolver *resolver, struct lvalue *lvalue, const struct path *path,
		   size_t first, int depth, struct error *err);

struct lvalue lvalue_of_parameter(Dwarf_Die *parameter)
{
	struct lvalue lvalue = { .type = type_of(parameter), .parameter = die_name(parameter) };
	struct scalar_type scalar;

	lvalue.is_scalar_parameter = type_scalar(&lvalue.type, &scalar);
	return lvalue;
}

struct lvalue lvalue_of_item(const struct lvalue *element)
{
	return (struct lvalue){ .type = element->type,
				.dimension = element->dimension,
				.loads = 1 };
}

static bool advance(struct lvalue *lvalue, int64_t bytes, struct error *err)
{
	int64_t *offset = &lvalue->offsets[lvalue->loads];

	if (__builtin_add_overflow(*offset, bytes, offset) || *offset > REF_MAX_OFFSET ||
	    *offset < -REF_MAX_OFFSET)
		return error_set(err, "an offset is over the limit of %d bytes", REF_MAX_OFFSET);
	return true;
}

static bool enter_member(struct lvalue *lvalue, const struct layout_member *member,
			 struct error *err)
{
	lvalue->type = member->type;
	lvalue->field_bits = member->field_bits;
	lvalue->field_shift = member->offset_bits % 8;
	return advance(lvalue, (int64_t)(member->offset_bits / 8), err);
}

bool lvalue_load(struct lvalue *lvalue, struct error *err)
{
	if (lvalue->loads == REF_MAX_OFFSETS)
		return error_set(err, "the path goes through more than %d pointers",
				 REF_MAX_OFFSETS);
	lvalue->type = lvalue->untyped.kind ? (Dwarf_Die){ 0 } : type_of(&lvalue->type);
	lvalue->untyped = (struct scalar_type){ 0 };
	lvalue->offsets[++lvalue->loads] = 0;
	return true;
}

static bool skip_reference(struct lvalue *lvalue, struct error *err)
{
	return !type_is_reference(&lvalue->type) || lvalue_load(lvalue, err);
}

static bool is_pointer(struct lvalue *lvalue)
{
	return type_tag(&lvalue->type) == DW_TAG_pointer_type;
}

bool lvalue_may_point(const struct lvalue *lvalue)
{
	Dwarf_Die type = lvalue->type;

	return type_tag(&type) == DW_TAG_pointer_type ||
	       (lvalue->untyped.bits == 64 && lvalue->untyped.kind != SCALAR_FLOAT);
}

void lvalue_enter_array(struct lvalue *lvalue, uint64_t *length)
{
	uint64_t inner_length;

	type_array_length(&lvalue->type, lvalue->dimension++, length);
	if (!type_array_length(&lvalue->type, lvalue->dimension, &inner_length)) {
		lvalue->type = type_of(&lvalue->type);
		lvalue->dimension = 0;
	}
}

bool lvalue_size(const struct resolver *resolver, const struct lvalue *lvalue, uint64_t *size_bytes,
		 struct error *err)
{
	struct lvalue element = *lvalue;
	uint64_t count = 1, length;

	for (int depth = 0; type_tag(&element.type) == DW_TAG_array_type && depth < DIE_MAX_DEPTH;
	     depth++) {
		lvalue_enter_array(&element, &length);
		count *= length;
	}
	if (!type_finder_define(resolver->types, &element.type, err))
		return false;
	if (!type_size(&element.type, size_bytes) ||
	    __builtin_mul_overflow(*size_bytes, count, size_bytes) || !*size_bytes ||
	    *size_bytes > INT32_MAX) {
		element.type = lvalue->type;
		return error_set(err, "%s has no fixed size", type_text(&element.type).text);
	}
	return true;
}

static const struct container_spec *container_of(const struct resolver *resolver, Dwarf_Die *type)
{
	RELEASED_BY(buffer_release) struct buffer name = { 0 };

	name_of_die(NULL, type, &name);
	for (size_t i = 0; i < resolver->container_count; i++) {
		if (fnmatch(resolver->containers[i]->pattern, buffer_string(&name), 0) == 0)
			return resolver->containers[i];
	}
	return NULL;
}

static bool unwrap(const struct resolver *resolver, struct lvalue *lvalue,
		   const struct container_spec **container, int depth, struct error *err)
{
	struct layout_member only;

	*container = NULL;
	if (!type_is_record(&lvalue->type))
		return true;
	if (depth > MAX_WRAPPERS)
		return error_set(err, "%s wraps itself", type_text(&lvalue->type).text);
	if (!type_finder_define(resolver->types, &lvalue->type, err))
		return false;
	*container = container_of(resolver, &lvalue->type);
	if (*container && (*container)->kind != CONTAINER_POINTER)
		return true;
	if (*container) {
		if (!follow(resolver, lvalue, &(*container)->data, 0, depth + 1, err))
			return false;
	} else if (!layout_only_member(&lvalue->type, &only)) {
		return true;
	} else if (!enter_member(lvalue, &only, err) || !skip_reference(lvalue, err)) {
		return false;
	}
	return unwrap(resolver, lvalue, container, depth + 1, err);
}

bool lvalue_unwrap(const struct resolver *resolver, struct lvalue *lvalue,
		   const struct container_spec **container, struct error *err)
{
	return unwrap(resolver, lvalue, container, 0, err);
}

/* Steps from a smart pointer, or any other class that only wraps a pointer, to that pointer. */
static bool enter_pointer_wrapper(const struct resolver *resolver, struct lvalue *lvalue, int depth)
{
	const struct container_spec *container;
	struct lvalue inner = *lvalue;
	struct error ignored;

	if (!unwrap(resolver, &inner, &container, depth + 1, &ignored) || !is_pointer(&inner))
		return false;
	*lvalue = inner;
	return true;
}

static bool enter_object(const struct resolver *resolver, struct lvalue *lvalue, struct error *err)
{
	while (is_pointer(lvalue)) {
		if (!lvalue_load(lvalue, err))
			return false;
	}
	return type_finder_define(resolver->types, &lvalue->type, err);
}

bool lvalue_enter_class(const struct resolver *resolver, struct lvalue *lvalue)
{
	struct error ignored;

	do {
		if (!enter_object(resolver, lvalue, &ignored) || !type_is_record(&lvalue->type))
			return false;
	} while (enter_pointer_wrapper(resolver, lvalue, 0));
	return true;
}

static bool suggest_members(const struct resolver *resolver, Dwarf_Die *record, const char *name,
			    struct error *err)
{
	RELEASED_BY(die_list_release) struct die_list members = { 0 };
	RELEASED_BY(nearest_release) struct nearest nearest = { .wrong = name };

	layout_list_members(resolver->types, record, &members);
	if (die_list_find_named(&members, name))
		return false;
	for (size_t i = 0; i < members.count; i++)
		nearest_offer(&nearest, die_name(&members.items[i]));
	return nearest_suggest(&nearest, err);
}

static bool step_to_member(const struct resolver *resolver, struct lvalue *lvalue, const char *name,
			   int depth, struct error *err)
{
	for (;;) {
		struct layout_member member;
		enum lookup_result result;

		if (!enter_object(resolver, lvalue, err))
			return false;
		if (!type_is_record(&lvalue->type))
			return error_set(err, "%s has no member '%s': it is not a class",
					 type_text(&lvalue->type).text, name);
		result = layout_find_member(resolver->types, &lvalue->type, name, &member, err);
		if (result == LOOKUP_FOUND)
			return enter_member(lvalue, &member, err);
		if (result == LOOKUP_FAILED || !enter_pointer_wrapper(resolver, lvalue, depth))
			return suggest_members(resolver, &lvalue->type, name, err);
	}
}

/* Casts LVALUE to TARGET, which is a derived class or a base class of its type. */
static enum lookup_result convert(const struct resolver *resolver, struct lvalue *lvalue,
				  Dwarf_Die *target, struct error *err)
{
	struct layout_member base = { 0 };
	enum lookup_result down = LOOKUP_FOUND, up;
	struct error up_error;

	if (lvalue->type.addr && !type_is_same(&lvalue->type, target)) {
		if (!type_is_record(&lvalue->type) || !type_is_record(target))
			return LOOKUP_ABSENT;
		down = layout_find_base(resolver->types, target, &lvalue->type, &base, err);
	}
	if (down == LOOKUP_FOUND) {
		lvalue->type = *target;
		return advance(lvalue, -(int64_t)(base.offset_bits / 8), err) ? down
									      : LOOKUP_FAILED;
	}
	up = layout_find_base(resolver->types, &lvalue->type, target, &base, &up_error);
	if (up == LOOKUP_FOUND)
		return enter_member(lvalue, &base, err) ? up : LOOKUP_FAILED;
	if (down == LOOKUP_ABSENT && up == LOOKUP_FAILED)
		*err = up_error;
	return down == LOOKUP_FAILED ? down : up;
}

static bool cast(const struct resolver *resolver, struct lvalue *lvalue, const char *type_name,
		 int depth, struct error *err)
{
	Dwarf_Die target;

	if (!type_finder_type(resolver->types, type_name, &target, err))
		return false;
	for (;;) {
		enum lookup_result result;

		if (!enter_object(resolver, lvalue, err))
			return false;
		result = convert(resolver, lvalue, &target, err);
		if (result != LOOKUP_ABSENT)
			return result == LOOKUP_FOUND || error_wrap(err, "cast to %s", type_name);
		if (!enter_pointer_wrapper(resolver, lvalue, depth))
			return error_set(err,
					 "cannot cast %s to %s: neither derives from the other",
					 type_text(&lvalue->type).text, type_name);
	}
}

bool lvalue_cast(const struct resolver *resolver, struct lvalue *lvalue, const char *type_name,
		 struct error *err)
{
	return cast(resolver, lvalue, type_name, 0, err);
}

static bool step_to_element(const struct resolver *resolver, struct lvalue *lvalue, uint32_t index,
			    int depth, struct error *err)
{
	const struct container_spec *container;
	Dwarf_Die written = lvalue->type;
	uint64_t length = 0, stride;

	if (!unwrap(resolver, lvalue, &container, depth + 1, err))
		return false;
	if (type_tag(&lvalue->type) == DW_TAG_array_type)
		lvalue_enter_array(lvalue, &length);
	else if (!is_pointer(lvalue))
		return error_set(err, "%s cannot be indexed: it is not a C array or a pointer",
				 type_text(&written).text);
	else if (!lvalue_load(lvalue, err))
		return false;
	if (length && index >= length)
		return error_set(err, "index %u is past the end of an array of %llu", index,
				 (unsigned long long)length);
	return lvalue_size(resolver, lvalue, &stride, err) &&
	       advance(lvalue, (int64_t)(index * stride), err);
}

static bool take_step(const struct resolver *resolver, struct lvalue *lvalue,
		      const struct path_step *step, int depth, struct error *err)
{
	if (lvalue->untyped.kind && !lvalue_may_point(lvalue))
		return error_set(err, "%s cannot be a pointer", lvalue->parameter);
	if (lvalue->untyped.kind && step->kind != STEP_CAST) {
		error_set(err, "a USDT note does not say what %s points to", lvalue->parameter);
		return error_remedy(err, "Name the type, as in %s.(Type).member.",
				    lvalue->parameter);
	}
	if (lvalue->untyped.kind && !lvalue_load(lvalue, err))
		return false;
	if (step->kind == STEP_MEMBER)
		return step_to_member(resolver, lvalue, step->name, depth, err);
	if (step->kind == STEP_CAST)
		return cast(resolver, lvalue, step->name, depth, err);
	return step_to_element(resolver, lvalue, step->index, depth, err);
}

static bool follow(const struct resolver *resolver, struct lvalue *lvalue, const struct path *path,
		   size_t first, int depth, struct error *err)
{
	if (!skip_reference(lvalue, err))
		return false;
	for (size_t i = first; i < path->count; i++) {
		if (!take_step(resolver, lvalue, &path->steps[i], depth, err) ||
		    !skip_reference(lvalue, err))
			return false;
	}
	lvalue->is_address = path->takes_address;
	return !lvalue->is_address || !lvalue->untyped.kind ||
	       error_set(err, "a USDT argument has no address");
}

bool lvalue_follow(const struct resolver *resolver, struct lvalue *lvalue, const struct path *path,
		   size_t first, struct error *err)
{
	return follow(resolver, lvalue, path, first, 0, err);
}

/* The element's type comes from the container's class, since a unit may omit the node's class. */
bool lvalue_enter_node(const struct resolver *resolver, struct lvalue *node,
		       const struct container_spec *container, const struct lvalue *object,
		       struct error *err)
{
	struct lvalue owner = *object;
	uint64_t links_bytes;

	if (!lvalue_size(resolver, node, &links_bytes, err) ||
	    !lvalue_follow(resolver, &owner, &container->element_owner, 0, err) ||
	    !enter_object(resolver, &owner, err))
		return false;
	if (!type_named_in(&owner.type, container->element, &node->type))
		return error_set(err, "%s has no template parameter or typedef '%s'",
				 type_text(&owner.type).text, container->element);
	if (!type_finder_define(resolver->types, &node->type, err))
		return false;
	if (links_bytes % layout_alignment_bound(&node->type))
		return error_set(
			err, "%s may need padding before it, so its place in a node is not known",
			type_text(&node->type).text);
	return advance(node, (int64_t)links_bytes, err);
}
