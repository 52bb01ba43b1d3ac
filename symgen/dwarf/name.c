#include "symgen/dwarf/name.h"

#include <ctype.h>
#include <stdlib.h>

#include "schema/base/hash_map.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"

#define ANONYMOUS_NAMESPACE "(anonymous namespace)"

/* The scopes around a DIE, outermost first. */
struct enclosing_scopes {
	Dwarf_Die items[NAME_MAX_PARTS];
	size_t count;
};

static bool is_operator(const char *part)
{
	size_t length = strlen("operator");

	return name_word_length(part) == length && !strncmp(part, "operator", length);
}

/* The "::" that ends PART, or NULL. */
static char *end_of_part(char *part)
{
	int depth = 0;

	for (char *at = part; *at && !is_operator(part); at++) {
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
		if (!depth && at[0] == ':' && at[1] == ':')
			return at;
	}
	return NULL;
}

bool name_parse(struct qualified_name *name, const char *text, size_t length, struct error *err)
{
	char *part = name->storage = memory_printf("%.*s", (int)length, text);

	while (length && part[length - 1] == ' ')
		part[--length] = '\0';
	if (!strncmp(part, "::", 2))
		part += 2;
	for (name->count = 0; name->count < NAME_MAX_PARTS;) {
		char *end = end_of_part(part += strspn(part, " "));

		if (!part[0] || end == part)
			break;
		name->parts[name->count++] = part;
		if (!end) {
			name->is_first_part_plain =
				!name->parts[0][name_word_length(name->parts[0])] &&
				strcmp(name->parts[0], "std") != 0;
			return true;
		}
		*end = '\0';
		part = end + 2;
	}
	return error_set(err, "'%s' is not a C or C++ name", text);
}

void name_release(struct qualified_name *name)
{
	free(name->storage);
}

static const char *own_name(Dwarf_Die *die)
{
	return die_name(die)
		       ?: (dwarf_tag(die) == DW_TAG_namespace ? ANONYMOUS_NAMESPACE : "(unnamed)");
}

size_t name_word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

uint64_t name_word_hash(const char *text)
{
	return hash_bytes(1, text, name_word_length(text));
}

/* Consumes the keywords of an integer type, in any order, and writes one canonical token. */
static bool normalize_integer(const char **text, struct buffer *out)
{
	static const char *const words[] = { "unsigned", "short", "long", "int" };
	unsigned counts[ARRAY_SIZE(words)] = { 0 };
	const char *start = *text;

	for (size_t i = 0; i < ARRAY_SIZE(words);) {
		size_t length = strlen(words[i]);

		if (name_word_length(*text) != length || strncmp(*text, words[i], length) != 0) {
			i++;
			continue;
		}
		counts[i]++;
		*text += length + strspn(*text + length, " ");
		i = 0;
	}
	if (*text != start)
		buffer_printf(out, "int:%u:%u:%u ", counts[0], counts[1], counts[2]);
	return *text != start;
}

void name_normalize(const char *text, struct buffer *out)
{
	while (*(text += strspn(text, " "))) {
		size_t length = name_word_length(text) ?: 1;

		if (normalize_integer(&text, out))
			continue;
		buffer_printf(out, "%.*s ", (int)length, text);
		text += length;
	}
}

bool name_part_matches(const char *part, Dwarf_Die *die)
{
	RELEASED_BY(buffer_release) struct buffer wanted = { 0 }, found = { 0 };
	const char *own = own_name(die);
	size_t length = name_word_length(part);

	/* Nearly every DIE of a search is ruled out here. */
	if (dwarf_tag(die) != DW_TAG_base_type &&
	    (strncmp(part, own, length) != 0 || name_word_length(own) != length))
		return false;
	name_normalize(part, &wanted);
	name_normalize(own, &found);
	return !strcmp(buffer_string(&wanted), buffer_string(&found));
}

bool name_is_transparent(Dwarf_Die *scope)
{
	return dwarf_tag(scope) == DW_TAG_namespace &&
	       (!die_name(scope) || die_flag(scope, DW_AT_export_symbols));
}

/* A definition can stand outside the scope of its declaration. */
static Dwarf_Die declaration_of(Dwarf_Die *die)
{
	Dwarf_Die declaration = die_origin(die);

	die_follow(&declaration, DW_AT_specification, &declaration);
	return declaration;
}

struct scope_children {
	void **addresses;
	size_t count;
};

void scope_index_release(struct scope_index *index)
{
	struct scope_children *children;

	for (size_t position = 0; (children = hash_map_next(&index->by_scope, &position));) {
		free((void *)children->addresses);
		free(children);
	}
	hash_map_release(&index->by_scope);
}

static bool indexed_child_around(struct scope_index *index, Dwarf_Die *parent, const Dwarf_Die *die,
				 Dwarf_Die *around)
{
	struct hash_key key = { .a = (uintptr_t)parent->addr };
	struct scope_children *children = hash_map_get(&index->by_scope, key);
	size_t low = 0, high;

	if (!children) {
		children = NEW(struct scope_children);
		hash_map_put(&index->by_scope, key, children);
		DIE_FOR_EACH_CHILD(child, parent)
			*APPEND(children->addresses, children->count) = child->addr;
	}
	for (high = children->count; low < high;) {
		size_t middle = (low + high) / 2;

		if (children->addresses[middle] > die->addr)
			high = middle;
		else
			low = middle + 1;
	}
	return low && dwarf_die_addr_die(dwarf_cu_getdwarf(parent->cu),
					 children->addresses[low - 1], around);
}

/* DIEs do not point to their parents, but children lie between a DIE and its next sibling. */
static bool child_around(struct scope_index *index, Dwarf_Die *parent, const Dwarf_Die *die,
			 Dwarf_Die *around)
{
	bool found = false;

	if (index)
		return indexed_child_around(index, parent, die, around);
	DIE_FOR_EACH_CHILD(child, parent) {
		if (child->addr > die->addr)
			break;
		*around = *child;
		found = true;
	}
	return found;
}

static void find_scopes(struct scope_index *index, Dwarf_Die *die, struct enclosing_scopes *scopes,
			int depth)
{
	Dwarf_Die declaration = declaration_of(die);
	Dwarf_Die scope = die_unit(&declaration);

	scopes->count = 0;
	while (child_around(index, &scope, &declaration, &scope) &&
	       scope.addr != declaration.addr) {
		if (declaration_of(&scope).addr != scope.addr && depth < NAME_MAX_PARTS)
			find_scopes(index, &scope, scopes, depth + 1);
		if (dwarf_tag(&scope) != DW_TAG_lexical_block && scopes->count < NAME_MAX_PARTS)
			scopes->items[scopes->count++] = scope;
	}
}

bool name_scopes_match(const struct qualified_name *name, size_t count, Dwarf_Die *die)
{
	struct enclosing_scopes scopes;
	size_t matched = 0;

	find_scopes(NULL, die, &scopes, 0);
	for (size_t i = 0; i < scopes.count; i++) {
		Dwarf_Die *scope = &scopes.items[i];

		if (matched < count && name_part_matches(name->parts[matched], scope))
			matched++;
		else if (!name_is_transparent(scope))
			return false;
	}
	return matched == count;
}

void name_of_die(struct scope_index *index, Dwarf_Die *die, struct buffer *out)
{
	struct enclosing_scopes scopes;

	find_scopes(index, die, &scopes, 0);
	for (size_t i = 0; i < scopes.count; i++)
		buffer_printf(out, "%s::", own_name(&scopes.items[i]));
	buffer_append_string(out, own_name(die));
}

bool name_for_spec(struct scope_index *index, Dwarf_Die *die, struct buffer *out)
{
	struct enclosing_scopes scopes;

	find_scopes(index, die, &scopes, 0);
	for (Dwarf_Die *scope = scopes.items; scope < scopes.items + scopes.count; scope++) {
		if (name_is_transparent(scope))
			continue;
		if (dwarf_tag(scope) == DW_TAG_subprogram || !die_name(scope))
			return false;
		buffer_append_string(out, own_name(scope));
		buffer_append_string(out, "::");
	}
	buffer_append_string(out, own_name(die));
	return true;
}

/* Moves *MANGLED past its next name, which is a length and then that many characters. */
static bool next_mangled_name(const char **mangled, const char **start, size_t *length)
{
	char *end;

	if (!isdigit((unsigned char)**mangled))
		return false;
	*length = strtoul(*mangled, &end, 10);
	if (strnlen(end, *length) < *length)
		return false;
	*start = end;
	*mangled = end + *length;
	return true;
}

bool name_may_mangle_to(const struct qualified_name *name, const char *mangled)
{
	return !name->is_first_part_plain || strncmp(mangled, "_Z", 2) != 0 ||
	       strstr(mangled, name->parts[0]);
}

bool name_starts_symbol(const struct qualified_name *name, size_t count,
			const struct symbol *symbol)
{
	const char *mangled = symbol->name, *start;
	size_t matched = 0, length;

	if (strncmp(mangled, "_Z", 2) != 0) {
		length = strcspn(mangled, ".");
		return !strncmp(mangled, name->parts[count - 1], length) &&
		       !name->parts[count - 1][length];
	}
	mangled += 2 + strspn(mangled + 2, "NKL");
	/* Nearly every symbol is ruled out here. */
	if (!name_may_mangle_to(name, symbol->name))
		return false;
	if (!strncmp(mangled, "St", 2) && !strcmp(name->parts[0], "std")) {
		mangled += 2;
		matched++;
	}
	while (matched < count && next_mangled_name(&mangled, &start, &length)) {
		const char *part = name->parts[matched];

		if (length != strcspn(part, "<") || strncmp(part, start, length) != 0)
			continue;
		/* Template arguments follow, which only a demangler could step over. */
		if (part[length])
			return true;
		if (*mangled == 'L')
			mangled++;
		matched++;
	}
	/* Constructors and destructors have a code in place of a name. */
	if (matched && matched + 1 == count && (*mangled == 'C' || *mangled == 'D'))
		return !strcmp(name->parts[matched] + (*mangled == 'D' ? 1 : 0),
			       name->parts[matched - 1]);
	return matched == count;
}
