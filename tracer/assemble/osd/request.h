/* A request in an OSD: what the hits have shown of it so far, and the row that it makes. */
#pragma once

#include "schema/ceph/transaction_ops.h"
#include "tracer/assemble/osd/outcome.h"
#include "tracer/assemble/osd/plausibility.h"
#include "tracer/assemble/osd/state.h"

/* A zeroed struct is a request of which nothing was seen. */
struct osd_request {
	uint64_t queued_ns; /* or 0 if that hit was not seen */
	struct request_timeline hits;
	struct request_timeline events; /* from osd.event, if the op tracker is off */
	struct store_times store;
	struct transaction_ops transaction;
	enum answer_kind answer;
	struct value answer_result;
	uint64_t answer_ns;
};

void request_release(struct osd_request *request);

/* The time of day at which the request began to arrive, or 0. */
uint64_t request_start_stamp_ns(const struct osd_fields *fields);

/* Fills PENDING, and ROW except for its serial, peers and stages. Release PENDING's timeline. */
void request_begin_row(struct osd_state *state, const struct osd_request *request,
		       const struct request_snapshot *snapshot, struct pending_row *pending,
		       struct row *row);
