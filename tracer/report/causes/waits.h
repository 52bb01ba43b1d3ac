/* Adds ops and background work to a history. Time counts where it was spent. */
#pragma once

#include "tracer/report/causes/history.h"
#include "tracer/summary/op_summary.h"

/* If SUMMARY is not NULL, these add its ops, and OP is an example of them. */
void waits_add_op(struct history *history, const struct op_record *op,
		  const struct op_summary *summary);
/* For every op, also one that the filters refused. */
void waits_add_load(struct history *history, const struct op_record *op,
		    const struct op_summary *summary);

/* Adds the time that REQUEST spent between its processes. */
void waits_add_request(struct history *history, const struct request *request);

/* ROW may be any span. If SUMMARY is not NULL, ROW is an example of its spans. */
void waits_add_span(struct history *history, struct names *names, const struct row *row,
		    const struct op_summary *summary);
