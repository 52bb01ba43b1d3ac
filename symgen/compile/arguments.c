#include "symgen/compile/arguments.h"

#include "schema/cli/nearest.h"
#include "symgen/dwarf/types/type.h"
#include "symgen/elf/code/machine_code.h"

bool arguments_find(struct probe_arguments *arguments, struct arena *arena, struct module *module,
		    struct type_finder *types, const char *name, struct error *err)
{
	Dwarf_Die origin;

	*arguments = (struct probe_arguments){ .arena = arena, .module = module };
	if (usdt_is_name(name))
		return usdt_probe_find(module, name, &arguments->usdt, err);
	if (!function_find(module, name, &arguments->function, err))
		return false;
	origin = die_origin(&arguments->function.instances.items[0].die);
	type_finder_prefer(types, &origin);
	return true;
}

void arguments_release(struct probe_arguments *arguments)
{
	function_release(&arguments->function);
	usdt_probe_release(&arguments->usdt);
	free(arguments->uses);
}

bool arguments_lvalue(const struct probe_arguments *arguments, const char *name,
		      struct lvalue *lvalue, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer names = { 0 };
	RELEASED_BY(nearest_release) struct nearest nearest = { .wrong = name };
	const struct die_list *parameters = &arguments->function.parameters;

	if (arguments->usdt.site_count) {
		*lvalue = (struct lvalue){ .parameter = name, .is_scalar_parameter = true };
		return usdt_probe_type(&arguments->usdt, name, &lvalue->untyped, err);
	}
	for (size_t i = 0; i < parameters->count; i++) {
		*lvalue = lvalue_of_parameter(&parameters->items[i]);
		if (!lvalue->parameter)
			continue;
		if (!strcmp(lvalue->parameter, name))
			return true;
		buffer_printf(&names, "%s%s", names.length ? ", " : "", lvalue->parameter);
		nearest_offer(&nearest, lvalue->parameter);
	}
	error_set(err, "the function has no parameter '%s'; it has %s", name,
		  names.length ? buffer_string(&names) : "none");
	return nearest_suggest(&nearest, err);
}

static bool scalar_at(const struct lvalue *lvalue, struct scalar_type *scalar, struct error *err)
{
	Dwarf_Die type = lvalue->type;

	if (lvalue->is_address) {
		*scalar = (struct scalar_type){ .kind = SCALAR_ADDRESS, .bits = 64 };
		return !lvalue->field_bits || error_set(err, "a bit field has no address");
	}
	*scalar = lvalue->untyped;
	if (!scalar->kind && !type_scalar(&type, scalar)) {
		error_set(err, "%s is not a scalar, a string or a known container",
			  type_text(&type).text);
		return error_remedy(err, "Name one of its members, take it whole with 'as: bytes', "
					 "or describe it under 'types'.");
	}
	if (!lvalue->field_bits)
		return true;
	if (lvalue->field_bits + lvalue->field_shift > 64)
		return error_set(err, "the bit field spreads over more than 8 bytes");
	*scalar = (struct scalar_type){
		.kind = scalar->kind == SCALAR_SIGNED ? SCALAR_SIGNED : SCALAR_UNSIGNED,
		.bits = lvalue->field_bits,
		.shift = lvalue->field_shift,
	};
	return true;
}

static struct argument_use use_of(struct probe_arguments *arguments, const struct lvalue *lvalue,
				  struct scalar_type type)
{
	struct argument_use use = { .slice = { .parameter = lvalue->parameter } };

	if (lvalue->is_address && !lvalue->loads) {
		use.name = arena_printf(arguments->arena, "&%s", lvalue->parameter);
		return use;
	}
	use.is_float = !lvalue->loads && type.kind == SCALAR_FLOAT;
	use.slice.offset_bytes = lvalue->offsets[0];
	use.slice.size_bytes = lvalue->loads ? 8 : (type.shift + type.bits + 7) / 8;
	if (lvalue->is_scalar_parameter && strcmp(lvalue->parameter, REF_ITEM) != 0)
		use.name = arena_strdup(arguments->arena, lvalue->parameter);
	else
		use.name = arena_printf(arguments->arena, "%s@%lld", lvalue->parameter,
					(long long)lvalue->offsets[0]);
	return use;
}

static bool explain_absence(const struct argument_use *use, struct instance *instance,
			    struct error *err)
{
	const char *holder = die_name(&instance->outer) ?: "?";

	if (use->is_float)
		return error_set(err,
				 "%s is a floating-point parameter, and a uprobe cannot read the "
				 "vector registers that hold those",
				 use->name);
	return error_set(err, "the debug data does not locate %s at 0x%llx, %s %s", use->name,
			 (unsigned long long)instance->vaddr,
			 instance->symbol ? "the entry of" : "where it is inlined in",
			 instance->symbol ? instance->symbol->name : holder);
}

size_t arguments_site_count(const struct probe_arguments *arguments)
{
	return arguments->usdt.site_count ?: arguments->function.instances.count;
}

static bool locate(const struct probe_arguments *arguments, size_t site,
		   const struct argument_use *use, struct argument *argument, struct error *err)
{
	struct instance *instance;

	*argument = (struct argument){ .name = use->name };
	if (arguments->usdt.site_count)
		return usdt_site_locate(&arguments->usdt.sites[site], use->name, argument, err);
	instance = &arguments->function.instances.items[site];
	return location_find(arguments->module, instance, &use->slice, argument) ||
	       explain_absence(use, instance, err);
}

static bool check_located(const struct probe_arguments *arguments, const struct argument_use *use,
			  bool is_required, struct error *err)
{
	size_t count = arguments_site_count(arguments), located = 0;
	struct argument argument;

	/* Go backwards, so that ERR describes the first site where the argument has no location. */
	for (size_t i = count; i-- > 0;)
		located += locate(arguments, i, use, &argument, err);
	return located == count || (located && !is_required) ||
	       error_remedy(err,
			    "Reach the value another way, or give the field 'optional: true'.");
}

bool arguments_refer(struct probe_arguments *arguments, const struct lvalue *lvalue,
		     bool is_required, struct ref *ref, struct error *err)
{
	/* The argument already includes offsets[0], unless it is the address of the parameter. */
	size_t first = lvalue->is_address && !lvalue->loads ? 0 : 1;
	struct argument_use use;

	*ref = (struct ref){ .base = REF_ITEM };
	if (!scalar_at(lvalue, &ref->type, err))
		return false;
	for (size_t i = first; i <= lvalue->loads; i++)
		ref->offsets[ref->offset_count++] = (int32_t)lvalue->offsets[i];
	if (!lvalue->parameter)
		return true;
	use = use_of(arguments, lvalue, ref->type);
	if (!check_located(arguments, &use, is_required, err))
		return false;
	use.is_required = is_required;
	*APPEND(arguments->uses, arguments->use_count) = use;
	ref->base = use.name;
	return true;
}

bool arguments_is_required(const struct probe_arguments *arguments, const char *name)
{
	for (size_t i = 0; i < arguments->use_count; i++) {
		if (arguments->uses[i].is_required && !strcmp(arguments->uses[i].name, name))
			return true;
	}
	return false;
}

/* Union members and bit fields can use one argument at different sizes. The widest covers all. */
static bool is_widest_use(const struct probe_arguments *arguments, size_t index)
{
	const struct argument_use *use = &arguments->uses[index];

	for (size_t i = 0; i < arguments->use_count; i++) {
		const struct argument_use *other = &arguments->uses[i];

		if (!strcmp(other->name, use->name) &&
		    (other->slice.size_bytes > use->slice.size_bytes ||
		     (other->slice.size_bytes == use->slice.size_bytes && i < index)))
			return false;
	}
	return true;
}

bool arguments_fill_site(const struct probe_arguments *arguments, size_t index, struct site *site,
			 struct error *err)
{
	const struct binary *binary = arguments->module->binary;
	struct argument argument;
	struct error ignored;
	GElf_Phdr segment;
	uint64_t vaddr;

	if (arguments->usdt.site_count) {
		vaddr = arguments->usdt.sites[index].vaddr;
		site->semaphore_offset = arguments->usdt.sites[index].semaphore_offset;
	} else {
		vaddr = machine_code_probe_vaddr(binary,
						 arguments->function.instances.items[index].vaddr);
	}
	site->byte_count = elf_file_read_vaddr(binary->file, vaddr, site->bytes, SITE_BYTES);
	if (!site->byte_count || !binary_is_code(binary, vaddr) ||
	    !elf_file_segment(binary->file, vaddr, &segment))
		return error_set(err,
				 "the debug data puts it at 0x%llx, where the file has no code",
				 (unsigned long long)vaddr);
	site->file_offset = vaddr - segment.p_vaddr + segment.p_offset;
	site->arguments =
		arena_alloc(arguments->arena, arguments->use_count, sizeof(*site->arguments));
	for (size_t i = 0; i < arguments->use_count; i++) {
		if (is_widest_use(arguments, i) &&
		    locate(arguments, index, &arguments->uses[i], &argument, &ignored))
			site->arguments[site->argument_count++] = argument;
	}
	return true;
}
