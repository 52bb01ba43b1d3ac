/* Each function appends a whole document in one format. */
#pragma once

#include "tracer/report/document.h"

/* The findings and gaps that matter most, on two screens. */
void report_append_brief_text(struct buffer *out, const struct document *doc);
/* All findings, gaps and tables. */
void report_append_text(struct buffer *out, const struct document *doc);
void report_append_json(struct buffer *out, const struct document *doc);
/* One self-contained page. */
void report_append_html(struct buffer *out, const struct document *doc);
