#include "symgen/dwarf/code/copies.h"

#include <string.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"

/* A call may start with a few instructions of its caller's. */
#define MAX_ROWS_BEFORE_CODE 16

struct line_table {
	Dwarf_Lines *lines; /* by address */
	size_t count;
};

struct line_row {
	uint64_t vaddr;
	const char *file;
	int line, column;
	bool is_statement, is_end;
};

static struct line_row row_at(const struct line_table *rows, size_t index)
{
	Dwarf_Line *line = dwarf_onesrcline(rows->lines, index);
	struct line_row row = { .file = dwarf_linesrc(line, NULL, NULL) ?: "" };

	dwarf_lineaddr(line, &row.vaddr);
	dwarf_lineno(line, &row.line);
	dwarf_linecol(line, &row.column);
	dwarf_linebeginstatement(line, &row.is_statement);
	dwarf_lineendsequence(line, &row.is_end);
	return row;
}

static size_t first_row_from(const struct line_table *rows, uint64_t vaddr)
{
	size_t low = 0, high = rows->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct line_row row = row_at(rows, middle);

		if (row.vaddr < vaddr || (row.vaddr == vaddr && row.is_end))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_alike(const struct line_row *a, const struct line_row *b)
{
	return a->is_statement && !a->is_end && a->line == b->line && a->column == b->column &&
	       !strcmp(a->file, b->file);
}

/*
 * False if the next statement has the same source position. That happens in a function that a macro
 * defines, and in a deleting destructor, which continues with the ordinary destructor.
 */
static bool starts_call(const struct line_table *rows, size_t index, const struct line_row *mark)
{
	struct line_row row = row_at(rows, index), next = { 0 };

	if (!is_alike(&row, mark))
		return false;
	while (++index < rows->count && !next.is_statement)
		next = row_at(rows, index);
	return !is_alike(&next, mark);
}

static bool find_mark(const struct line_table *rows, struct instance *instance,
		      struct line_row *mark)
{
	size_t index = first_row_from(rows, instance->vaddr) + instance->view;

	*mark = row_at(rows, index);
	return mark->vaddr == instance->vaddr &&
	       (uint64_t)mark->line == die_number(&instance->die, DW_AT_decl_line, 0) &&
	       starts_call(rows, index, mark);
}

static bool is_inlined_in(const struct instance *instance, const Dwarf_Die *outer)
{
	return !instance->symbol && instance->outer.addr == outer->addr;
}

/* The innermost inlined call at line row INDEX or soon after. Inner calls come later in LIST. */
static struct instance *owner_of(const struct line_table *rows, size_t index,
				 struct instance_list *list, const Dwarf_Die *outer)
{
	for (size_t end = min_u64(index + MAX_ROWS_BEFORE_CODE, rows->count); index < end;
	     index++) {
		for (size_t i = list->count; i-- > 0;) {
			if (is_inlined_in(&list->items[i], outer) &&
			    die_has_vaddr(&list->items[i].die, row_at(rows, index).vaddr))
				return &list->items[i];
		}
	}
	return NULL;
}

static bool is_known(const struct instance_list *list, uint64_t vaddr, uint64_t view)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i].vaddr == vaddr && list->items[i].view == view)
			return true;
	}
	return false;
}

/* Looks through the whole of the function that FIRST is inlined in. */
static void find_copies(struct instance_list *list, struct instance *first,
			struct instance_list *copies)
{
	Dwarf_Die unit = die_unit(&first->outer);
	Dwarf_Addr base, start, end;
	struct line_table rows;
	struct line_row mark;

	if (!die_lines(&unit, &rows.lines, &rows.count) || !find_mark(&rows, first, &mark))
		return;
	for (ptrdiff_t next = 0;
	     (next = die_ranges(&first->outer, next, &base, &start, &end)) > 0;) {
		for (size_t i = first_row_from(&rows, start);
		     i < rows.count && row_at(&rows, i).vaddr < end; i++) {
			struct line_row row = row_at(&rows, i);
			struct instance *owner, *copy;
			uint64_t view;

			if (!starts_call(&rows, i, &mark))
				continue;
			view = i - first_row_from(&rows, row.vaddr);
			if (is_known(list, row.vaddr, view) || (row.vaddr == start && !view))
				continue;
			owner = owner_of(&rows, i, list, &first->outer);
			copy = APPEND(copies->items, copies->count);
			*copy = *(owner ?: first);
			copy->vaddr = row.vaddr;
			copy->view = view;
			copy->is_copy = true;
			copy->is_uncertain = !owner;
		}
	}
}

void copies_add(struct instance_list *list)
{
	RELEASED_BY(instance_list_release) struct instance_list copies = { 0 };
	RELEASED_BY(die_list_release) struct die_list searched = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		struct instance *instance = &list->items[i];

		if (instance->is_split_body ||
		    !dwarf_hasattr(&instance->die, DW_AT_GNU_entry_view) ||
		    die_list_contains(&searched, &instance->outer))
			continue;
		die_list_add(&searched, &instance->outer);
		find_copies(list, instance, &copies);
	}
	for (size_t i = 0; i < copies.count; i++)
		*APPEND(list->items, list->count) = copies.items[i];
	for (size_t i = 0; i < list->count; i++) {
		if (!list->items[i].is_split_body)
			list->items[kept++] = list->items[i];
	}
	list->count = kept;
}
