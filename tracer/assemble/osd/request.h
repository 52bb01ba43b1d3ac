/* A request that is in an OSD: what our hits have shown of it so far, and the row that it makes. */
#pragma once

#include "schema/ceph/transaction_ops.h"
#include "tracer/assemble/osd/outcome.h"
#include "tracer/assemble/osd/plausibility.h"
#include "tracer/assemble/osd/state.h"

/* A zeroed struct is one of which nothing was seen. */
struct request {
	uint64_t queued_ns; /* or 0 if that hit was not seen */
	struct timeline hits;
	struct timeline events; /* from osd.event, if the op tracker is off */
	struct store_times store;
	struct transaction_ops transaction;
	enum answer_kind answer;
	struct value answer_result;
	uint64_t answer_ns;
};

void request_release(struct request *request);

/* The time of day at which the request began to arrive, or 0. */
uint64_t request_start_stamp_ns(const struct osd_fields *fields);

/* Fills ROW but for its serial, and ACCOUNT, whose timeline the caller must release. */
void request_account(struct osd_state *state, const struct request *request,
		     const struct sighting *sighting, struct account *account, struct row *row);
