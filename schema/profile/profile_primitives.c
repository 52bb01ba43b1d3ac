#include "schema/profile/profile_primitives.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"
#define SYMBOLS "!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~"

static const struct {
	const char *first;
	const char *rest;
	const char *description;
} name_rules[] = {
	[NAME_IDENTIFIER] = { LETTERS, LETTERS DIGITS, "a letter or _, then letters, digits or _" },
	[NAME_DOTTED] = { LETTERS, LETTERS DIGITS ".-",
			  "a letter or _, then letters, digits, _, dots or dashes" },
	[NAME_ARGUMENT] = { LETTERS DIGITS SYMBOLS, LETTERS DIGITS SYMBOLS,
			    "printable ASCII without spaces" },
};

static const struct {
	const char *name;
	uint8_t bits; /* 0 if the name is followed by a bit count, as in "u32" */
} scalar_kinds[] = {
	[SCALAR_NONE] = { "none", 0 },	   [SCALAR_UNSIGNED] = { "u", 0 },
	[SCALAR_SIGNED] = { "s", 0 },	   [SCALAR_BOOL] = { "bool", 8 },
	[SCALAR_FLOAT] = { "f", 0 },	   [SCALAR_POINTER] = { "ptr", 64 },
	[SCALAR_ADDRESS] = { "addr", 64 },
};

bool name_load(struct arena *arena, const struct yaml_node *node, const char *text,
	       enum name_rule rule, const char **name, struct error *err)
{
	if (!strspn(text, name_rules[rule].first) || text[strspn(text, name_rules[rule].rest)])
		return yaml_error(node, err, "'%.80s' is not a valid name: use %s", text,
				  name_rules[rule].description);
	if (strlen(text) > NAME_MAX_BYTES)
		return yaml_error(node, err, "the name is over the limit of %d characters",
				  NAME_MAX_BYTES);
	*name = arena_strdup(arena, text);
	return true;
}

bool dotted_name_load(struct arena *arena, const struct yaml_node *node, const char **name,
		      struct error *err)
{
	const char *text;

	return !node || (yaml_string(node, &text, err) &&
			 name_load(arena, node, text, NAME_DOTTED, name, err));
}

bool size_load(const struct yaml_node *node, uint32_t min, uint32_t max, uint32_t *size,
	       struct error *err)
{
	int64_t number = 0;

	if (!yaml_integer(node, min, max, &number, err))
		return false;
	*size = (uint32_t)number;
	return true;
}

const char *probe_default_source(const char *name)
{
	static const char *const sources[] = { "client", "osd" };
	size_t length = strcspn(name, ".");

	for (size_t i = 0; name[length] && i < ARRAY_SIZE(sources); i++) {
		if (length == strlen(sources[i]) && !strncmp(name, sources[i], length))
			return sources[i];
	}
	return USER_SOURCE;
}

char *probe_default_group(const char *name)
{
	const char *dot = strchr(name, '.');

	return dot ? memory_printf("%.*s", (int)(dot - name), name) : memory_strdup(USER_SOURCE);
}

bool named_numbers_load(struct arena *arena, const struct yaml_node *node,
			struct named_number **items, size_t *count, struct error *err)
{
	if (!node)
		return true;
	if (!yaml_check_kind(node, YAML_MAPPING, err))
		return false;
	*items = arena_alloc(arena, node->count, sizeof(**items));
	YAML_FOR_EACH(entry, node) {
		struct named_number *item = &(*items)[(*count)++];

		if (!name_load(arena, entry, entry->key, NAME_IDENTIFIER, &item->name, err) ||
		    !yaml_integer(entry, INT64_MIN, INT64_MAX, &item->number, err))
			return false;
	}
	return true;
}

/* An invalid type is written in a form that the loader rejects. */
void scalar_type_format(struct scalar_type type, struct buffer *out)
{
	buffer_append_string(out, scalar_kinds[type.kind].name);
	if (type.bits && type.bits != scalar_kinds[type.kind].bits)
		buffer_printf(out, "%u", type.bits);
	if (type.shift)
		buffer_printf(out, "@%u", type.shift);
}

/* One or two digits, without a leading zero. */
static bool take_bit_count(const char **text, uint8_t *count)
{
	size_t length = strspn(*text, DIGITS);

	if (length != 1 && (length != 2 || **text == '0'))
		return false;
	for (*count = 0; length--; ++*text)
		*count = 10 * *count + (**text - '0');
	return true;
}

/* TEXT is what follows the name of TYPE's kind. */
static bool scalar_size_parse(const char *text, struct scalar_type *type)
{
	if (!type->bits && !take_bit_count(&text, &type->bits))
		return false;
	if (type->kind == SCALAR_FLOAT && type->bits != 32 && type->bits != 64)
		return false;
	if (scalar_is_integer(type->kind) && *text == '@') {
		text++;
		if (!take_bit_count(&text, &type->shift))
			return false;
	}
	return !*text && type->bits && type->bits + type->shift <= 64;
}

static bool scalar_type_load(const struct yaml_node *node, struct scalar_type *type,
			     struct error *err)
{
	const char *text;

	if (!yaml_string(node, &text, err))
		return false;
	for (size_t kind = SCALAR_NONE + 1; kind < ARRAY_SIZE(scalar_kinds); kind++) {
		size_t length = strlen(scalar_kinds[kind].name);

		*type = (struct scalar_type){ .kind = kind, .bits = scalar_kinds[kind].bits };
		if (!strncmp(text, scalar_kinds[kind].name, length) &&
		    scalar_size_parse(text + length, type))
			return true;
	}
	yaml_error(node, err, "unknown type '%.80s'", text);
	return error_remedy(err, "The types are u1 to u64, s1 to s64, bit fields within 64 bits "
				 "such as u3@5, bool, f32, f64, ptr and addr.");
}

static bool check_use(const struct yaml_node *node, const struct ref *ref, enum ref_use use,
		      struct error *err)
{
	enum scalar_kind kind = ref->type.kind;

	if (kind == SCALAR_ADDRESS && !ref->offset_count)
		return yaml_error(node, err, "addr needs an offset, even if that is 0");
	if (use == REF_INTEGER && !scalar_is_integer(kind))
		return yaml_error(node, err, "the type must be an integer, not %s", node->text);
	if (use == REF_POINTER && kind != SCALAR_POINTER && kind != SCALAR_ADDRESS &&
	    (kind != SCALAR_UNSIGNED || ref->type.bits != 64))
		return yaml_error(node, err, "the type must be ptr, addr or u64, not %s",
				  node->text);
	return true;
}

bool ref_load(struct arena *arena, const struct yaml_node *node, enum ref_use use, struct ref *ref,
	      struct error *err)
{
	const char *base;

	if (!node)
		return true;
	if (node->kind != YAML_SEQUENCE || node->count < 2)
		return yaml_error(node, err, "expected a reference: [type, base, offset...]");
	if (!scalar_type_load(&node->items[0], &ref->type, err) ||
	    !yaml_string(&node->items[1], &base, err) ||
	    !name_load(arena, &node->items[1], base, NAME_ARGUMENT, &ref->base, err))
		return false;
	ref->offset_count = node->count - 2;
	if (ref->offset_count > REF_MAX_OFFSETS)
		return yaml_error(node, err, "over the limit of %d offsets", REF_MAX_OFFSETS);
	for (size_t i = 0; i < ref->offset_count; i++) {
		int64_t offset;

		if (!yaml_integer(&node->items[i + 2], -REF_MAX_OFFSET, REF_MAX_OFFSET, &offset,
				  err))
			return false;
		ref->offsets[i] = (int32_t)offset;
	}
	return check_use(&node->items[0], ref, use, err);
}
