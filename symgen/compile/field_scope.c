#include "symgen/compile/field_scope.h"

#include "symgen/dwarf/types/type.h"

static bool find_start(const struct scope *scope, const char *name, struct place *place,
		       struct error *err)
{
	if (!scope->item || strcmp(name, REF_ITEM) != 0)
		return roots_start(scope->roots, name, place, err);
	*place = *scope->item;
	return true;
}

bool scope_resolve(const struct scope *scope, const struct place *object, const struct path *path,
		   struct place *place, struct error *err)
{
	if (object)
		*place = *object;
	else if (!find_start(scope, path->steps[0].name, place, err))
		return false;
	return place_follow(scope->resolver, place, path, object ? 0 : 1, err);
}

bool scope_resolve_scalar(const struct scope *scope, const struct place *object,
			  const struct path *path, struct place *place, struct error *err)
{
	const struct container_spec *container;
	uint64_t length;

	if (!scope_resolve(scope, object, path, place, err))
		return false;
	if (place->is_address)
		return true;
	if (!place_unwrap(scope->resolver, place, &container, err))
		return false;
	place->is_address = type_tag(&place->type) == DW_TAG_array_type;
	if (place->is_address)
		place_enter_array(place, &length);
	return true;
}

bool scope_refer(const struct scope *scope, const struct place *place, struct ref *ref,
		 struct error *err)
{
	return roots_refer(scope->roots, place, scope->is_required, ref, err);
}

bool scope_refer_to_address(const struct scope *scope, struct place place, struct ref *ref,
			    struct error *err)
{
	place.is_address = true;
	return scope_refer(scope, &place, ref, err);
}

bool scope_integer(const struct scope *scope, const struct place *object, const struct path *path,
		   struct ref *ref, struct error *err)
{
	struct place place;

	if (!path->count)
		return true;
	return scope_resolve_scalar(scope, object, path, &place, err) &&
	       scope_refer(scope, &place, ref, err) &&
	       (scalar_is_integer(ref->type.kind) ||
		error_set(err, "a length must be an integer, not %s", type_text(&place.type).text));
}

bool scope_pointer(const struct scope *scope, const struct place *object, const struct path *path,
		   struct ref *ref, struct place *target, struct error *err)
{
	if (!path->count)
		return true;
	if (!scope_resolve_scalar(scope, object, path, target, err))
		return false;
	if (target->untyped.kind && !place_may_point(target))
		return error_set(err, "%s cannot be a pointer", target->parameter);
	if (!target->is_address && !place_may_point(target))
		return error_set(err, "expected a pointer, not %s", type_text(&target->type).text);
	if (!scope_refer(scope, target, ref, err))
		return false;
	if (target->untyped.kind)
		ref->type.kind = SCALAR_POINTER;
	else if (!target->is_address)
		target->type = type_of(&target->type);
	return true;
}
