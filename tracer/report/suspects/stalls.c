#include "tracer/report/suspects/stalls.h"

#include "tracer/report/suspects/osd_activity.h"

struct stall {
	struct period period;
	uint16_t sharer_count;
	uint16_t sharers[MAX_OSDS_IN_SET]; /* OSD indexes */
};

/* The OSDs that may have spent a sample's time. */
struct stall_sharers {
	struct osd_stats *const *osds;
	size_t count;
	size_t lengths; /* the other OSDs can explain this many of the shortest stall_lengths_us */
};

struct osd_stalls {
	struct stall_counts counts;
	struct stall latest[STALL_SOURCE_COUNT][STALL_LENGTH_COUNT];
};

/* The stalls that one OSD shares with one set of other OSDs. OSDs are given by their indexes. */
struct shared_stalls {
	struct stall_counts counts;
	uint16_t osd, sharer_count;
	uint16_t sharers[];
};

/* NULL if the table is full. */
static struct shared_stalls *shared_stalls_of(struct osd_latency_stats *stats, uint16_t osd,
					      const uint16_t *sharers, uint16_t count)
{
	struct hash_key key = { .a = osd };
	struct shared_stalls *shared;

	for (size_t i = 0; i < count; i++)
		set_key_add(&key, sharers[i]);
	shared = hash_map_get(&stats->shared_stalls, key);
	if (shared)
		return shared;
	shared = cells_add_entry(stats, &stats->shared_stalls, MAX_SET_CELLS, key,
				 sizeof(*shared) + count * sizeof(*sharers));
	if (shared) {
		*shared = (struct shared_stalls){ .osd = osd, .sharer_count = count };
		memcpy(shared->sharers, sharers, count * sizeof(*sharers));
	}
	return shared;
}

/* Counts OSD's latest stall among the shared ones, if it is shared. */
static void count_if_shared(struct osd_latency_stats *stats, const struct osd_stats *osd,
			    enum stall_source source, size_t length)
{
	const struct stall *stall = &osd->stalls->latest[source][length];
	struct shared_stalls *shared =
		stall->sharer_count ? shared_stalls_of(stats, (uint16_t)osd->index, stall->sharers,
						       stall->sharer_count)
				    : NULL;

	if (shared)
		shared->counts.of[source][length]++;
}

static void begin_stall(struct stall *stall, const struct osd_stats *osd, struct stall_sharers set,
			struct period period)
{
	stall->period = period;
	stall->sharer_count = 0;
	for (size_t i = 0; i < set.count; i++) {
		if (set.osds[i] != osd)
			stall->sharers[stall->sharer_count++] = (uint16_t)set.osds[i]->index;
	}
}

static void extend_stall(struct stall *stall, struct stall_sharers set, struct period period)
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

/*
 * The summaries of one second are unordered, so a summarized op that ended before STALL began does
 * not start a new stall.
 */
static bool is_new_stall(const struct stall *stall, const struct stalled_op *op)
{
	return op->period.from_us >= stall->period.until_us ||
	       (op->source == STALLS_IN_REQUESTS && op->period.until_us <= stall->period.from_us);
}

static void add_stall(struct osd_latency_stats *stats, struct osd_stats *osd,
		      struct stall_sharers all, const struct stalled_op *op)
{
	for (size_t length = stall_level_of(op->time_us); length--;) {
		const struct stall_sharers set =
			length < all.lengths ? all : (struct stall_sharers){ 0 };
		struct stall *stall;

		osd->stalls = osd->stalls ?: arena_alloc(&stats->arena, 1, sizeof(*osd->stalls));
		stall = &osd->stalls->latest[op->source][length];
		if (!is_new_stall(stall, op)) {
			extend_stall(stall, set, op->period);
			continue;
		}
		count_if_shared(stats, osd, op->source, length);
		begin_stall(stall, osd, set, op->period);
		osd->stalls->counts.of[op->source][length]++;
	}
}

void stalls_add_own(struct osd_latency_stats *stats, struct osd_stats *osd, struct stalled_op op)
{
	add_stall(stats, osd, (struct stall_sharers){ 0 }, &op);
}

void stalls_add_wait(struct osd_latency_stats *stats, struct osd_stats *osd,
		     const struct op_record *sender, struct stalled_op op)
{
	bool has_replicas = sender->side->is_rados_client && sender->write;
	size_t id_count = has_replicas ? min_u64(sender->acting_count, MAX_OSDS_IN_SET) : 1,
	       count = 0;
	const int32_t *ids = has_replicas ? sender->acting : &sender->osd;
	struct osd_stats *others[MAX_OSDS_IN_SET];
	size_t lengths = STALL_LENGTH_COUNT;

	if (!stall_level_of(op.time_us))
		return;
	if (has_replicas)
		lengths = osd_longest_write_level(stats, osd, op.period.from_us);
	for (size_t i = 0; i < id_count; i++) {
		others[count] = cells_osd(stats, osd->cluster, ids[i]);
		if (others[count])
			count++;
	}
	add_stall(stats, osd, (struct stall_sharers){ others, count, lengths }, &op);
}

void stalls_add_to_set(struct osd_latency_stats *stats, const struct osd_set_cell *cell,
		       struct stalled_op op)
{
	for (size_t i = 0; i < cell->candidate_count; i++)
		add_stall(stats, cell->osds[i],
			  (struct stall_sharers){ cell->osds, cell->osd_count, STALL_LENGTH_COUNT },
			  &op);
}

static void add_counts(struct stall_counts *into, const struct stall_counts *from)
{
	for (enum stall_source source = 0; source < STALL_SOURCE_COUNT; source++) {
		for (size_t length = 0; length < STALL_LENGTH_COUNT; length++)
			into->of[source][length] += from->of[source][length];
	}
}

void stalls_snapshot(struct osd_latency_stats *snapshot, const struct osd_latency_stats *stats)
{
	const struct shared_stalls *shared;
	struct osd_stats *osd;

	snapshot->shared_stalls = cells_copy_slots(&stats->shared_stalls);
	for (size_t position = 0; (shared = hash_map_next(&snapshot->shared_stalls, &position));)
		cells_copy_entry(snapshot, &snapshot->shared_stalls, position,
				 sizeof(*shared) + shared->sharer_count * sizeof(*shared->sharers));
	for (size_t position = 0; (osd = hash_map_next(&snapshot->osds, &position));) {
		if (!osd->stalls)
			continue;
		osd->stalls = arena_copy(&snapshot->arena, osd->stalls, sizeof(*osd->stalls));
		for (enum stall_source source = 0; source < STALL_SOURCE_COUNT; source++) {
			for (size_t length = 0; length < STALL_LENGTH_COUNT; length++)
				count_if_shared(snapshot, osd, source, length);
		}
	}
}

void stalls_set_aside(const struct osd_latency_stats *snapshot, const bool *is_suspect,
		      struct stall_counts *set_aside)
{
	const struct shared_stalls *shared;

	memset(set_aside, 0, snapshot->osds.count * sizeof(*set_aside));
	for (size_t position = 0; (shared = hash_map_next(&snapshot->shared_stalls, &position));) {
		bool has_suspect = false;

		for (size_t i = 0; i < shared->sharer_count; i++)
			has_suspect |= is_suspect[shared->sharers[i]];
		if (has_suspect)
			add_counts(&set_aside[shared->osd], &shared->counts);
	}
}

/* One stall may appear in both requests and summaries, so take the larger count, not the sum. */
uint64_t stalls_left(const struct osd_stats *osd, const struct stall_counts *set_aside,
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
