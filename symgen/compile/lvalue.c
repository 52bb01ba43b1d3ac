#include "symgen/compile/lvalue.h"

#include <fnmatch.h>

#include "schema/cli/nearest.h"
#include "symgen/dwarf/types/layout.h"
#include "symgen/dwarf/types/type.h"

/* Ends a chain of wrappers that a `types` entry or damaged data makes endless. */
#define MAX_WRAPPERS 32

static bool follow(const struct resolver *resolver, struct place *place, const struct path *path,
		   size_t first, int depth, struct error *err);

struct place place_of_parameter(Dwarf_Die *parameter)
{
	struct place place = { .type = type_of(parameter), .parameter = die_name(parameter) };
	struct scalar_type scalar;

	place.is_scalar_parameter = type_scalar(&place.type, &scalar);
	return place;
}

struct place place_of_item(const struct place *element)
{
	return (struct place){ .type = element->type, .dimension = element->dimension, .loads = 1 };
}

static bool advance(struct place *place, int64_t bytes, struct error *err)
{
	int64_t *offset = &place->offsets[place->loads];

	if (__builtin_add_overflow(*offset, bytes, offset) || *offset > REF_MAX_OFFSET ||
	    *offset < -REF_MAX_OFFSET)
		return error_set(err, "an offset is over the limit of %d bytes", REF_MAX_OFFSET);
	return true;
}

static bool enter_part(struct place *place, const struct part *part, struct error *err)
{
	place->type = part->type;
	place->field_bits = part->field_bits;
	place->field_shift = part->offset_bits % 8;
	return advance(place, (int64_t)(part->offset_bits / 8), err);
}

bool place_load(struct place *place, struct error *err)
{
	if (place->loads == REF_MAX_OFFSETS)
		return error_set(err, "the path goes through more than %d pointers",
				 REF_MAX_OFFSETS);
	place->type = place->untyped.kind ? (Dwarf_Die){ 0 } : type_of(&place->type);
	place->untyped = (struct scalar_type){ 0 };
	place->offsets[++place->loads] = 0;
	return true;
}

static bool skip_reference(struct place *place, struct error *err)
{
	return !type_is_reference(&place->type) || place_load(place, err);
}

static bool is_pointer(struct place *place)
{
	return type_tag(&place->type) == DW_TAG_pointer_type;
}

bool place_may_point(const struct place *place)
{
	Dwarf_Die type = place->type;

	return type_tag(&type) == DW_TAG_pointer_type ||
	       (place->untyped.bits == 64 && place->untyped.kind != SCALAR_FLOAT);
}

void place_enter_array(struct place *place, uint64_t *length)
{
	uint64_t inner_length;

	type_array_length(&place->type, place->dimension++, length);
	if (!type_array_length(&place->type, place->dimension, &inner_length)) {
		place->type = type_of(&place->type);
		place->dimension = 0;
	}
}

bool place_size(const struct resolver *resolver, const struct place *place, uint64_t *size_bytes,
		struct error *err)
{
	struct place element = *place;
	uint64_t count = 1, length;

	for (int depth = 0; type_tag(&element.type) == DW_TAG_array_type && depth < DIE_MAX_DEPTH;
	     depth++) {
		place_enter_array(&element, &length);
		count *= length;
	}
	if (!type_finder_define(resolver->types, &element.type, err))
		return false;
	if (!type_size(&element.type, size_bytes) ||
	    __builtin_mul_overflow(*size_bytes, count, size_bytes) || !*size_bytes ||
	    *size_bytes > INT32_MAX) {
		element.type = place->type;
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

static bool unwrap(const struct resolver *resolver, struct place *place,
		   const struct container_spec **container, int depth, struct error *err)
{
	struct part only;

	*container = NULL;
	if (!type_is_record(&place->type))
		return true;
	if (depth > MAX_WRAPPERS)
		return error_set(err, "%s wraps itself", type_text(&place->type).text);
	if (!type_finder_define(resolver->types, &place->type, err))
		return false;
	*container = container_of(resolver, &place->type);
	if (*container && (*container)->kind != CONTAINER_POINTER)
		return true;
	if (*container) {
		if (!follow(resolver, place, &(*container)->data, 0, depth + 1, err))
			return false;
	} else if (!layout_only_part(&place->type, &only)) {
		return true;
	} else if (!enter_part(place, &only, err) || !skip_reference(place, err)) {
		return false;
	}
	return unwrap(resolver, place, container, depth + 1, err);
}

bool place_unwrap(const struct resolver *resolver, struct place *place,
		  const struct container_spec **container, struct error *err)
{
	return unwrap(resolver, place, container, 0, err);
}

/* Steps from a smart pointer, or any other class that only wraps a pointer, to that pointer. */
static bool enter_pointer_wrapper(const struct resolver *resolver, struct place *place, int depth)
{
	const struct container_spec *container;
	struct place inner = *place;
	struct error ignored;

	if (!unwrap(resolver, &inner, &container, depth + 1, &ignored) || !is_pointer(&inner))
		return false;
	*place = inner;
	return true;
}

static bool enter_object(const struct resolver *resolver, struct place *place, struct error *err)
{
	while (is_pointer(place)) {
		if (!place_load(place, err))
			return false;
	}
	return type_finder_define(resolver->types, &place->type, err);
}

bool place_enter_class(const struct resolver *resolver, struct place *place)
{
	struct error ignored;

	do {
		if (!enter_object(resolver, place, &ignored) || !type_is_record(&place->type))
			return false;
	} while (enter_pointer_wrapper(resolver, place, 0));
	return true;
}

static bool suggest_members(const struct resolver *resolver, Dwarf_Die *record, const char *name,
			    struct error *err)
{
	RELEASED_BY(die_list_release) struct die_list members = { 0 };
	RELEASED_BY(nearest_release) struct nearest nearest = { .wrong = name };

	layout_list_members(resolver->types, record, &members);
	for (size_t i = 0; i < members.count; i++) {
		if (die_is_named(&members.items[i], name))
			return false;
		nearest_offer(&nearest, die_name(&members.items[i]));
	}
	return nearest_suggest(&nearest, err);
}

static bool step_to_member(const struct resolver *resolver, struct place *place, const char *name,
			   int depth, struct error *err)
{
	for (;;) {
		struct part member;
		enum lookup result;

		if (!enter_object(resolver, place, err))
			return false;
		if (!type_is_record(&place->type))
			return error_set(err, "%s has no member '%s': it is not a class",
					 type_text(&place->type).text, name);
		result = layout_find_member(resolver->types, &place->type, name, &member, err);
		if (result == LOOKUP_FOUND)
			return enter_part(place, &member, err);
		if (result == LOOKUP_FAILED || !enter_pointer_wrapper(resolver, place, depth))
			return suggest_members(resolver, &place->type, name, err);
	}
}

/* Moves PLACE to the TARGET that it is a base of, or that is a base of it. */
static enum lookup convert(const struct resolver *resolver, struct place *place, Dwarf_Die *target,
			   struct error *err)
{
	struct part base = { 0 };
	enum lookup down = LOOKUP_FOUND, up;
	struct error up_error;

	if (place->type.addr && !type_is_same(&place->type, target)) {
		if (!type_is_record(&place->type) || !type_is_record(target))
			return LOOKUP_ABSENT;
		down = layout_find_base(resolver->types, target, &place->type, &base, err);
	}
	if (down == LOOKUP_FOUND) {
		place->type = *target;
		return advance(place, -(int64_t)(base.offset_bits / 8), err) ? down : LOOKUP_FAILED;
	}
	up = layout_find_base(resolver->types, &place->type, target, &base, &up_error);
	if (up == LOOKUP_FOUND)
		return enter_part(place, &base, err) ? up : LOOKUP_FAILED;
	if (down == LOOKUP_ABSENT && up == LOOKUP_FAILED)
		*err = up_error;
	return down == LOOKUP_FAILED ? down : up;
}

static bool cast(const struct resolver *resolver, struct place *place, const char *type_name,
		 int depth, struct error *err)
{
	Dwarf_Die target;

	if (!type_finder_type(resolver->types, type_name, &target, err))
		return false;
	for (;;) {
		enum lookup result;

		if (!enter_object(resolver, place, err))
			return false;
		result = convert(resolver, place, &target, err);
		if (result != LOOKUP_ABSENT)
			return result == LOOKUP_FOUND || error_wrap(err, "cast to %s", type_name);
		if (!enter_pointer_wrapper(resolver, place, depth))
			return error_set(err,
					 "cannot cast %s to %s: neither derives from the other",
					 type_text(&place->type).text, type_name);
	}
}

bool place_cast(const struct resolver *resolver, struct place *place, const char *type_name,
		struct error *err)
{
	return cast(resolver, place, type_name, 0, err);
}

static bool step_to_element(const struct resolver *resolver, struct place *place, uint32_t index,
			    int depth, struct error *err)
{
	const struct container_spec *container;
	Dwarf_Die written = place->type;
	uint64_t length = 0, stride;

	if (!unwrap(resolver, place, &container, depth + 1, err))
		return false;
	if (type_tag(&place->type) == DW_TAG_array_type)
		place_enter_array(place, &length);
	else if (!is_pointer(place))
		return error_set(err, "%s cannot be indexed: it is no C array or pointer",
				 type_text(&written).text);
	else if (!place_load(place, err))
		return false;
	if (length && index >= length)
		return error_set(err, "index %u is past the end of an array of %llu", index,
				 (unsigned long long)length);
	return place_size(resolver, place, &stride, err) &&
	       advance(place, (int64_t)(index * stride), err);
}

static bool take_step(const struct resolver *resolver, struct place *place, const struct step *step,
		      int depth, struct error *err)
{
	if (place->untyped.kind && !place_may_point(place))
		return error_set(err, "%s cannot be a pointer", place->parameter);
	if (place->untyped.kind && step->kind != STEP_CAST) {
		error_set(err, "a USDT note does not say what %s points to", place->parameter);
		return error_remedy(err, "Name the type, as in %s.(Type).member.",
				    place->parameter);
	}
	if (place->untyped.kind && !place_load(place, err))
		return false;
	if (step->kind == STEP_MEMBER)
		return step_to_member(resolver, place, step->name, depth, err);
	if (step->kind == STEP_CAST)
		return cast(resolver, place, step->name, depth, err);
	return step_to_element(resolver, place, step->index, depth, err);
}

static bool follow(const struct resolver *resolver, struct place *place, const struct path *path,
		   size_t first, int depth, struct error *err)
{
	if (!skip_reference(place, err))
		return false;
	for (size_t i = first; i < path->count; i++) {
		if (!take_step(resolver, place, &path->steps[i], depth, err) ||
		    !skip_reference(place, err))
			return false;
	}
	place->is_address = path->takes_address;
	return !place->is_address || !place->untyped.kind ||
	       error_set(err, "a USDT argument has no address");
}

bool place_follow(const struct resolver *resolver, struct place *place, const struct path *path,
		  size_t first, struct error *err)
{
	return follow(resolver, place, path, first, 0, err);
}

/* A unit need not describe the node's own class, but it does the container's. */
bool place_enter_node(const struct resolver *resolver, struct place *node,
		      const struct container_spec *container, const struct place *object,
		      struct error *err)
{
	struct place owner = *object;
	uint64_t links_bytes;

	if (!place_size(resolver, node, &links_bytes, err) ||
	    !place_follow(resolver, &owner, &container->element_owner, 0, err) ||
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
