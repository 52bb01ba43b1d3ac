/* Finds the client and the object that took the most of an OSD's time in each second. */
#pragma once

#include "tracer/report/causes/history.h"
#include "tracer/summary/op_summary.h"

/* A zeroed struct is empty. */
struct leader_counts {
	uint64_t start_s; /* only this second is being counted */
	struct hash_map by_key;
	struct arena arena;
	struct names objects; /* apart from the report's names, which they could crowd out */
};

/* OP is a primary's. Ops must come in order of time. */
void leader_counts_add(struct leader_counts *counts, struct history *history,
		       const struct op_record *op);
void leader_counts_release(struct leader_counts *counts);
