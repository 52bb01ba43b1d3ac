#include "symgen/compile/lists.h"

#include "symgen/compile/fields.h"
#include "symgen/dwarf/types/type.h"

static bool compile_array(const struct field_scope *scope, const struct lvalue *element,
			  struct list_step *step, struct error *err)
{
	uint64_t stride;

	if (!lvalue_size(scope->resolver, element, &stride, err))
		return false;
	step->kind = LIST_STEP_ARRAY;
	step->stride = (uint32_t)stride;
	return true;
}

/* *ELEMENT comes in as what the list's first pointer leads to. */
static bool compile_linked(const struct field_scope *scope, const struct container_spec *list,
			   const struct lvalue *object, struct lvalue *element,
			   struct list_step *step, struct error *err)
{
	struct lvalue link = *element, node;

	step->kind = LIST_STEP_LINKED;
	step->has_previous = list->previous.count > 0;
	if (!step->has_previous && !list->count.count)
		return error_set(err, "a torn read cannot be told without 'previous' or 'count'");
	return field_scope_enter_list(scope, list, object, &link, &node, element, err) &&
	       field_scope_link(scope, &node, &list->next, &step->next_offset, err) &&
	       (!step->has_previous ||
		field_scope_link(scope, &node, &list->previous, &step->previous_offset, err));
}

/* *ELEMENT comes in as a node. */
static bool compile_tree(const struct field_scope *scope, const struct container_spec *tree,
			 const struct lvalue *object, struct lvalue *element,
			 struct list_step *step, struct error *err)
{
	struct lvalue top;

	step->kind = LIST_STEP_TREE;
	if (!tree->top.count || !tree->end.count || !tree->left.count || !tree->right.count ||
	    !tree->parent.count)
		return error_set(err,
				 "a whole tree needs 'top', 'end', 'left', 'right' and 'parent'");
	return field_scope_pointer(scope, object, &tree->top, &step->data, &top, err) &&
	       field_scope_link(scope, element, &tree->left, &step->left_offset, err) &&
	       field_scope_link(scope, element, &tree->right, &step->right_offset, err) &&
	       field_scope_link(scope, element, &tree->parent, &step->parent_offset, err) &&
	       lvalue_enter_node(scope->resolver, element, tree, object, err);
}

static bool compile_container(const struct field_scope *scope,
			      const struct container_spec *container, const struct lvalue *object,
			      struct lvalue *element, struct list_step *step, struct error *err)
{
	struct lvalue first, end;

	if (!field_scope_pointer(scope, object, &container->data, &step->data, &first, err) ||
	    !field_scope_pointer(scope, object, &container->end, &step->end, &end, err) ||
	    !field_scope_integer(scope, object, &container->count, &step->count, err))
		return false;
	*element = lvalue_of_item(&first);
	if (container->kind == CONTAINER_ARRAY)
		return compile_array(scope, element, step, err);
	if (container->kind == CONTAINER_LIST)
		return compile_linked(scope, container, object, element, step, err);
	return compile_tree(scope, container, object, element, step, err);
}

/* NAME gets the type of what the step binds. */
static bool compile_step(const struct field_scope *scope, const struct path *path,
			 struct list_step *step, struct list_name *name, struct error *err)
{
	const struct container_spec *container;
	struct lvalue object, inner;

	if (!field_scope_resolve(scope, NULL, path, &object, err))
		return false;
	object.is_address = false;
	inner = object;
	if (!lvalue_unwrap(scope->resolver, &inner, &container, err))
		return false;
	if (container && container->kind != CONTAINER_STRING) {
		if (!compile_container(scope, container, &inner, &name->object, step, err))
			return error_wrap(err, "type %s", container->pattern);
		step->element_offset = (int32_t)name->object.offsets[1];
		return true;
	}
	step->kind = LIST_STEP_POINTER;
	name->is_pointer = true;
	if (type_tag(&inner.type) != DW_TAG_pointer_type) {
		name->object = object;
		return field_scope_refer_to_address(scope, object, &step->data, err);
	}
	name->object.type = type_of(&inner.type);
	return field_scope_refer(scope, &inner, &step->data, err);
}

static void add_name(struct list_names *names, struct list_name name, const char *text)
{
	name.object = lvalue_of_item(&name.object);
	name.object.parameter = text;
	names->items[names->count++] = name;
}

static bool compile_root(const struct resolver *resolver, const struct module *module,
			 const struct list_spec *wanted, struct polled_list *list,
			 struct list_names *names, struct error *err)
{
	struct list_name root = { .is_pointer = true };

	if (wanted->pointer) {
		list->pointer_vaddr = symbol_variable_vaddr(module->debug_file, wanted->pointer);
		if (!list->pointer_vaddr)
			return error_set(err,
					 "there is not exactly one variable with the symbol %s",
					 wanted->pointer);
	}
	if (!type_finder_type(resolver->types, wanted->root_type, &root.object.type, err))
		return false;
	add_name(names, root, list->root);
	return true;
}

/* NAMES is the scope's. */
static bool compile_steps(const struct field_scope *scope, const struct list_spec *wanted,
			  struct polled_list *list, struct list_names *names, struct error *err)
{
	for (size_t i = 0; i < wanted->step_count; i++) {
		struct list_step *step = &list->steps[list->step_count++];
		struct list_name name = { 0 };

		*scope->failed_line = wanted->steps[i].line;
		step->name = arena_strdup(scope->arguments->arena, wanted->steps[i].name);
		if (!compile_step(scope, &wanted->steps[i].path, step, &name, err))
			return error_wrap(err, "step %s", step->name);
		add_name(names, name, step->name);
	}
	return true;
}

bool list_compile(const struct resolver *resolver, const struct module *module,
		  const struct spec *spec, const struct list_spec *wanted, struct profile *profile,
		  struct error *err)
{
	struct polled_list list = { .element.name = arena_strdup(&profile->arena, wanted->name),
				    .root = arena_strdup(&profile->arena, wanted->root) };
	struct probe_arguments arguments = { .arena = &profile->arena };
	struct lost_cases lost_cases = { 0 };
	struct list_names names = { 0 };
	unsigned line = wanted->line;
	struct field_scope scope = { .resolver = resolver,
				     .arguments = &arguments,
				     .names = &names,
				     .failed_line = &line,
				     .lost_cases = &lost_cases };
	bool ok = compile_root(resolver, module, wanted, &list, &names, err) &&
		  compile_steps(&scope, wanted, &list, &names, err) &&
		  fields_compile_in(&scope, &wanted->fields, &list.element.fields, err);

	free(lost_cases.items);
	if (!ok)
		return error_wrap(err, "%s:%u: list %s", spec->file, line, wanted->name);
	profile->lists[profile->list_count++] = list;
	return true;
}
