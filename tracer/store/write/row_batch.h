/*
 * The buffered rows of one table, which become one chunk. They are written sorted by time, so that
 * times and tids compress well, and a reader can merge chunks with one decoded row of each.
 */
#pragma once

#include "schema/row/row.h"
#include "tracer/store/codec/chunk_header.h"
#include "tracer/store/codec/payload.h"

struct row_batch;

struct row_batch *row_batch_create(enum table_id table);
void row_batch_destroy(struct row_batch *batch);

bool row_batch_is_empty(const struct row_batch *batch);
/* False if the batch is full, or if sorting would put ROW before an earlier row of its op. */
bool row_batch_can_take(const struct row_batch *batch, const struct row *row);
void row_batch_add(struct row_batch *batch, const struct row *row);
/* Moves the rows, at least one, into PAYLOAD, and sets their count and times in HEADER. */
void row_batch_drain(struct row_batch *batch, struct payload *payload, struct chunk_header *header);
