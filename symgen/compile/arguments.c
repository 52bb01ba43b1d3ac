#include "symgen/compile/arguments.h"

#include "schema/cli/nearest.h"
#include "symgen/dwarf/types/type.h"
#include "symgen/elf/code/machine_code.h"

bool roots_find(struct roots *roots, struct arena *arena, struct module *module,
		struct type_finder *types, const char *name, struct error *err)
{
	Dwarf_Die origin;

	*roots = (struct roots){ .arena = arena, .module = module };
	if (usdt_is_name(name))
		return usdt_probe_find(module, name, &roots->usdt, err);
	if (!function_find(module, name, &roots->function, err))
		return false;
	origin = die_origin(&roots->function.instances.items[0].die);
	type_finder_prefer(types, &origin);
	return true;
}

void roots_release(struct roots *roots)
{
	function_release(&roots->function);
	usdt_probe_release(&roots->usdt);
	free(roots->uses);
}

bool roots_start(const struct roots *roots, const char *name, struct place *place,
		 struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer names = { 0 };
	RELEASED_BY(nearest_release) struct nearest nearest = { .wrong = name };
	const struct die_list *parameters = &roots->function.parameters;

	if (roots->usdt.site_count) {
		*place = (struct place){ .parameter = name, .is_scalar_parameter = true };
		return usdt_probe_type(&roots->usdt, name, &place->untyped, err);
	}
	for (size_t i = 0; i < parameters->count; i++) {
		*place = place_of_parameter(&parameters->items[i]);
		if (!place->parameter)
			continue;
		if (!strcmp(place->parameter, name))
			return true;
		buffer_printf(&names, "%s%s", names.length ? ", " : "", place->parameter);
		nearest_offer(&nearest, place->parameter);
	}
	error_set(err, "the function has no parameter '%s'; it has %s", name,
		  names.length ? buffer_string(&names) : "none");
	return nearest_suggest(&nearest, err);
}

static bool scalar_at(const struct place *place, struct scalar_type *scalar, struct error *err)
{
	Dwarf_Die type = place->type;

	if (place->is_address) {
		*scalar = (struct scalar_type){ .kind = SCALAR_ADDRESS, .bits = 64 };
		return !place->field_bits || error_set(err, "a bit field has no address");
	}
	*scalar = place->untyped;
	if (!scalar->kind && !type_scalar(&type, scalar)) {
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
	root.is_float = !place->loads && type.kind == SCALAR_FLOAT;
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
	const char *holder = die_name(&instance->outer) ?: "?";

	if (root->is_float)
		return error_set(err,
				 "%s is a floating-point parameter, and a uprobe cannot read the "
				 "vector registers that hold those",
				 root->name);
	return error_set(err, "the debug data does not locate %s at 0x%llx, %s %s", root->name,
			 (unsigned long long)instance->vaddr,
			 instance->symbol ? "the entry of" : "where it is inlined in",
			 instance->symbol ? instance->symbol->name : holder);
}

size_t roots_site_count(const struct roots *roots)
{
	return roots->usdt.site_count ?: roots->function.instances.count;
}

static bool locate(const struct roots *roots, size_t site, const struct root *root,
		   struct argument *argument, struct error *err)
{
	struct instance *instance;

	*argument = (struct argument){ .name = root->name };
	if (roots->usdt.site_count)
		return usdt_site_locate(&roots->usdt.sites[site], root->name, argument, err);
	instance = &roots->function.instances.items[site];
	return location_find(roots->module, instance, &root->part, argument) ||
	       explain_absence(root, instance, err);
}

static bool check_located(const struct roots *roots, const struct root *root, bool is_required,
			  struct error *err)
{
	size_t count = roots_site_count(roots), located = 0;
	struct argument argument;

	/* Backwards, so that ERR is about the first site that lacks it. */
	for (size_t i = count; i-- > 0;)
		located += locate(roots, i, root, &argument, err);
	return located == count || (located && !is_required) ||
	       error_remedy(err,
			    "Reach the value another way, or give the field 'optional: true'.");
}

bool roots_refer(struct roots *roots, const struct place *place, bool is_required, struct ref *ref,
		 struct error *err)
{
	/* The first offset is within the parameter, and so part of the root, unless that is its
	 * address. */
	size_t first = place->is_address && !place->loads ? 0 : 1;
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
	root.is_required = is_required;
	*APPEND(roots->uses, roots->use_count) = root;
	ref->base = root.name;
	return true;
}

bool roots_is_required(const struct roots *roots, const char *name)
{
	for (size_t i = 0; i < roots->use_count; i++) {
		if (roots->uses[i].is_required && !strcmp(roots->uses[i].name, name))
			return true;
	}
	return false;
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

bool roots_site(const struct roots *roots, size_t index, struct site *site, struct error *err)
{
	const struct binary *binary = roots->module->binary;
	struct argument argument;
	struct error ignored;
	uint64_t vaddr;

	if (roots->usdt.site_count) {
		vaddr = roots->usdt.sites[index].vaddr;
		site->semaphore_offset = roots->usdt.sites[index].semaphore_offset;
	} else {
		vaddr = machine_code_probe_vaddr(binary,
						 roots->function.instances.items[index].vaddr);
	}
	site->byte_count = binary_read(binary, vaddr, site->bytes, SITE_BYTES);
	if (!site->byte_count || !binary_is_code(binary, vaddr) ||
	    !binary_file_offset(binary, vaddr, &site->file_offset))
		return error_set(err,
				 "the debug data puts it at 0x%llx, where the file has no code",
				 (unsigned long long)vaddr);
	site->arguments = arena_alloc(roots->arena, roots->use_count, sizeof(*site->arguments));
	for (size_t i = 0; i < roots->use_count; i++) {
		if (stands_for_its_name(roots, i) &&
		    locate(roots, index, &roots->uses[i], &argument, &ignored))
			site->arguments[site->argument_count++] = argument;
	}
	return true;
}
