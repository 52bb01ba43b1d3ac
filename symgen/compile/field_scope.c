#include "symgen/compile/field_scope.h"

#include "symgen/dwarf/types/type.h"

bool field_scope_resolve(const struct field_scope *scope, const struct lvalue *object,
			 const struct path *path, struct lvalue *lvalue, struct error *err)
{
	if (object)
		*lvalue = *object;
	else if (scope->item && !strcmp(path->steps[0].name, REF_ITEM))
		*lvalue = *scope->item;
	else if (!arguments_lvalue(scope->arguments, path->steps[0].name, lvalue, err))
		return false;
	return lvalue_follow(scope->resolver, lvalue, path, object ? 0 : 1, err);
}

bool field_scope_resolve_scalar(const struct field_scope *scope, const struct lvalue *object,
				const struct path *path, struct lvalue *lvalue, struct error *err)
{
	const struct container_spec *container;
	uint64_t length;

	if (!field_scope_resolve(scope, object, path, lvalue, err))
		return false;
	if (lvalue->is_address)
		return true;
	if (!lvalue_unwrap(scope->resolver, lvalue, &container, err))
		return false;
	lvalue->is_address = type_tag(&lvalue->type) == DW_TAG_array_type;
	if (lvalue->is_address)
		lvalue_enter_array(lvalue, &length);
	return true;
}

bool field_scope_refer(const struct field_scope *scope, const struct lvalue *lvalue,
		       struct ref *ref, struct error *err)
{
	return arguments_refer(scope->arguments, lvalue, scope->is_required, ref, err);
}

bool field_scope_refer_to_address(const struct field_scope *scope, struct lvalue lvalue,
				  struct ref *ref, struct error *err)
{
	lvalue.is_address = true;
	return field_scope_refer(scope, &lvalue, ref, err);
}

bool field_scope_integer(const struct field_scope *scope, const struct lvalue *object,
			 const struct path *path, struct ref *ref, struct error *err)
{
	struct lvalue lvalue;

	if (!path->count)
		return true;
	return field_scope_resolve_scalar(scope, object, path, &lvalue, err) &&
	       field_scope_refer(scope, &lvalue, ref, err) &&
	       (scalar_is_integer(ref->type.kind) ||
		error_set(err, "a length must be an integer, not %s",
			  type_text(&lvalue.type).text));
}

bool field_scope_pointer(const struct field_scope *scope, const struct lvalue *object,
			 const struct path *path, struct ref *ref, struct lvalue *target,
			 struct error *err)
{
	if (!path->count)
		return true;
	if (!field_scope_resolve_scalar(scope, object, path, target, err))
		return false;
	if (target->untyped.kind && !lvalue_may_point(target))
		return error_set(err, "%s cannot be a pointer", target->parameter);
	if (!target->is_address && !lvalue_may_point(target))
		return error_set(err, "expected a pointer, not %s", type_text(&target->type).text);
	if (!field_scope_refer(scope, target, ref, err))
		return false;
	if (target->untyped.kind)
		ref->type.kind = SCALAR_POINTER;
	else if (!target->is_address)
		target->type = type_of(&target->type);
	return true;
}
