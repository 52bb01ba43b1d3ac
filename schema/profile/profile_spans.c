#include "schema/profile/profile_spans.h"

#include "schema/profile/profile_primitives.h"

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
	bool keeps_lone_ends = true;

	if (!yaml_check_keys(node, "name start end", "cancel key lone_ends", err) ||
	    !dotted_name_load(arena, yaml_get(node, "name"), &span->name, err) ||
	    !load_names(arena, yaml_get(node, "start"), NAME_DOTTED, &span->starts, err) ||
	    !load_names(arena, yaml_get(node, "end"), NAME_DOTTED, &span->ends, err) ||
	    !load_names(arena, yaml_get(node, "cancel"), NAME_DOTTED, &span->cancels, err) ||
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

/* Checks that the field NAME can be compared between two probes. WHY is for messages. */
static bool check_shared(const char *name, const struct probe *a, const struct probe *b,
			 const char *why, struct error *err)
{
	const struct probe *const probes[] = { a, b };
	size_t texts = 0;

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		const struct field *field = field_list_find(&probes[i]->fields, name);

		if (!field)
			return error_set(err, "probe %s has no field '%s', which is %s",
					 probes[i]->name, name, why);
		if (field->kind != FIELD_SCALAR && !is_text(field))
			return error_set(err,
					 "field '%s' of probe %s is %s, so it must be a number, a "
					 "pointer or text",
					 name, probes[i]->name, why);
		texts += is_text(field);
	}
	return texts != 1 ||
	       error_set(err, "field '%s' is text in only one of the probes %s and %s", name,
			 a->name, b->name);
}

/* MODEL is the span's first probe. */
static bool check_probe(const struct profile *profile, const char *name, const struct probe *model,
			struct error *err)
{
	const struct probe *probe = profile_find_probe(profile, name);

	if (!probe)
		return error_set(err, "there is no probe '%s'", name);
	if (strcmp(probe->source, USER_SOURCE) != 0)
		return error_set(err, "probe %s has the source '%s', not '%s'", name, probe->source,
				 USER_SOURCE);
	return !strcmp(probe->group, model->group) ||
	       error_set(err, "the probes %s and %s must be in one group", model->name, name);
}

static bool check_keyed(const struct profile *profile, const struct probe_span *span,
			const struct name_list *names, struct error *err)
{
	const struct probe *model = profile_find_probe(profile, span->starts.items[0]);

	for (size_t i = 0; i < names->count; i++) {
		if (!check_probe(profile, names->items[i], model, err))
			return false;
		for (size_t j = 0; j < span->key.count; j++) {
			if (!check_shared(span->key.items[j], model,
					  profile_find_probe(profile, names->items[i]),
					  "in the key", err))
				return false;
		}
	}
	return true;
}

static bool check_cancel(const struct profile *profile, const struct probe_span *span,
			 const char *name, struct error *err)
{
	const struct probe *cancel = profile_find_probe(profile, name);

	for (size_t i = 0; i < span->starts.count; i++) {
		const struct probe *start = profile_find_probe(profile, span->starts.items[i]);

		if (!check_probe(profile, name, start, err))
			return false;
		for (size_t j = 0; j < cancel->fields.count; j++) {
			if (!check_shared(cancel->fields.items[j].name, start, cancel,
					  "used to cancel", err))
				return false;
		}
	}
	return true;
}

bool span_check(const struct profile *profile, const struct probe_span *span, struct error *err)
{
	if (profile_find_probe(profile, span->name))
		return error_set(err, "a probe is called '%s' too", span->name);
	if (profile_find_span(profile, span->name))
		return error_set(err, "another span is called '%s' too", span->name);
	if (!check_keyed(profile, span, &span->starts, err) ||
	    !check_keyed(profile, span, &span->ends, err))
		return false;
	for (size_t i = 0; i < span->cancels.count; i++) {
		if (!check_cancel(profile, span, span->cancels.items[i], err))
			return false;
	}
	return true;
}
