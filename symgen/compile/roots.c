#include "symgen/compile/roots.h"

#include "symgen/dwarf/type.h"

void roots_release(struct roots *roots)
{
	free(roots->uses);
}

static bool scalar_at(const struct place *place, struct scalar_type *scalar, struct error *err)
{
	Dwarf_Die type = place->type;

	if (place->is_address) {
		*scalar = (struct scalar_type){ .kind = SCALAR_ADDRESS, .bits = 64 };
		return !place->field_bits || error_set(err, "a bit field has no address");
	}
	if (!type_scalar(&type, scalar)) {
		error_set(err, "%s is not a scalar, a string or a known container",
			  type_text(&type).text);
		return error_remedy(err, "Name one of its members, take it whole with 'as: bytes', "
					 "or describe it under 'types'.");
	}
	if (!place->field_bits)
		return true;
	if (place->field_bits + place->field_shift > 64)
		return error_set(err, "the bit field spreads over more than 8 bytes");
	*scalar = (struct scalar_type){
		.kind = scalar->kind == SCALAR_SIGNED ? SCALAR_SIGNED : SCALAR_UNSIGNED,
		.bits = place->field_bits,
		.shift = place->field_shift,
	};
	return true;
}

static struct root root_of(struct roots *roots, const struct place *place, struct scalar_type type)
{
	struct root root = { .part = { .parameter = place->parameter } };

	if (place->is_address && !place->loads) {
		root.name = arena_printf(roots->arena, "&%s", place->parameter);
		return root;
	}
	root.part.offset_bytes = place->offsets[0];
	root.part.size_bytes = place->loads ? 8 : (type.shift + type.bits + 7) / 8;
	if (place->is_scalar_parameter && strcmp(place->parameter, REF_ITEM) != 0)
		root.name = arena_strdup(roots->arena, place->parameter);
	else
		root.name = arena_printf(roots->arena, "%s@%lld", place->parameter,
					 (long long)place->offsets[0]);
	return root;
}

static bool explain_absence(const struct root *root, struct instance *instance, struct error *err)
{
	const char *holder = dwarf_diename(&instance->outer) ?: "?";

	error_set(err, "the debug data does not locate %s at 0x%llx, %s %s", root->name,
		  (unsigned long long)instance->vaddr,
		  instance->symbol ? "the entry of" : "where it is inlined in",
		  instance->symbol ? instance->symbol->name : holder);
	return error_remedy(err,
			    "Reach the value another way, or give the field 'optional: true'.");
}

static bool check_located(const struct roots *roots, const struct root *root, bool is_required,
			  struct error *err)
{
	const struct instance_list *instances = &roots->function->instances;
	struct instance *lacking = NULL;
	struct argument argument;
	size_t located = 0;

	for (size_t i = 0; i < instances->count; i++) {
		if (location_find(roots->module, &instances->items[i], &root->part, &argument))
			located++;
		else if (!lacking)
			lacking = &instances->items[i];
	}
	return !lacking || (located && !is_required) || explain_absence(root, lacking, err);
}

bool roots_refer(struct roots *roots, const struct place *place, bool is_required, struct ref *ref,
		 struct error *err)
{
	/* The first offset is within the parameter, and so part of the root, unless that is its
	 * address. */
	size_t first = place->loads || !place->is_address;
	struct root root;

	*ref = (struct ref){ .base = REF_ITEM };
	if (!scalar_at(place, &ref->type, err))
		return false;
	for (size_t i = first; i <= place->loads; i++)
		ref->offsets[ref->offset_count++] = (int32_t)place->offsets[i];
	if (!place->parameter)
		return true;
	root = root_of(roots, place, ref->type);
	if (!check_located(roots, &root, is_required, err))
		return false;
	*APPEND(roots->uses, roots->use_count) = root;
	ref->base = root.name;
	return true;
}

/* Members of a union, and bit fields, can share a root but not a size. The largest serves all. */
static bool stands_for_its_name(const struct roots *roots, size_t use)
{
	const struct root *root = &roots->uses[use];

	for (size_t i = 0; i < roots->use_count; i++) {
		const struct root *other = &roots->uses[i];

		if (!strcmp(other->name, root->name) &&
		    (other->part.size_bytes > root->part.size_bytes ||
		     (other->part.size_bytes == root->part.size_bytes && i < use)))
			return false;
	}
	return true;
}

void roots_locate(const struct roots *roots, struct instance *instance, struct site *site)
{
	site->arguments = arena_alloc(roots->arena, roots->use_count, sizeof(*site->arguments));
	for (size_t i = 0; i < roots->use_count; i++) {
		struct argument argument = { .name = roots->uses[i].name };

		if (stands_for_its_name(roots, i) &&
		    location_find(roots->module, instance, &roots->uses[i].part, &argument))
			site->arguments[site->argument_count++] = argument;
	}
}
