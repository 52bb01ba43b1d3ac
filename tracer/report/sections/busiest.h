/* The clients, pools, PGs, objects and RBD images with the most ops, as one side sees them. */
#pragma once

#include "tracer/report/top_counts.h"
#include "tracer/request/op_record.h"

enum busy_kind {
	BUSY_CLIENTS,
	BUSY_POOLS,
	BUSY_PGS,
	BUSY_OBJECTS,
	BUSY_IMAGES,
	BUSY_KIND_COUNT,
};

struct busiest {
	struct top_counts kinds[BUSY_KIND_COUNT];
	struct stream *streams; /* ops that are not yet with their client, pool and image */
};

#define BUSIEST_BATCH 32

void busiest_init(struct busiest *busiest);
/* Each of the PARTS, at most BUSIEST_BATCH, goes to the one of SIDES that it is from. */
void busiest_add(struct busiest sides[static SIDE_COUNT], const struct op_record *const *parts,
		 size_t count);
/* Completes `kinds`, and sorts them. */
void busiest_finish(struct busiest *busiest);
void busiest_release(struct busiest *busiest);
