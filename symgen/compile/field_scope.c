#include "symgen/compile/field_scope.h"

#include "symgen/dwarf/types/type.h"

static bool resolve_in_list(const struct field_scope *scope, const struct path *path,
			    struct lvalue *lvalue, struct error *err)
{
	for (size_t i = 0; i < scope->names->count; i++) {
		const struct list_name *name = &scope->names->items[i];

		if (strcmp(name->object.parameter, path->steps[0].name) != 0)
			continue;
		*lvalue = name->object;
		if (!lvalue_follow(scope->resolver, lvalue, path, 1, err))
			return false;
		lvalue->is_address |= name->is_pointer && path->count == 1;
		return true;
	}
	error_set(err, "'%s' is neither the root nor an earlier step", path->steps[0].name);
	return false;
}

bool field_scope_resolve(const struct field_scope *scope, const struct lvalue *object,
			 const struct path *path, struct lvalue *lvalue, struct error *err)
{
	if (object)
		*lvalue = *object;
	else if (scope->item && !strcmp(path->steps[0].name, REF_ITEM))
		*lvalue = *scope->item;
	else if (scope->names)
		return resolve_in_list(scope, path, lvalue, err);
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
	struct lvalue unnamed = *lvalue;

	if (!scope->names || !lvalue->parameter)
		return arguments_refer(scope->arguments, lvalue, scope->is_required, ref, err);
	/* Like `item`, a list's name is an address that no site has to locate. */
	unnamed.parameter = NULL;
	if (!arguments_refer(scope->arguments, &unnamed, true, ref, err))
		return false;
	ref->base = lvalue->parameter;
	return true;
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

bool field_scope_link(const struct field_scope *scope, const struct lvalue *node,
		      const struct path *path, int32_t *offset, struct error *err)
{
	struct lvalue link;

	if (!field_scope_resolve_scalar(scope, node, path, &link, err))
		return false;
	if (link.loads != 1 || link.is_address || type_tag(&link.type) != DW_TAG_pointer_type)
		return error_set(err, "a link such as 'next' must be a pointer within the node");
	*offset = (int32_t)link.offsets[1];
	return true;
}

/* Moves LINK back to the start of the list's node, of which it is a member. */
static bool leave_link(const struct resolver *resolver, const struct container_spec *list,
		       struct lvalue *link, struct error *err)
{
	struct lvalue member = { 0 };
	Dwarf_Die node;

	if (!type_finder_type(resolver->types, list->node, &node, err))
		return false;
	member.type = node;
	if (!lvalue_follow(resolver, &member, &list->link, 0, err))
		return false;
	if (member.loads)
		return error_set(err, "a list's 'link' must lie within the node");
	link->type = node;
	link->offsets[1] -= member.offsets[0];
	return true;
}

bool field_scope_enter_list(const struct field_scope *scope, const struct container_spec *list,
			    const struct lvalue *object, const struct lvalue *link,
			    struct lvalue *node, struct lvalue *element, struct error *err)
{
	*element = *node = lvalue_of_item(link);
	if (list->link.count)
		return leave_link(scope->resolver, list, element, err);
	if (list->node && !lvalue_cast(scope->resolver, node, list->node, err))
		return false;
	*element = *node;
	return !list->element || lvalue_enter_node(scope->resolver, element, list, object, err);
}
