#include "tracer/report/suspects/far_ends.h"

/* The slow links have this share of the loss, and lose this many times as much as the rest. */
#define SLOW_LINKS_SHARE 0.8
#define SLOW_LINKS_RATIO 5.0
/* At the slow links' rate the rest would have had this many stalls, or they have this many ops. */
#define MIN_EXPECTED_STALLS 3.0
#define MIN_OPS 20

/* The messages between the suspect and one other OSD, whichever was the primary. */
struct far_end {
	int32_t id;
	double ops, loss; /* the loss is in stalled ops for VERDICT_STALLS, and otherwise in µs */
};

static void add_loss(struct far_end *end, const struct tally *tally, const struct verdict *verdict)
{
	const struct component_score *in = &verdict->in_stage;
	double usual_us = in->count > 0 ? in->expected_us / in->count : 0;

	end->ops += (double)tally->count;
	if (verdict->kind == VERDICT_STALLS)
		end->loss += tally->stalled[verdict->stall_length];
	else
		end->loss += (double)tally->sum_us - usual_us * (double)tally->count;
}

static int compare_ends(const void *left, const void *right)
{
	const struct far_end *a = left, *b = right;

	return COMPARE(b->loss, a->loss) ?: COMPARE(a->id, b->id);
}

/* Fills ENDS by OSD index, and returns the loss on the links to clients. */
static double add_links(struct far_end *ends, const struct osd_stats *suspect,
			const struct verdict *verdict, const struct osd_latency_stats *snapshot,
			const bool *is_suspect)
{
	struct far_end clients = { 0 };
	const struct osd_set_cell *set;
	const struct osd_cell *own;

	for (size_t position = 0; (set = hash_map_next(&snapshot->set_cells, &position));) {
		const struct osd_stats *other;

		if (set->component != COMPONENT_PEER_LINK || set->osd_count != 2 ||
		    (set->osds[0] != suspect && set->osds[1] != suspect))
			continue;
		other = set->osds[0] == suspect ? set->osds[1] : set->osds[0];
		ends[other->index].id = other->id;
		if (!is_suspect[other->index])
			add_loss(&ends[other->index], &set->all, verdict);
	}
	for (size_t position = 0; (own = hash_map_next(&snapshot->osd_cells, &position));) {
		if (own->osd == suspect)
			add_loss(&clients, &own->tallies[COMPONENT_CLIENT_LINK], verdict);
	}
	return clients.loss > 0 ? clients.loss : 0;
}

size_t far_ends_find(int32_t ids[MAX_FAR_ENDS], const struct osd_stats *suspect,
		     const struct verdict *verdict, const struct osd_latency_stats *snapshot,
		     const bool *is_suspect)
{
	SCOPED_FREE struct far_end *ends = NULL;
	struct far_end slow = { 0 }, rest = { 0 };
	double total, expected;
	size_t count = 0;

	if (!verdict->stage || strcmp(verdict->stage, STAGE_NETWORK) != 0)
		return 0;
	ends = memory_alloc(snapshot->osds.count, sizeof(*ends));
	total = add_links(ends, suspect, verdict, snapshot, is_suspect);
	qsort(ends, snapshot->osds.count, sizeof(*ends), compare_ends);
	for (size_t i = 0; i < snapshot->osds.count && ends[i].loss > 0; i++)
		total += ends[i].loss;
	for (size_t i = 0; i < snapshot->osds.count; i++) {
		bool is_slow = slow.loss < SLOW_LINKS_SHARE * total && ends[i].loss > 0;
		struct far_end *sum = is_slow ? &slow : &rest;

		count += is_slow;
		sum->ops += ends[i].ops;
		sum->loss += ends[i].loss;
	}
	if (!count || count > MAX_FAR_ENDS || slow.loss < SLOW_LINKS_SHARE * total)
		return 0;
	expected = slow.loss * rest.ops / slow.ops;
	if (rest.ops < MIN_OPS || expected < SLOW_LINKS_RATIO * rest.loss ||
	    (verdict->kind == VERDICT_STALLS &&
	     (expected < MIN_EXPECTED_STALLS || verdict->stalls < MIN_EXPECTED_STALLS)))
		return 0;
	for (size_t i = 0; i < count; i++)
		ids[i] = ends[i].id;
	return count;
}
