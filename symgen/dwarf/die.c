#include "symgen/dwarf/die.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "schema/base/memory.h"

struct debug_sections *die_sections(const Dwarf_Die *die)
{
	return debug_sections_of(dwarf_getelf(dwarf_cu_getdwarf(die->cu)));
}

void die_note_damage(Dwarf_Die *die, const char *what)
{
	/* A zeroed DIE stands for void. */
	struct debug_sections *sections = die->cu ? die_sections(die) : NULL;

	if (sections && !sections->damage[0])
		snprintf(sections->damage, sizeof(sections->damage), "%s the entry at 0x%llx", what,
			 (unsigned long long)dwarf_dieoffset(die));
}

ptrdiff_t die_ranges(Dwarf_Die *die, ptrdiff_t next, Dwarf_Addr *base, Dwarf_Addr *start,
		     Dwarf_Addr *end)
{
	next = dwarf_ranges(die, next, base, start, end);
	if (next >= 0)
		return next;
	die_note_damage(die, "the addresses of");
	return 0;
}

bool die_has_vaddr(Dwarf_Die *die, uint64_t vaddr)
{
	int status = dwarf_haspc(die, vaddr);

	if (status < 0)
		die_note_damage(die, "the addresses of");
	return status > 0;
}

bool die_lines(Dwarf_Die *unit, Dwarf_Lines **lines, size_t *count)
{
	if (dwarf_getsrclines(unit, lines, count) == 0)
		return true;
	if (dwarf_hasattr(unit, DW_AT_stmt_list))
		die_note_damage(unit, "the line table of");
	return false;
}

bool die_list_contains(const struct die_list *list, const Dwarf_Die *die)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i].addr == die->addr)
			return true;
	}
	return false;
}

Dwarf_Die *die_list_find_named(const struct die_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++) {
		if (die_is_named(&list->items[i], name))
			return &list->items[i];
	}
	return NULL;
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

/* Not dwarf_attr_integrate, which treats a broken reference as a missing attribute. */
Dwarf_Attribute *die_attribute(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *found)
{
	Dwarf_Die source;

	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++, die = &source) {
		if (dwarf_attr(die, attribute, found))
			return found;
		if (!die_follow(die, DW_AT_abstract_origin, &source) &&
		    !die_follow(die, DW_AT_specification, &source))
			break;
	}
	return NULL;
}

/* The string in DIE's ATTRIBUTE, or "" if ATTRIBUTE is NULL or damaged. */
static const char *text_of(Dwarf_Die *die, Dwarf_Attribute *attribute)
{
	const char *text = attribute ? dwarf_formstring(attribute) : "";

	if (!text)
		die_note_damage(die, "a name of");
	return text ?: "";
}

const char *die_name(Dwarf_Die *die)
{
	Dwarf_Attribute found;

	return die_attribute(die, DW_AT_name, &found) ? text_of(die, &found) : NULL;
}

bool die_is_named(Dwarf_Die *die, const char *name)
{
	const char *own = die_name(die);

	return own && !strcmp(own, name);
}

const char *die_linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute found;

	return text_of(die, die_attribute(die, DW_AT_linkage_name, &found));
}

/* File 0 is a real one in DWARF 5, which older versions of dwarf_decl_file do not know. */
const char *die_file(Dwarf_Die *die)
{
	Dwarf_Attribute found;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(die_attribute(die, DW_AT_decl_file, &found), &index) != 0 ||
	    !dwarf_cu_die(found.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

bool die_flag(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return dwarf_formflag(die_attribute(die, attribute, &found), &flag) == 0 && flag;
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	if (dwarf_formudata(die_attribute(die, attribute, &found), &number) != 0)
		return otherwise;
	return number;
}

bool die_constant(Dwarf_Die *die, int64_t *value)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	if (dwarf_formudata(die_attribute(die, DW_AT_const_value, &found), &number) != 0)
		return false;
	*value = (int64_t)number;
	return true;
}

bool die_follow_attribute(Dwarf_Die *die, Dwarf_Attribute *attribute, Dwarf_Die *target)
{
	Dwarf_Die result;

	if (!attribute)
		return false;
	if (!dwarf_formref_die(attribute, &result)) {
		die_note_damage(die, "a reference of");
		return false;
	}
	*target = result;
	return true;
}

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;

	return die_follow_attribute(die, dwarf_attr(die, attribute, &found), target);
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

	return text_of(&unit, dwarf_attr(&unit, DW_AT_producer, &found));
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
