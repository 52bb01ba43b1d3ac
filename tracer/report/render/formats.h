/* Each appends the whole of a document. */
#pragma once

#include "tracer/report/document.h"

void report_append_text(struct buffer *out, const struct document *document);
void report_append_json(struct buffer *out, const struct document *document);
/* One page that needs nothing else. */
void report_append_html(struct buffer *out, const struct document *document);
