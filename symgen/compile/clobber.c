#include "symgen/compile/clobber.h"

#include <string.h>

/* Tests whether the store in `effects` overlaps memory that is read through `argument`. */
struct overlap_test {
	const char *argument;
	const struct cpu_register *base; /* the argument is `base` + `offset`; or NULL */
	int64_t offset;
	const struct effects *effects;
};

/* Any two registers may alias, so only addresses with the same base can be told apart. */
static bool store_may_touch(const struct overlap_test *test, int64_t offset, int64_t size_bytes)
{
	const struct effects *effects = test->effects;

	offset += test->offset;
	return !test->base || test->base != effects->store_base ||
	       (offset < effects->store_offset + effects->store_bytes &&
		effects->store_offset < offset + size_bytes);
}

static bool reads_memory(const struct ref *ref)
{
	return ref->offset_count > (ref->type.kind == SCALAR_ADDRESS ? 1 : 0);
}

static bool scalar_is_touched(const struct overlap_test *test, const struct ref *ref)
{
	return reads_memory(ref) &&
	       (ref->offset_count > 1 ||
		store_may_touch(test, ref->offsets[0], (ref->type.shift + ref->type.bits + 7) / 8));
}

static bool starts_at_argument(const struct overlap_test *test, const struct ref *ref)
{
	return ref->base && !strcmp(ref->base, test->argument);
}

/* Text that is stored in the object itself has a known address. Other contents may be anywhere. */
static bool contents_are_touched(const struct overlap_test *test, const struct field *field)
{
	const struct ref *data = &field->data;

	if ((field->kind != FIELD_BYTES && field->kind != FIELD_CSTRING) || field->skip.base ||
	    reads_memory(data))
		return true;
	return store_may_touch(test, data->offset_count ? data->offsets[0] : 0, field->max);
}

static bool fields_are_touched(const struct overlap_test *test, const struct field_list *fields)
{
	for (const struct field *field = fields->items; field < fields->items + fields->count;
	     field++) {
		const struct ref *scalars[] = { &field->value, &field->skip, &field->count,
						&field->end };

		for (size_t i = 0; i < ARRAY_SIZE(scalars); i++) {
			if (starts_at_argument(test, scalars[i]) &&
			    scalar_is_touched(test, scalars[i]))
				return true;
		}
		if ((starts_at_argument(test, &field->data) && contents_are_touched(test, field)) ||
		    fields_are_touched(test, &field->fields))
			return true;
	}
	return false;
}

bool argument_is_clobbered(const struct argument *argument, const struct field_list *fields,
			   const struct architecture *architecture, const struct effects *effects)
{
	struct overlap_test test = { .argument = argument->name, .effects = effects };
	const struct ref *location = &argument->location;

	if (argument->is_constant)
		return false;
	test.base = register_by_name(architecture, location->base);
	/* Only read-only literals are located relative to the program counter. */
	if (test.base == register_program_counter(architecture) && !reads_memory(location))
		return false;
	if (effects->changed_registers >> test.base->dwarf_number & 1)
		return true;
	if (!effects->stores)
		return false;
	if (scalar_is_touched(&test, location))
		return true;
	if (reads_memory(location))
		test.base = NULL;
	else if (location->offset_count)
		test.offset = location->offsets[0];
	return fields_are_touched(&test, fields);
}
