/* Each adds its findings, gaps and tables to the document. They are called in this order. */
#pragma once

#include "tracer/report/document.h"

void compose_suspects(struct document *document);
/* Stuck ops, OSDs that exited, and the slowest ops. */
void compose_longest(struct document *document);
/* States, errors and resends. */
void compose_outcomes(struct document *document);
/* Stages and delays. */
void compose_stages(struct document *document);
void compose_network(struct document *document);
void compose_background(struct document *document);
/* Users' probes, and all spans. */
void compose_probes(struct document *document);
void compose_latency(struct document *document);
void compose_busiest(struct document *document);

/* What people call the ops of each side, in the plural. */
