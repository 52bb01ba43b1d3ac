#include "symgen/dwarf/types/type.h"

#include <stdio.h>

#include "schema/base/scoped.h"

/* Far beyond real declarations, and low enough that a damaged one that loops ends soon. */
#define MAX_WRITTEN_DEPTH 32
#define MAX_WRITTEN_BYTES (64 << 10)

int type_tag(Dwarf_Die *type)
{
	return type->addr ? dwarf_tag(type) : 0;
}

Dwarf_Die type_as_declared(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	if (!die_follow_attribute(die, die_attribute(die, DW_AT_type, &attribute), &type))
		return (Dwarf_Die){ 0 };
	/* With -fdebug-types-section, a unit has only a stub of each class. */
	die_follow(&type, DW_AT_signature, &type);
	return type;
}

Dwarf_Die type_bare(Dwarf_Die *type)
{
	Dwarf_Die bare = *type;

	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++) {
		switch (type_tag(&bare)) {
		case DW_TAG_typedef:
		case DW_TAG_const_type:
		case DW_TAG_volatile_type:
		case DW_TAG_restrict_type:
		case DW_TAG_atomic_type:
			bare = type_as_declared(&bare);
			break;
		default:
			return bare;
		}
	}
	return bare;
}

Dwarf_Die type_of(Dwarf_Die *die)
{
	Dwarf_Die type = type_as_declared(die);

	return type_bare(&type);
}

bool type_named_in(Dwarf_Die *record, const char *name, Dwarf_Die *type)
{
	if (!type_is_record(record))
		return false;
	DIE_FOR_EACH_CHILD(child, record) {
		int tag = dwarf_tag(child);

		if ((tag == DW_TAG_template_type_parameter || tag == DW_TAG_typedef) &&
		    die_is_named(child, name)) {
			*type = type_of(child);
			return true;
		}
	}
	return false;
}

bool type_is_record(Dwarf_Die *type)
{
	int tag = type_tag(type);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool type_is_reference(Dwarf_Die *type)
{
	int tag = type_tag(type);

	return tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
}

bool type_is_char(Dwarf_Die *type)
{
	return type_tag(type) == DW_TAG_base_type && die_is_named(type, "char");
}

bool type_is_only_declared(Dwarf_Die *type)
{
	return type->addr && dwarf_hasattr(type, DW_AT_declaration);
}

bool type_is_same(Dwarf_Die *a, Dwarf_Die *b)
{
	RELEASED_BY(buffer_release) struct buffer first = { 0 }, second = { 0 };

	if (!a->addr || !b->addr || !die_name(a) || !die_is_named(b, die_name(a)))
		return a->addr == b->addr;
	name_of_die(NULL, a, &first);
	name_of_die(NULL, b, &second);
	return !strcmp(buffer_string(&first), buffer_string(&second));
}

static enum scalar_kind kind_of_encoding(uint64_t encoding)
{
	switch (encoding) {
	case DW_ATE_boolean:
		return SCALAR_BOOL;
	case DW_ATE_float:
		return SCALAR_FLOAT;
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return SCALAR_SIGNED;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		return SCALAR_UNSIGNED;
	default:
		return SCALAR_NONE;
	}
}

bool type_scalar(Dwarf_Die *type, struct scalar_type *scalar)
{
	Dwarf_Die number = type_tag(type) == DW_TAG_enumeration_type ? type_of(type) : *type;
	uint64_t size_bytes;

	if (type_tag(type) == DW_TAG_pointer_type || type_is_reference(type)) {
		*scalar = (struct scalar_type){ .kind = SCALAR_POINTER, .bits = 64 };
		return true;
	}
	if (type_tag(&number) != DW_TAG_base_type || !type_size(&number, &size_bytes) ||
	    size_bytes > 8)
		return false;
	*scalar = (struct scalar_type){
		.kind = kind_of_encoding(die_number(&number, DW_AT_encoding, 0)),
		.bits = size_bytes * 8,
	};
	return scalar->kind != SCALAR_NONE && size_bytes;
}

bool type_size(Dwarf_Die *type, uint64_t *size_bytes)
{
	return type->addr && dwarf_aggregate_size(type, size_bytes) == 0;
}

bool type_array_length(Dwarf_Die *array, unsigned dimension, uint64_t *length)
{
	DIE_FOR_EACH_CHILD(child, array) {
		if (dwarf_tag(child) != DW_TAG_subrange_type || dimension--)
			continue;
		*length = die_number(child, DW_AT_count,
				     die_number(child, DW_AT_upper_bound, UINT64_MAX) + 1);
		return true;
	}
	*length = 0;
	return false;
}

/* The suffix that a derived type adds to its underlying type, or NULL for a named type. */
static const char *suffix_of(int tag, enum type_spelling spelling)
{
	static const struct {
		int tag;
		const char *suffix;
	} suffixes[] = {
		{ DW_TAG_pointer_type, "*" },
		{ DW_TAG_reference_type, "&" },
		{ DW_TAG_rvalue_reference_type, "&&" },
		{ DW_TAG_const_type, " const" },
		{ DW_TAG_volatile_type, " volatile" },
		{ DW_TAG_restrict_type, "" },
		{ DW_TAG_atomic_type, "" },
		{ DW_TAG_array_type, "[]" },
		{ DW_TAG_subroutine_type, "" },
		{ DW_TAG_ptr_to_member_type, "::*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		if (suffixes[i].tag == tag)
			return suffixes[i].suffix;
	}
	return tag == DW_TAG_typedef && spelling == TYPE_WITHOUT_TYPEDEFS ? "" : NULL;
}

struct type_style {
	enum type_spelling spelling;
	struct scope_index *index; /* or NULL */
};

static void write_parameters(Dwarf_Die *function, struct type_style style, int depth,
			     struct buffer *out);

static void write_type(Dwarf_Die *type, struct type_style style, int depth, struct buffer *out)
{
	int tag = type_tag(type);
	const char *suffix = suffix_of(tag, style.spelling);

	if (!tag || depth > MAX_WRITTEN_DEPTH || out->length > MAX_WRITTEN_BYTES) {
		buffer_append_string(out, tag ? "..." : "void");
	} else if (tag == DW_TAG_base_type) {
		buffer_append_string(out, die_name(type) ?: "");
	} else if (!suffix) {
		name_of_die(style.index, type, out);
	} else {
		Dwarf_Die inner = type_as_declared(type);

		write_type(&inner, style, depth + 1, out);
		buffer_append_string(out, suffix);
		if (tag == DW_TAG_subroutine_type)
			write_parameters(type, style, depth + 1, out);
	}
}

static bool points_to_const(Dwarf_Die *parameter)
{
	Dwarf_Die pointer = type_of(parameter);
	Dwarf_Die target = pointer.addr ? type_as_declared(&pointer) : pointer;

	return type_tag(&target) == DW_TAG_const_type;
}

static void write_parameters(Dwarf_Die *function, struct type_style style, int depth,
			     struct buffer *out)
{
	RELEASED_BY(die_list_release) struct die_list parameters = { 0 };
	const char *separator = "";
	bool is_const = false;

	die_list_parameters(function, &parameters);
	buffer_append_char(out, '(');
	for (size_t i = 0; i < parameters.count; i++) {
		Dwarf_Die *parameter = &parameters.items[i];
		Dwarf_Die type = type_as_declared(parameter);

		if (die_flag(parameter, DW_AT_artificial)) {
			is_const |= i == 0 && points_to_const(parameter);
			continue;
		}
		/* A parameter's own const is no part of the function's type. */
		if (type_tag(&type) == DW_TAG_const_type)
			type = type_as_declared(&type);
		buffer_append_string(out, separator);
		write_type(&type, style, depth, out);
		separator = ", ";
	}
	buffer_append_string(out, is_const ? ") const" : ")");
}

void type_write_parameters(struct scope_index *index, Dwarf_Die *function,
			   enum type_spelling spelling, struct buffer *out)
{
	write_parameters(function, (struct type_style){ spelling, index }, 0, out);
}

struct type_text type_text(Dwarf_Die *type)
{
	RELEASED_BY(buffer_release) struct buffer whole = { 0 };
	struct type_text result;

	write_type(type, (struct type_style){ TYPE_AS_DECLARED, NULL }, 0, &whole);
	if (whole.length >= sizeof(result.text)) {
		whole.length = sizeof(result.text) - sizeof("...");
		buffer_append_string(&whole, "...");
	}
	snprintf(result.text, sizeof(result.text), "%s", buffer_string(&whole));
	return result;
}
