#include "symgen/dwarf/types/layout.h"

#include "symgen/dwarf/name.h"
#include "symgen/dwarf/types/type.h"

/* Bounds the time that a damaged class, which is its own base, can take. */
#define MAX_VISITS 2000

/* A class's own members hide those of its bases. */
static const int lookup_order[] = { DW_TAG_member, DW_TAG_inheritance };

/* A search for the member `name`, or else for the base `base`. */
struct member_search {
	struct type_finder *types;
	const char *name;
	Dwarf_Die *base;
	bool defines_bases; /* looks for the definitions of bases that are only declared */
	int visits;

	size_t count;
	struct layout_member found;
	bool is_uncertain; /* the result cannot be trusted; `err` says why */
	struct error *err;
};

static bool holds_data(Dwarf_Die *child)
{
	/* Before DWARF 5, a static member is a member that is only declared. */
	return dwarf_tag(child) == DW_TAG_inheritance ||
	       (dwarf_tag(child) == DW_TAG_member && !dwarf_hasattr(child, DW_AT_declaration));
}

/* False if the offset is no constant, as with a virtual base. */
static bool read_member(Dwarf_Die *child, struct layout_member *member)
{
	uint64_t offset_bytes = 0;

	if (dwarf_hasattr(child, DW_AT_data_member_location))
		offset_bytes = die_number(child, DW_AT_data_member_location, UINT64_MAX);
	*member = (struct layout_member){
		.type = type_of(child),
		.offset_bits = die_number(child, DW_AT_data_bit_offset, offset_bytes * 8),
		.field_bits = die_number(child, DW_AT_bit_size, 0),
	};
	/* The older form counts from the most significant bit of a storage unit. */
	if (dwarf_hasattr(child, DW_AT_bit_offset))
		member->offset_bits += die_number(child, DW_AT_byte_size, 0) * 8 -
				       die_number(child, DW_AT_bit_offset, 0) - member->field_bits;
	return offset_bytes != UINT64_MAX && !die_number(child, DW_AT_virtuality, 0);
}

static bool is_wanted(struct member_search *search, Dwarf_Die *child, struct layout_member *member)
{
	if (search->name)
		return dwarf_tag(child) == DW_TAG_member && die_is_named(child, search->name);
	return dwarf_tag(child) == DW_TAG_inheritance && type_is_same(&member->type, search->base);
}

static void search_record(struct member_search *search, Dwarf_Die *record, uint64_t offset_bits);

static void search_child(struct member_search *search, Dwarf_Die *child, uint64_t offset_bits)
{
	size_t before = search->count;
	struct layout_member member;
	bool is_fixed = read_member(child, &member);

	member.offset_bits += offset_bits;
	if (is_wanted(search, child, &member)) {
		search->found = member;
		search->count++;
	} else if (!die_name(child) && type_is_record(&member.type)) {
		if (type_is_only_declared(&member.type) && !search->defines_bases)
			return;
		if (type_finder_define(search->types, &member.type, search->err))
			search_record(search, &member.type, member.offset_bits);
		else
			search->is_uncertain = true;
	}
	if (!is_fixed && search->count > before) {
		search->count = before;
		search->is_uncertain = true;
		error_set(search->err,
			  "%s is a virtual base, whose place is known only at run time",
			  type_text(&member.type).text);
	}
}

static void search_record(struct member_search *search, Dwarf_Die *record, uint64_t offset_bits)
{
	size_t before = search->count;

	if (++search->visits > MAX_VISITS) {
		search->is_uncertain = true;
		error_set(search->err, "its bases and members are over the limit of %d classes",
			  MAX_VISITS);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(lookup_order) && search->count == before; i++) {
		DIE_FOR_EACH_CHILD(child, record) {
			if (dwarf_tag(child) == lookup_order[i] && holds_data(child))
				search_child(search, child, offset_bits);
		}
	}
}

/* Finding a definition can mean opening a library, so the bases at hand are tried first. */
static enum lookup_result run(struct member_search *search, Dwarf_Die *record,
			      struct layout_member *found)
{
	search_record(search, record, 0);
	if (!search->count && !search->is_uncertain) {
		search->defines_bases = true;
		search_record(search, record, 0);
	}
	if (search->count > 1) {
		error_set(search->err, "%s inherits '%s' more than once", type_text(record).text,
			  search->name ?: type_text(search->base).text);
		error_remedy(search->err, "Name the base in the path, as in this.(Base).member.");
		return LOOKUP_FAILED;
	}
	*found = search->found;
	if (search->count)
		return LOOKUP_FOUND;
	return search->is_uncertain ? LOOKUP_FAILED : LOOKUP_ABSENT;
}

enum lookup_result layout_find_member(struct type_finder *types, Dwarf_Die *record,
				      const char *name, struct layout_member *member,
				      struct error *err)
{
	struct member_search search = { .types = types, .name = name, .err = err };
	enum lookup_result result = run(&search, record, member);

	if (result == LOOKUP_ABSENT)
		error_set(err, "%s has no member '%s'", type_text(record).text, name);
	else if (!search.count)
		error_wrap(err, "cannot find '%s' in %s", name, type_text(record).text);
	return result;
}

enum lookup_result layout_find_base(struct type_finder *types, Dwarf_Die *record, Dwarf_Die *base,
				    struct layout_member *found, struct error *err)
{
	struct member_search search = { .types = types, .base = base, .err = err };

	return run(&search, record, found);
}

static void list_members(struct type_finder *types, Dwarf_Die *record, struct die_list *members,
			 int *visits)
{
	struct error ignored;

	if (++*visits > MAX_VISITS)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(lookup_order); i++) {
		DIE_FOR_EACH_CHILD(child, record) {
			const char *name = die_name(child);
			Dwarf_Die type;

			if (dwarf_tag(child) != lookup_order[i] || !holds_data(child) ||
			    die_flag(child, DW_AT_artificial))
				continue;
			type = type_of(child);
			if (name && !die_list_find_named(members, name))
				die_list_add(members, child);
			else if (!name && type_is_record(&type) &&
				 type_finder_define(types, &type, &ignored))
				list_members(types, &type, members, visits);
		}
	}
}

void layout_list_members(struct type_finder *types, Dwarf_Die *record, struct die_list *members)
{
	int visits = 0;

	list_members(types, record, members, &visits);
}

/* A class that is only declared counts as holding data. */
static bool is_empty(Dwarf_Die *type, int *visits)
{
	if (!type_is_record(type) || type_is_only_declared(type) || ++*visits > MAX_VISITS)
		return false;
	DIE_FOR_EACH_CHILD(child, type) {
		Dwarf_Die inner = type_of(child);

		if (holds_data(child) && !is_empty(&inner, visits))
			return false;
	}
	return true;
}

bool layout_only_member(Dwarf_Die *record, struct layout_member *only)
{
	size_t count = 0;
	int visits = 0;

	DIE_FOR_EACH_CHILD(child, record) {
		struct layout_member member;

		if (!holds_data(child))
			continue;
		/* An artificial member is the pointer to the virtual table. */
		if (!read_member(child, &member) || die_flag(child, DW_AT_artificial))
			return false;
		if (!is_empty(&member.type, &visits)) {
			*only = member;
			count++;
		}
	}
	return count == 1;
}

/* Whether FUNCTION is a non-default destructor, copy or move constructor, or assignment. */
static bool is_special(Dwarf_Die *record, Dwarf_Die *function)
{
	RELEASED_BY(die_list_release) struct die_list parameters = { 0 };
	const char *name = die_name(function) ?: "";
	Dwarf_Die source;

	if (die_number(function, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class &&
	    !die_flag(function, DW_AT_deleted))
		return false;
	die_list_parameters(function, &parameters);
	if (name[0] == '~' || parameters.count < 2)
		return name[0] == '~';
	source = type_of(&parameters.items[1]);
	if (!type_is_reference(&source) ||
	    (type_of(function).addr && strcmp(name, "operator=") != 0))
		return false;
	source = type_of(&source);
	return type_is_same(&source, record);
}

static bool is_plain(Dwarf_Die *type, uint64_t offset_bits, int *visits)
{
	struct scalar_type scalar;
	bool has_data = false;
	struct layout_member member;

	if (!type->addr || ++*visits > MAX_VISITS || die_number(type, DW_AT_alignment, 0) > 8)
		return false;
	if (type_scalar(type, &scalar))
		return scalar.kind != SCALAR_FLOAT && offset_bits % scalar.bits == 0;
	if (type_tag(type) == DW_TAG_array_type) {
		member.type = type_of(type);
		return !die_flag(type, DW_AT_GNU_vector) &&
		       is_plain(&member.type, offset_bits, visits);
	}
	DIE_FOR_EACH_CHILD(child, type) {
		if (dwarf_tag(child) == DW_TAG_subprogram && is_special(type, child))
			return false;
		if (!holds_data(child))
			continue;
		has_data = true;
		if (!read_member(child, &member) || die_flag(child, DW_AT_artificial) ||
		    die_number(child, DW_AT_alignment, 0) > 8 ||
		    !is_plain(&member.type,
			      member.field_bits ? 0 : offset_bits + member.offset_bits, visits))
			return false;
	}
	return has_data;
}

bool layout_is_plain(Dwarf_Die *record)
{
	int visits = 0;

	return is_plain(record, 0, &visits);
}

static uint64_t alignment_bound(Dwarf_Die *type, int *visits)
{
	uint64_t bound, size_bytes;
	Dwarf_Die inner;

	if (!type->addr || ++*visits > MAX_VISITS)
		return 1;
	bound = die_number(type, DW_AT_alignment, 1);
	if (type_tag(type) == DW_TAG_array_type && !die_flag(type, DW_AT_GNU_vector)) {
		inner = type_of(type);
		return max_u64(bound, alignment_bound(&inner, visits));
	}
	if (!type_is_record(type))
		return max_u64(bound, type_size(type, &size_bytes) ? size_bytes : sizeof(uint64_t));
	DIE_FOR_EACH_CHILD(child, type) {
		if (!holds_data(child))
			continue;
		inner = type_of(child);
		bound = max_u64(bound, die_number(child, DW_AT_alignment, 1));
		bound = max_u64(bound, alignment_bound(&inner, visits));
	}
	return bound;
}

uint64_t layout_alignment_bound(Dwarf_Die *type)
{
	int visits = 0;

	return max_u64(alignment_bound(type, &visits), 1);
}
