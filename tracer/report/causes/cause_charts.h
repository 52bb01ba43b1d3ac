/* The charts of a cause: its subjects against their peers, with the evidence below the latency. */
#pragma once

#include "tracer/report/causes/causes.h"
#include "tracer/report/document.h"

/* Returns false if TIMELINES have nothing of the cause. The charts are in the document's arena. */
bool cause_charts_make(struct cause_charts *charts, struct document *doc, const struct cause *cause,
		       const struct timelines *timelines);
