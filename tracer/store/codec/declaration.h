/* The names and types of a table's columns, as stored in chunks of rows and description chunks. */
#pragma once

#include "schema/row/row.h"
#include "tracer/store/codec/wire.h"

/* One section, which declares TABLE with those of its columns that IDS lists. */
void declaration_append_table(struct buffer *out, enum table_id table, const enum column_id *ids,
			      size_t count);
/* One section, which declares every table in full. */
void declaration_append_all(struct buffer *out);

/* TABLE_COUNT if this program does not know the table. The columns come next. */
enum table_id declaration_take_table(struct cursor *declarations);
/*
 * Reads the declaration of a column or member, and returns the one of CANDIDATES that has its name
 * and type, or NULL. Sets *MEMBERS to a cursor over the declarations of its members.
 */
const struct column *declaration_take_column(struct cursor *declarations,
					     const struct column *candidates, size_t count,
					     struct cursor *members);
