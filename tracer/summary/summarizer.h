/*
 * Turns the ops and spans that a threshold leaves out of a trace into rows of TABLE_OP_SUMMARY:
 * one row for the ops that began in one second and agree in every column that a report groups by.
 *
 * A second can get several rows for one group, if some end late or memory is short.
 * Readers add them up.
 */
#pragma once

#include "schema/base/scoped.h"
#include "schema/row/row.h"

struct summarizer;

struct summarizer *summarizer_create(struct row_sink sink);
void summarizer_destroy(struct summarizer *summarizer);
DEFINE_SCOPED(summarizer, summarizer_destroy)

/* ROW is an op or a span whose latency is known. Each op must come only once. */
bool summarizer_add(struct summarizer *summarizer, const struct row *row, struct error *err);
/* Writes the summaries of the seconds that had ended by BEFORE_US. UINT64_MAX writes all. */
bool summarizer_flush(struct summarizer *summarizer, uint64_t before_us, struct error *err);
