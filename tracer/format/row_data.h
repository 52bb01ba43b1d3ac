/*
 * Rows for programs: JSON Lines and CSV, both driven by the declarations in schema/row.
 * An _append function adds one line. SCRATCH is working space that the caller keeps between rows.
 */
#pragma once

#include "schema/base/json.h"
#include "schema/row/row.h"

void row_write_json(struct json_writer *json, const struct row *row);
void row_append_json(struct buffer *out, const struct row *row);

/* The tables that share TABLE's CSV header, as TABLE_BIT() bits. Ops and timers share one. */
unsigned csv_tables(enum table_id table);
void csv_append_header(struct buffer *out, unsigned tables);
void row_append_csv(struct buffer *out, struct buffer *scratch, const struct row *row);
