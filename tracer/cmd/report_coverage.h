/* The part of a report that says what its traces cover, and what they lost. */
#pragma once

#include "tracer/output/findings.h"
#include "tracer/output/report/document.h"

/* It comes after the other parts. TREE may be NULL. */
void compose_coverage(struct document *document, const struct findings *findings,
		      const struct osd_tree *tree, bool is_filtered);
