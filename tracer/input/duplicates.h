/*
 * Passes each op on once, even if several recordings have it: two that traced the same process, or
 * a trace and its export.
 *
 * An op belongs to the first recording that gives a row of it, and other recordings' rows of it are
 * dropped. Rows of one recording are never duplicates of each other. There are two exceptions:
 *  - A row of an open op is replaced by a row that saw more of the op.
 *  - A summary stands for all matching fast ops in its second. Of the recordings' summaries, the
 *    one with the most ops is kept.
 */
#pragma once

#include "schema/base/scoped.h"
#include "schema/row/row.h"

struct duplicate_filter;

struct duplicate_totals {
	uint64_t dropped; /* ops, spans and hits */
	/* An op was forgotten, or came too late, so a duplicate may have got through. */
	bool may_have_missed;
};

/* Rows reach SINK in the order that they came. IS_IN_ORDER says that this is the order of time. */
struct duplicate_filter *duplicate_filter_create(struct row_sink sink, bool is_in_order);
void duplicate_filter_destroy(struct duplicate_filter *filter);
DEFINE_SCOPED(duplicate_filter, duplicate_filter_destroy)

bool duplicate_filter_add(struct duplicate_filter *filter, const struct row *row,
			  struct error *err);
/* Passes on the rows that it still holds. */
bool duplicate_filter_finish(struct duplicate_filter *filter, struct error *err);
struct duplicate_totals duplicate_filter_totals(const struct duplicate_filter *filter);
