/* Spans, which a spec and a profile write in the same way. */
#include "schema/profile_text.h"

static bool load_names(struct arena *arena, const struct yaml_node *node, enum name_rule rule,
		       struct name_list *list, struct error *err)
{
	struct yaml_node items = yaml_as_sequence(node);

	if (node && !items.count)
		return yaml_error(node, err, "the list is empty");
	list->items = arena_alloc(arena, items.count, sizeof(*list->items));
	YAML_FOR_EACH(item, &items) {
		const char *text, *name;

		if (!yaml_string(item, &text, err) ||
		    !name_load(arena, item, text, rule, &name, err))
			return false;
		if (name_list_contains(list, name))
			return yaml_error(item, err, "'%s' is in the list twice", name);
		list->items[list->count++] = name;
	}
	return true;
}

bool span_load(struct arena *arena, const struct yaml_node *node, struct probe_span *span,
	       struct error *err)
{
	const struct yaml_node *name = yaml_get(node, "name");
	bool keeps_lone_ends = true;
	const char *text;

	if (!yaml_check_keys(node, "name start end", "key lone_ends", err) ||
	    !yaml_string(name, &text, err) ||
	    !name_load(arena, name, text, NAME_DOTTED, &span->name, err) ||
	    !load_names(arena, yaml_get(node, "start"), NAME_DOTTED, &span->starts, err) ||
	    !load_names(arena, yaml_get(node, "end"), NAME_DOTTED, &span->ends, err) ||
	    !load_names(arena, yaml_get(node, "key"), NAME_IDENTIFIER, &span->key, err) ||
	    !yaml_bool(yaml_get(node, "lone_ends"), &keeps_lone_ends, err))
		return false;
	span->drops_lone_ends = !keeps_lone_ends;
	return span->key.count <= SPAN_MAX_KEYS ||
	       yaml_error(yaml_get(node, "key"), err, "over the limit of %d fields", SPAN_MAX_KEYS);
}

static bool is_text(const struct field *field)
{
	return field->kind == FIELD_BYTES || field->kind == FIELD_CSTRING;
}

/* MODEL is the span's first probe, whose key has passed. */
static bool check_key(const struct probe_span *span, const struct probe *model,
		      const struct probe *probe, struct error *err)
{
	for (size_t i = 0; i < span->key.count; i++) {
		const char *name = span->key.items[i];
		const struct field *field = field_list_find(&probe->fields, name);

		if (!field)
			return error_set(err, "probe %s has no field '%s', which is in the key",
					 probe->name, name);
		if (field->kind != FIELD_SCALAR && !is_text(field))
			return error_set(err,
					 "field '%s' of probe %s is in the key, so it must be a "
					 "number, a pointer or text",
					 name, probe->name);
		if (is_text(field) != is_text(field_list_find(&model->fields, name)))
			return error_set(err,
					 "field '%s' is text in only one of the probes %s and %s",
					 name, model->name, probe->name);
	}
	return true;
}

bool span_check(const struct profile *profile, const struct probe_span *span, struct error *err)
{
	const struct probe *model = profile_find_probe(profile, span->starts.items[0]);

	if (profile_find_probe(profile, span->name))
		return error_set(err, "a probe is called '%s' too", span->name);
	if (profile_find_span(profile, span->name))
		return error_set(err, "another span is called '%s' too", span->name);
	for (size_t i = 0; i < span->starts.count + span->ends.count; i++) {
		const char *name = i < span->starts.count
					   ? span->starts.items[i]
					   : span->ends.items[i - span->starts.count];
		const struct probe *probe = profile_find_probe(profile, name);

		if (!probe)
			return error_set(err, "there is no probe '%s'", name);
		if (strcmp(probe->source, USER_SOURCE) != 0)
			return error_set(err, "probe %s has the source '%s', not '%s'", name,
					 probe->source, USER_SOURCE);
		if (strcmp(probe->group, model->group) != 0)
			return error_set(err, "the probes %s and %s must be in one group",
					 model->name, name);
		if (!check_key(span, model, probe, err))
			return false;
	}
	return true;
}
