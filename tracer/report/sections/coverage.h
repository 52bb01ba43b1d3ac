/* The part of a report that says what the traces hold, what they lost and what they do not cover.
 */
#pragma once

#include "tracer/report/document.h"
#include "tracer/report/report_reading.h"

/* It comes last. TREE may be NULL. */
void compose_coverage(struct document *document, const struct report_reading *reading,
		      const struct osd_tree *tree);
