#include "tracer/report/suspects/stalls.h"

#include "tracer/report/suspects/osd_latency_cells.h"

struct stall {
	struct period period;
	uint16_t sharer_count;
	uint16_t sharers[MAX_IN_SET]; /* by index */
};

/* The OSDs that a time was charged to. */
struct osd_set {
	struct osd_record *const *osds;
	size_t count;
	size_t lengths; /* of stalls, from the shortest on, that the others can account for */
};

struct osd_stalls {
	struct stall_counts counts;
	struct stall latest[STALL_SOURCE_COUNT][STALL_LENGTH_COUNT];
};

static void end_stall(struct evidence *evidence, const struct osd_record *osd,
		      enum stall_source source, size_t length)
{
	struct stall *stall = &osd->stalls->latest[source][length];
	struct shared_stalls *shared =
		stall->sharer_count ? evidence_shared_stalls(evidence, (uint16_t)osd->index,
							     stall->sharers, stall->sharer_count)
				    : NULL;

	if (shared)
		shared->counts.of[source][length]++;
	stall->sharer_count = 0;
}

static void begin_stall(struct stall *stall, const struct osd_record *osd, struct osd_set set,
			struct period period)
{
	stall->period = period;
	for (size_t i = 0; i < set.count; i++) {
		if (set.osds[i] != osd)
			stall->sharers[stall->sharer_count++] = (uint16_t)set.osds[i]->index;
	}
}

static void extend_stall(struct stall *stall, struct osd_set set, struct period period)
{
	uint16_t kept = 0;

	stall->period.until_us = max_u64(stall->period.until_us, period.until_us);
	for (size_t i = 0; i < stall->sharer_count; i++) {
		bool is_in_set = false;

		for (size_t j = 0; j < set.count; j++)
			is_in_set |= set.osds[j]->index == stall->sharers[i];
		if (is_in_set)
			stall->sharers[kept++] = stall->sharers[i];
	}
	stall->sharer_count = kept;
}

/* The summaries of one second are in no order, so an earlier one may be of any stall so far. */
static bool is_apart(const struct stall *stall, const struct stalled_op *op)
{
	return op->period.from_us >= stall->period.until_us ||
	       (op->source == STALLS_IN_REQUESTS && op->period.until_us <= stall->period.from_us);
}

static void note(struct evidence *evidence, struct osd_record *osd, struct osd_set all,
		 const struct stalled_op *op)
{
	for (size_t length = stall_level_of(op->time_us); length--;) {
		const struct osd_set set = length < all.lengths ? all : (struct osd_set){ 0 };
		struct stall *stall;

		osd->stalls = osd->stalls ?: arena_alloc(&evidence->arena, 1, sizeof(*osd->stalls));
		stall = &osd->stalls->latest[op->source][length];
		if (!is_apart(stall, op)) {
			extend_stall(stall, set, op->period);
			continue;
		}
		end_stall(evidence, osd, op->source, length);
		begin_stall(stall, osd, set, op->period);
		osd->stalls->counts.of[op->source][length]++;
	}
}

void stalls_note_own(struct evidence *evidence, struct osd_record *osd, struct stalled_op op)
{
	note(evidence, osd, (struct osd_set){ 0 }, &op);
}

void stalls_note_asked(struct evidence *evidence, struct osd_record *osd,
		       const struct op_record *asker, struct stalled_op op)
{
	bool has_copies = asker->side->is_rados_client && asker->write;
	size_t id_count = has_copies ? min_u64(asker->acting_count, MAX_IN_SET) : 1, count = 0;
	const int32_t *ids = has_copies ? asker->acting : &asker->osd;
	struct osd_record *others[MAX_IN_SET];
	size_t lengths = STALL_LENGTH_COUNT;

	if (!stall_level_of(op.time_us))
		return;
	if (has_copies)
		lengths = evidence_held_level(evidence, osd, op.period.from_us);
	for (size_t i = 0; i < id_count; i++) {
		others[count] = evidence_osd(evidence, osd->cluster, ids[i]);
		count += others[count] != NULL;
	}
	note(evidence, osd, (struct osd_set){ others, count, lengths }, &op);
}

void stalls_note_for_set(struct evidence *evidence, const struct set_cell *cell,
			 struct stalled_op op)
{
	for (size_t i = 0; cell && i < cell->accused_count; i++)
		note(evidence, cell->osds[i],
		     (struct osd_set){ cell->osds, cell->osd_count, STALL_LENGTH_COUNT }, &op);
}

void stalls_finish(struct evidence *evidence, struct osd_record *osd)
{
	for (enum stall_source source = 0; osd->stalls && source < STALL_SOURCE_COUNT; source++) {
		for (size_t length = 0; length < STALL_LENGTH_COUNT; length++)
			end_stall(evidence, osd, source, length);
	}
}

static void add_counts(struct stall_counts *into, const struct stall_counts *from)
{
	for (enum stall_source source = 0; source < STALL_SOURCE_COUNT; source++) {
		for (size_t length = 0; length < STALL_LENGTH_COUNT; length++)
			into->of[source][length] += from->of[source][length];
	}
}

void stalls_set_aside(const struct evidence *evidence, const bool *is_suspect,
		      struct stall_counts *set_aside)
{
	const struct shared_stalls *shared;

	memset(set_aside, 0, evidence->osds.count * sizeof(*set_aside));
	for (size_t position = 0; (shared = hash_map_next(&evidence->shared_stalls, &position));) {
		bool has_suspect = false;

		for (size_t i = 0; i < shared->sharer_count; i++)
			has_suspect |= is_suspect[shared->sharers[i]];
		if (has_suspect)
			add_counts(&set_aside[shared->osd], &shared->counts);
	}
}

/* One stall may be in both sources. */
uint64_t stalls_left(const struct osd_record *osd, const struct stall_counts *set_aside,
		     size_t length)
{
	uint64_t left = 0;

	if (osd->is_distrusted)
		return 0;
	for (enum stall_source source = 0; osd->stalls && source < STALL_SOURCE_COUNT; source++)
		left = max_u64(left, osd->stalls->counts.of[source][length] -
					     set_aside->of[source][length]);
	return left;
}
