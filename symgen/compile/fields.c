#include "symgen/compile/fields.h"

#include "schema/cli/log.h"
#include "schema/cli/nearest.h"
#include "schema/yaml/yaml_tree.h"
#include "symgen/compile/alternatives.h"
#include "symgen/dwarf/types/type.h"

#define DEFAULT_MAX_BYTES 256
#define DEFAULT_MAX_ITEMS 16
#define DEFAULT_ELEMENT_NAME "value"

/* The fields of one list so far. */
struct siblings {
	struct field_list *fields;
	Dwarf_Die *types;   /* of each scalar */
	size_t last_choice; /* which alternative the previous field took */
};

static bool compile_list(struct field_scope scope, const struct field_spec_list *specs,
			 struct field_list *fields, struct error *err);

/* LENGTH is 0 if it is known only at run time. */
static uint32_t max_bytes(const struct field_form *form, uint64_t length)
{
	uint64_t wanted = form->max ?: (length ? FIELD_MAX_BYTES : DEFAULT_MAX_BYTES);

	return length ? min_u64(wanted, length) : wanted;
}

static bool compile_children(struct field_scope scope, const struct field_spec_list *specs,
			     struct field *field, struct error *err)
{
	scope.loop_depth += field->kind != FIELD_CASE;
	if (++scope.depth > FIELD_MAX_DEPTH || scope.loop_depth > FIELD_MAX_LOOP_DEPTH)
		return error_set(err, "over the limit of %d levels of fields, or %d of containers",
				 FIELD_MAX_DEPTH, FIELD_MAX_LOOP_DEPTH);
	return compile_list(scope, specs, &field->fields, err);
}

/* What arrays and lists have in common. LENGTH is 0 if it is known only at run time. */
static bool compile_elements(struct field_scope scope, const struct field_form *form,
			     const struct lvalue *item, uint64_t length, struct field *field,
			     struct error *err)
{
	struct path_step start = { .name = REF_ITEM };
	struct field_form whole = { .path = { .steps = &start, .count = 1 },
				    .with_names = form->with_names };
	struct field_spec value = { .name = DEFAULT_ELEMENT_NAME,
				    .forms = &whole,
				    .form_count = 1 };
	struct field_spec_list only_value = { &value, 1 };
	uint64_t max_items = min_u64(FIELD_MAX_ITEMS, FIELD_MAX_BYTES / (field->stride ?: 1));

	field->max = form->max ?: min_u64(length ?: DEFAULT_MAX_ITEMS, max_items);
	field->max = min_u64(field->max, length ?: UINT32_MAX);
	if (field->max > max_items)
		return error_set(err, "max is %u, but only %llu such elements fit in a field",
				 field->max, (unsigned long long)max_items);
	if (scope.element) {
		*scope.element = *item;
		return true;
	}
	scope.item = item;
	return compile_children(scope, form->fields.count ? &form->fields : &only_value, field,
				err);
}

static bool compile_array(const struct field_scope *scope, const struct field_form *form,
			  const struct lvalue *element, struct field *field, struct error *err)
{
	struct lvalue item = lvalue_of_item(element);
	uint64_t stride;

	if (!lvalue_size(scope->resolver, &item, &stride, err))
		return false;
	if (stride > FIELD_MAX_BYTES)
		return error_set(err, "an element is over the limit of %d bytes", FIELD_MAX_BYTES);
	field->kind = FIELD_ARRAY;
	field->stride = stride;
	return compile_elements(*scope, form, &item, field->fixed_count, field, err);
}

static bool compile_linked_list(const struct field_scope *scope, const struct field_form *form,
				const struct container_spec *list, const struct lvalue *object,
				const struct lvalue *link, struct field *field, struct error *err)
{
	struct lvalue node, item;

	if (!field_scope_enter_list(scope, list, object, link, &node, &item, err) ||
	    !field_scope_link(scope, &node, &list->next, &field->next_offset, err))
		return false;
	field->kind = FIELD_LIST;
	field->count = (struct ref){ 0 }; /* only the walk of a whole list uses it */
	return compile_elements(*scope, form, &item, 0, field, err);
}

/*
 * A read plan cannot walk a tree, so the field is an array of at most the first entry. It is empty
 * for an empty tree, and marked as cut if the tree has more entries.
 */
static bool compile_tree(const struct field_scope *scope, struct field_form form,
			 const struct container_spec *tree, const struct lvalue *object,
			 struct field *field, struct error *err)
{
	struct lvalue first;

	if (form.max > 1)
		return error_set(err, "max is %u, but only the first entry of a tree can be read",
				 form.max);
	form.max = 1;
	if (!field_scope_resolve_scalar(scope, object, &tree->data, &first, err))
		return false;
	field->end = (struct ref){ 0 }; /* only the walk of a whole tree uses it */
	if (first.is_address || type_tag(&first.type) != DW_TAG_pointer_type)
		return error_set(err, "a tree's 'first' must be a pointer");
	return lvalue_load(&first, err) &&
	       lvalue_enter_node(scope->resolver, &first, tree, object, err) &&
	       field_scope_refer_to_address(scope, first, &field->data, err) &&
	       compile_array(scope, &form, &first, field, err);
}

static bool compile_string(const struct field_scope *scope, const struct field_form *form,
			   const struct container_spec *string, const struct lvalue *object,
			   const struct lvalue *data, struct field *field, struct error *err)
{
	uint64_t size_bytes,
		before_data = data->offsets[data->loads] - object->offsets[object->loads];

	field->kind = FIELD_BYTES;
	field->max = max_bytes(form, 0);
	if (!string->is_inline || data->is_address || !data->loads || data->loads != object->loads)
		return true;
	if (!lvalue_size(scope->resolver, object, &size_bytes, err))
		return false;
	field->inline_bytes = min_u64(size_bytes - before_data, FIELD_MAX_BYTES);
	return true;
}

static bool compile_container(const struct field_scope *scope, const struct field_form *form,
			      const struct container_spec *container, const struct lvalue *object,
			      struct field *field, struct error *err)
{
	struct lvalue data = { 0 }, end;

	if (!field_scope_pointer(scope, object, &container->data, &field->data, &data, err) ||
	    !field_scope_pointer(scope, object, &container->end, &field->end, &end, err) ||
	    !field_scope_integer(scope, object, &container->count, &field->count, err))
		return error_wrap(err, "type %s", container->pattern);
	if (container->kind == CONTAINER_STRING)
		return compile_string(scope, form, container, object, &data, field, err);
	if (container->kind == CONTAINER_ARRAY)
		return compile_array(scope, form, &data, field, err);
	if (container->kind == CONTAINER_TREE)
		return compile_tree(scope, *form, container, object, field, err);
	return compile_linked_list(scope, form, container, object, &data, field, err);
}

static bool compile_c_array(const struct field_scope *scope, const struct field_form *form,
			    struct lvalue element, struct field *field, struct error *err)
{
	uint64_t length;

	lvalue_enter_array(&element, &length);
	if (!field_scope_refer_to_address(scope, element, &field->data, err))
		return false;
	if (type_is_char(&element.type)) {
		field->kind = FIELD_CSTRING;
		field->max = max_bytes(form, length);
		return true;
	}
	if (!length)
		return error_set(err, "the array's length is not known");
	field->fixed_count = min_u64(length, UINT32_MAX);
	return compile_array(scope, form, &element, field, err);
}

static bool compile_object_bytes(const struct field_scope *scope, const struct field_form *form,
				 const struct lvalue *object, struct field *field,
				 struct error *err)
{
	uint64_t size_bytes;

	if (object->untyped.kind) {
		error_set(err, "a USDT note does not say how much %s points to", object->parameter);
		return error_remedy(err, "Write {data: %s, length: LENGTH}.", object->parameter);
	}
	if (!lvalue_size(scope->resolver, object, &size_bytes, err))
		return false;
	field->kind = FIELD_BYTES;
	field->fixed_count = size_bytes;
	field->max = max_bytes(form, size_bytes);
	return field_scope_refer_to_address(scope, *object, &field->data, err);
}

/* Of several names for one number, the first is shown. */
static void add_enumerators(struct arena *arena, Dwarf_Die *type, struct field *field)
{
	SCOPED_FREE struct named_number *found = NULL;
	size_t count = 0, same;
	int64_t number;

	DIE_FOR_EACH_CHILD(child, type) {
		if (!die_name(child) || !die_constant(child, &number))
			continue;
		for (same = 0; same < count && found[same].number != number;)
			same++;
		if (same == count)
			*APPEND(found, count) =
				(struct named_number){ arena_strdup(arena, die_name(child)),
						       number };
	}
	if (count > YAML_MAX_ITEMS) {
		log_warning("%s has %zu values; all but the first %d will be shown as numbers",
			    type_text(type).text, count, YAML_MAX_ITEMS);
		count = YAML_MAX_ITEMS;
	}
	field->enumerators = count ? arena_copy(arena, found, count * sizeof(*found)) : NULL;
	field->enumerator_count = count;
}

static bool compile_value(const struct field_scope *scope, const struct field_form *form,
			  struct lvalue *lvalue, struct field *field, struct error *err)
{
	const struct container_spec *container;
	Dwarf_Die target;

	if (lvalue->is_address)
		return field_scope_refer(scope, lvalue, &field->value, err);
	if (form->as == READ_AS_BYTES)
		return compile_object_bytes(scope, form, lvalue, field, err);
	if (lvalue->untyped.kind)
		return field_scope_refer(scope, lvalue, &field->value, err);
	if (!lvalue_unwrap(scope->resolver, lvalue, &container, err))
		return false;
	if (container)
		return compile_container(scope, form, container, lvalue, field, err);
	if (type_tag(&lvalue->type) == DW_TAG_array_type)
		return compile_c_array(scope, form, *lvalue, field, err);
	target = type_of(&lvalue->type);
	if (type_tag(&lvalue->type) == DW_TAG_pointer_type && type_is_char(&target)) {
		field->kind = FIELD_CSTRING;
		field->max = max_bytes(form, 0);
		return field_scope_refer(scope, lvalue, &field->data, err);
	}
	if (form->with_names && type_tag(&lvalue->type) == DW_TAG_enumeration_type)
		add_enumerators(scope->arguments->arena, &lvalue->type, field);
	return field_scope_refer(scope, lvalue, &field->value, err);
}

/*
 * Handles `as: pointer` and `as: string`. A string may be any pointer or array, not only of char.
 */
static bool compile_as_pointer(const struct field_scope *scope, const struct field_form *form,
			       struct lvalue lvalue, struct field *field, struct error *err)
{
	uint64_t size_bytes = 0;
	struct error ignored;

	if (form->as == READ_AS_POINTER)
		return field_scope_pointer(scope, NULL, &form->path, &field->value, &lvalue, err);
	if (type_tag(&lvalue.type) != DW_TAG_array_type ||
	    !lvalue_size(scope->resolver, &lvalue, &size_bytes, &ignored))
		size_bytes = 0;
	field->kind = FIELD_CSTRING;
	field->max = max_bytes(form, size_bytes);
	return field_scope_pointer(scope, NULL, &form->path, &field->data, &lvalue, err);
}

static bool compile_path(const struct field_scope *scope, const struct field_form *form,
			 struct field *field, Dwarf_Die *type, struct error *err)
{
	struct lvalue lvalue;

	if (!field_scope_resolve(scope, NULL, &form->path, &lvalue, err) ||
	    !(form->as == READ_AS_STRING || form->as == READ_AS_POINTER
		      ? compile_as_pointer(scope, form, lvalue, field, err)
		      : compile_value(scope, form, &lvalue, field, err)))
		return false;
	*type = lvalue.type;
	if (form->fields.count && field->kind != FIELD_ARRAY && field->kind != FIELD_LIST)
		return error_set(err, "%s is not an array or a list, so it cannot have 'fields'",
				 lvalue.untyped.kind ? lvalue.parameter : type_text(type).text);
	if (field->kind == FIELD_SCALAR && (form->max || form->as == READ_AS_BYTES))
		return error_set(err, "a scalar cannot have 'max' or 'as'");
	return true;
}

static bool compile_bytes(const struct field_scope *scope, const struct field_form *form,
			  struct field *field, struct error *err)
{
	struct lvalue data;

	field->kind = FIELD_BYTES;
	field->fixed_count = form->fixed_length;
	field->max = max_bytes(form, form->fixed_length);
	return field_scope_pointer(scope, NULL, &form->path, &field->data, &data, err) &&
	       field_scope_integer(scope, NULL, &form->skip, &field->skip, err) &&
	       field_scope_integer(scope, NULL, &form->length, &field->count, err);
}

static bool find_enumerator(Dwarf_Die *type, const char *name, int64_t *number, struct error *err)
{
	RELEASED_BY(nearest_release) struct nearest nearest = { .wrong = name };

	if (!type->addr)
		return error_set(err, "a USDT argument has no enumerator '%s'", name);
	DIE_FOR_EACH_CHILD(child, type) {
		if (dwarf_tag(child) != DW_TAG_enumerator)
			continue;
		if (die_is_named(child, name) && die_constant(child, number))
			return true;
		nearest_offer(&nearest, die_name(child));
	}
	error_set(err, "%s has no enumerator '%s'", type_text(type).text, name);
	return nearest_suggest(&nearest, err);
}

static bool compile_match(const struct named_number *match, struct scalar_type scalar,
			  Dwarf_Die *type, int64_t *number, struct error *err)
{
	int value_bits = scalar.bits - (scalar.kind == SCALAR_SIGNED);

	*number = match->number;
	if (match->name)
		return find_enumerator(type, match->name, number, err);
	if (scalar.bits < 64 && *number >> value_bits != -(*number < 0 && value_bits < scalar.bits))
		return error_set(err, "%s cannot be %lld",
				 type->addr ? type_text(type).text : "the argument",
				 (long long)*number);
	return true;
}

static bool compile_case(const struct field_scope *scope, const struct field_form *form,
			 const struct siblings *siblings, struct field *field, struct error *err)
{
	const struct field *selector = field_list_find(siblings->fields, form->selector);

	if (!selector)
		return error_set(err, "field %s, which it depends on, is left out", form->selector);
	if (!scalar_is_integer(selector->value.type.kind) &&
	    selector->value.type.kind != SCALAR_BOOL)
		return error_set(err, "field %s, which it depends on, is not an integer",
				 form->selector);
	field->kind = FIELD_CASE;
	field->selector = selector->name;
	for (size_t i = 0; i < form->match_count; i++) {
		if (!compile_match(&form->matches[i], selector->value.type,
				   &siblings->types[selector - siblings->fields->items],
				   &field->matches[field->match_count++], err))
			return false;
	}
	return compile_children(*scope, &form->fields, field, err);
}

static bool compile_form(const struct field_scope *scope, const struct field_form *form,
			 const struct siblings *siblings, struct field *field, struct error *err)
{
	if (form->kind == FORM_CASE)
		return compile_case(scope, form, siblings, field, err);
	if (form->kind == FORM_BYTES)
		return compile_bytes(scope, form, field, err);
	return compile_path(scope, form, field, &siblings->types[siblings->fields->count], err);
}

static bool is_hex_key_of(const char *name, const struct field *field)
{
	size_t length = strlen(field->name);

	return field->kind != FIELD_SCALAR && field->kind != FIELD_CASE &&
	       !strncmp(name, field->name, length) && !strcmp(name + length, "_hex");
}

/* JSON output puts text that is not UTF-8 under the key NAME_hex, so no field may be so named. */
static bool check_hex_key(const struct field_list *earlier, const struct field *field,
			  struct error *err)
{
	for (size_t i = 0; i < earlier->count; i++) {
		const struct field *other = &earlier->items[i];
		const struct field *text = is_hex_key_of(field->name, other) ? other : field;

		if (text == field && !is_hex_key_of(other->name, field))
			continue;
		error_set(err, "in JSON, the key %s_hex is for the bytes of the field %s",
			  text->name, text->name);
		return error_remedy(err, "Rename one of the two fields.");
	}
	return true;
}

static bool compile_field(struct field_scope scope, const struct field_spec *spec,
			  struct siblings *siblings, struct error *err)
{
	size_t use_count = scope.arguments->use_count;
	size_t first = spec->follows_previous ? siblings->last_choice : 0;
	size_t end = spec->follows_previous ? first + 1 : spec->form_count;
	unsigned line = 0;
	struct error failure;

	scope.is_required &= !spec->is_optional;
	for (size_t i = first; i < end; i++) {
		struct field field = { .name = arena_strdup(scope.arguments->arena, spec->name) };

		*scope.failed_line = spec->line;
		if (compile_form(&scope, &spec->forms[i], siblings, &field, &failure) &&
		    check_hex_key(siblings->fields, &field, &failure)) {
			siblings->fields->items[siblings->fields->count++] = field;
			siblings->last_choice = i;
			type_finder_forget_missing(scope.resolver->types);
			return true;
		}
		scope.arguments->use_count = use_count;
		line = line ?: *scope.failed_line;
		alternatives_fail(err, i - first, &failure);
	}
	*scope.failed_line = line;
	return error_wrap(err, "field %s", spec->name);
}

static bool compile_list(struct field_scope scope, const struct field_spec_list *specs,
			 struct field_list *fields, struct error *err)
{
	SCOPED_FREE Dwarf_Die *types = memory_alloc(specs->count, sizeof(*types));
	struct siblings siblings = { .fields = fields, .types = types };

	fields->items = arena_alloc(scope.arguments->arena, specs->count, sizeof(*fields->items));
	for (size_t i = 0; i < specs->count; i++) {
		if (compile_field(scope, &specs->items[i], &siblings, err))
			continue;
		if (specs->items[i].group)
			*APPEND(scope.lost_cases->items, scope.lost_cases->count) =
				(struct lost_case){ specs->items[i].group, *err };
		else if (!specs->items[i].is_optional)
			return false;
		log_debug("leaving out %s", err->message);
		type_finder_forget_missing(scope.resolver->types);
	}
	return true;
}

bool fields_compile(const struct resolver *resolver, struct probe_arguments *arguments,
		    const struct field_spec_list *specs, struct field_list *fields,
		    unsigned *failed_line, struct lost_cases *lost_cases, struct error *err)
{
	unsigned line = 0;
	struct field_scope scope = { .resolver = resolver,
				     .arguments = arguments,
				     .is_required = true,
				     .failed_line = &line,
				     .lost_cases = lost_cases };

	if (compile_list(scope, specs, fields, err))
		return true;
	*failed_line = line;
	return false;
}

bool fields_compile_in(const struct field_scope *scope, const struct field_spec_list *specs,
		       struct field_list *fields, struct error *err)
{
	return compile_list(*scope, specs, fields, err);
}

bool fields_try_path(const struct field_scope *scope, const struct path *path, struct field *field,
		     struct error *err)
{
	struct field_form form = { .path = *path, .with_names = true };
	Dwarf_Die type;

	return compile_path(scope, &form, field, &type, err);
}
