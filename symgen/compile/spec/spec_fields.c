#include "symgen/compile/spec/spec_fields.h"

#include "schema/profile/profile_primitives.h"

struct field_loader {
	struct arena *arena;
	bool names_enums;		    /* the default for a field's `names` */
	const struct field_spec_list *list; /* the fields before the current one */
	struct field_spec *field;
};

bool spec_path_load(struct arena *arena, const struct yaml_node *node, struct path *path,
		    struct error *err)
{
	const char *text = NULL;

	if (!node)
		return true;
	if (node->kind == YAML_NULL) {
		yaml_error(node, err, "the path is missing");
		return error_remedy(err, "A path that starts with & must be in quotes.");
	}
	if (!yaml_string(node, &text, err))
		return false;
	return path_parse(arena, text, path, err) ||
	       error_wrap(err, "%s:%u: %s", node->file, node->line, node->key);
}

/* NODE as a sequence of alternatives, which must not be empty. */
static bool spec_alternatives(const struct yaml_node *node, struct yaml_node *sequence,
			      struct error *err)
{
	*sequence = yaml_as_sequence(node);
	return sequence->count || yaml_error(node, err, "the list is empty");
}

/* Each call copies the array within the arena, which is cheap because a field has few forms. */
static void add_form(struct field_loader *loader, const struct field_form *form)
{
	struct field_spec *field = loader->field;
	struct field_form *forms =
		arena_alloc(loader->arena, field->form_count + 1, sizeof(*forms));

	if (field->form_count)
		memcpy(forms, field->forms, field->form_count * sizeof(*forms));
	forms[field->form_count++] = *form;
	field->forms = forms;
}

static bool load_paths(struct field_loader *loader, const struct yaml_node *node,
		       struct field_form *form, struct error *err)
{
	struct yaml_node paths;

	if (!spec_alternatives(node, &paths, err))
		return false;
	YAML_FOR_EACH(path, &paths) {
		if (!spec_path_load(loader->arena, path, &form->path, err))
			return false;
		add_form(loader, form);
	}
	return true;
}

static bool load_path_form(struct field_loader *loader, const struct yaml_node *node,
			   struct field_form *form, struct error *err)
{
	size_t choice = 0;

	if (!yaml_choice(yaml_get(node, "as"), "bytes string pointer", &choice, err))
		return false;
	form->as = yaml_get(node, "as") ? READ_AS_BYTES + choice : READ_BY_TYPE;
	return yaml_bool(yaml_get(node, "names"), &form->with_names, err) &&
	       load_paths(loader, yaml_get(node, "path"), form, err);
}

static bool load_bytes_form(struct field_loader *loader, const struct yaml_node *node,
			    struct field_form *form, struct error *err)
{
	const struct yaml_node *length = yaml_get(node, "length");

	return (yaml_is_numeric(length)
			? size_load(length, 1, FIELD_MAX_BYTES, &form->fixed_length, err)
			: spec_path_load(loader->arena, length, &form->length, err)) &&
	       spec_path_load(loader->arena, yaml_get(node, "skip"), &form->skip, err) &&
	       load_paths(loader, yaml_get(node, "data"), form, err);
}

static bool load_match(const struct yaml_node *node, struct named_number *match, struct error *err)
{
	if (yaml_is_numeric(node))
		return yaml_integer(node, INT64_MIN, INT64_MAX, &match->number, err);
	if (!yaml_string(node, &match->name, err))
		return false;
	match->number = !strcmp(match->name, "true");
	if (match->number || !strcmp(match->name, "false"))
		match->name = NULL;
	return true;
}

static bool load_case_form(struct field_loader *loader, const struct yaml_node *node,
			   struct field_form *form, struct error *err)
{
	const struct yaml_node *when = yaml_get(node, "when");
	struct yaml_node matches;

	if (when->kind != YAML_MAPPING || when->count != 1)
		return yaml_error(when, err, "expected one field and its values: {code: [1, 2]}");
	for (size_t i = 0; i < loader->list->count; i++) {
		if (!strcmp(loader->list->items[i].name, when->items->key))
			form->selector = when->items->key;
	}
	if (!form->selector)
		return yaml_error(when, err, "no field '%.80s' comes before this case",
				  when->items->key);
	matches = yaml_as_sequence(when->items);
	if (!matches.count || matches.count > CASE_MAX_VALUES)
		return yaml_error(when, err, "a case needs 1 to %d values", CASE_MAX_VALUES);
	YAML_FOR_EACH(match, &matches) {
		if (!load_match(match, &form->matches[form->match_count++], err))
			return false;
	}
	add_form(loader, form);
	return yaml_string(yaml_get(node, "group"), &loader->field->group, err);
}

/* The first of these keys that a mapping has gives its kind. */
static const struct {
	const char *key;
	enum form_kind kind;
	const char *required;
	const char *optional;
	bool (*load)(struct field_loader *loader, const struct yaml_node *node,
		     struct field_form *form, struct error *err);
} forms[] = {
	{ "path", FORM_PATH, "path", "optional max as names fields", load_path_form },
	{ "data", FORM_BYTES, "data length", "optional skip max", load_bytes_form },
	{ "when", FORM_CASE, "when fields", "optional group", load_case_form },
};

static bool load_alternative(struct field_loader *loader, const struct yaml_node *node,
			     struct error *err)
{
	struct field_form form = { .with_names = loader->names_enums };

	if (node->kind != YAML_MAPPING)
		return load_paths(loader, node, &form, err);
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if (!yaml_get(node, forms[i].key))
			continue;
		form.kind = forms[i].kind;
		return yaml_check_keys(node, forms[i].required, forms[i].optional, err) &&
		       yaml_bool(yaml_get(node, "optional"), &loader->field->is_optional, err) &&
		       size_load(yaml_get(node, "max"), 1, FIELD_MAX_BYTES, &form.max, err) &&
		       spec_fields_load(loader->arena, loader->names_enums,
					yaml_get(node, "fields"), &form.fields, err) &&
		       forms[i].load(loader, node, &form, err);
	}
	return yaml_error(node, err, "a field needs one of the keys 'path', 'data' and 'when'");
}

bool spec_fields_load(struct arena *arena, bool names_enums, const struct yaml_node *node,
		      struct field_spec_list *list, struct error *err)
{
	struct field_loader loader = { .arena = arena, .names_enums = names_enums, .list = list };
	struct yaml_node alternatives;

	if (!node)
		return true;
	if (!yaml_check_kind(node, YAML_MAPPING, err))
		return false;
	list->items = arena_alloc(arena, node->count, sizeof(*list->items));
	YAML_FOR_EACH(entry, node) {
		loader.field = &list->items[list->count];
		loader.field->line = entry->line;
		if (!name_load(arena, entry, entry->key, NAME_IDENTIFIER, &loader.field->name,
			       err) ||
		    !spec_alternatives(entry, &alternatives, err))
			return false;
		YAML_FOR_EACH(alternative, &alternatives) {
			if (!load_alternative(&loader, alternative, err))
				return false;
		}
		list->count++;
	}
	return true;
}

/* The members of an osd_reqid_t. A metareqid_t has all but the last. */
static const struct {
	const char *name;
	const char *members;
	bool is_optional;
} request_fields[] = {
	{ "entity", ".name._type", false },
	{ "client", ".name._num", false },
	{ "tid", ".tid", false },
	{ "incarnation", ".inc", true },
};

static bool load_request_field(struct field_loader *loader, const struct yaml_node *paths,
			       const char *members, struct error *err)
{
	YAML_FOR_EACH(path, paths) {
		struct field_form form = { 0 };

		if (!spec_path_load(loader->arena, path, &form.path, err))
			return false;
		if (form.path.takes_address)
			return yaml_error(path, err, "give the request id, not its address");
		if (!path_parse(loader->arena,
				arena_printf(loader->arena, "%s%s", path->text, members),
				&form.path, err))
			return false;
		add_form(loader, &form);
	}
	return true;
}

bool spec_request_load(struct arena *arena, const struct yaml_node *node,
		       struct field_spec_list *list, struct error *err)
{
	struct field_spec_list all = { 0 };
	struct yaml_node paths;

	if (!node)
		return true;
	if (!spec_alternatives(node, &paths, err))
		return false;
	all.items =
		arena_alloc(arena, ARRAY_SIZE(request_fields) + list->count, sizeof(*all.items));
	for (size_t i = 0; i < ARRAY_SIZE(request_fields); i++) {
		struct field_loader loader = { .arena = arena, .field = &all.items[all.count++] };

		*loader.field = (struct field_spec){ .name = request_fields[i].name,
						     .line = node->line,
						     .is_optional = request_fields[i].is_optional,
						     .follows_previous = i > 0 };
		if (!load_request_field(&loader, &paths, request_fields[i].members, err))
			return false;
		for (size_t j = 0; j < list->count; j++) {
			if (!strcmp(list->items[j].name, loader.field->name))
				return yaml_error(
					node, err,
					"it defines the field '%s', which line %u also defines",
					loader.field->name, list->items[j].line);
		}
	}
	for (size_t i = 0; i < list->count; i++)
		all.items[all.count++] = list->items[i];
	*list = all;
	return true;
}
