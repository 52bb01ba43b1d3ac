#include "symgen/dwarf/die.h"

#include <stdlib.h>
#include <string.h>

#include "schema/base/memory.h"

bool die_list_contains(const struct die_list *list, const Dwarf_Die *die)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i].addr == die->addr)
			return true;
	}
	return false;
}

void die_list_add(struct die_list *list, const Dwarf_Die *die)
{
	if (!die_list_contains(list, die))
		*APPEND(list->items, list->count) = *die;
}

void die_list_parameters(Dwarf_Die *function, struct die_list *list)
{
	DIE_FOR_EACH_CHILD(child, function) {
		if (dwarf_tag(child) == DW_TAG_formal_parameter)
			die_list_add(list, child);
		if (dwarf_tag(child) != DW_TAG_GNU_formal_parameter_pack)
			continue;
		DIE_FOR_EACH_CHILD(packed, child)
			die_list_add(list, packed);
	}
}

void die_list_release(struct die_list *list)
{
	free(list->items);
	*list = (struct die_list){ 0 };
}

bool die_is_named(Dwarf_Die *die, const char *name)
{
	const char *own = dwarf_diename(die);

	return own && !strcmp(own, name);
}

const char *die_linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &found)) ?: "";
}

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) == 0 && flag;
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) != 0)
		return otherwise;
	return number;
}

bool die_constant(Dwarf_Die *die, int64_t *value)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_const_value, &found), &number) != 0)
		return false;
	*value = (int64_t)number;
	return true;
}

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;
	Dwarf_Die result;

	if (!dwarf_formref_die(dwarf_attr(die, attribute, &found), &result))
		return false;
	*target = result;
	return true;
}

Dwarf_Die die_origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die;

	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++) {
		if (!die_follow(&origin, DW_AT_abstract_origin, &origin))
			break;
	}
	return origin;
}

Dwarf_Die die_unit(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL) ? unit : *die;
}

static const char *producer(Dwarf_Die *die)
{
	Dwarf_Die unit = die_unit(die);
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &found)) ?: "";
}

bool die_is_from_gcc(Dwarf_Die *die)
{
	return !strncmp(producer(die), "GNU ", strlen("GNU "));
}

bool die_is_from_clang(Dwarf_Die *die)
{
	return strstr(producer(die), "clang");
}

/* The units that hold the code of a link-time compilation say "GNU GIMPLE". */
bool die_is_from_gcc_without_lto(Dwarf_Die *die)
{
	return !strncmp(producer(die), "GNU C", strlen("GNU C"));
}
