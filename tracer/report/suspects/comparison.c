#include "tracer/report/suspects/comparison.h"

#include "tracer/report/suspects/stalls.h"

/* Fewer ops than this say nothing of what is usual. */
#define LEAST_PEER_OPS 8
#define CLASS_BITS 16

/* A cell, or one cause of an OSD's own cell. */
struct exhibit {
	uint32_t group; /* its cause and class, so that an OSD's own causes come first */
	uint16_t osd_count, accused_count;
	struct osd_record *const *osds;
	const struct tally *all, *open;
};

/* An OSD in the group that is being scored. */
struct member {
	const struct osd_record *osd;
	struct tally involved, accused;
	struct tally open; /* those of `accused` that no finer cause accounts for */
};

struct host {
	struct tally involved;
	const struct exhibit *latest;
};

struct comparison {
	const struct evidence *evidence;
	struct exhibit *exhibits; /* by group */
	size_t exhibit_count, osd_count;
	const uint32_t *host_of;
	struct member *members; /* by the OSD's index */
	struct host *hosts;
	struct member **present; /* those of the group */
	size_t present_count;
	double *means_us, *traffics; /* of those that have enough ops, sorted */
	size_t ranked_count;
	const struct osd_record **osds; /* by index */
	struct hash_map alone;		/* each OSD and class for which no other OSD has rows */
	bool *is_excluded;		/* by the OSD's index */
	struct stall_counts *set_aside; /* the same */
	bool has_excluded;
};

static uint32_t group_of(const struct op_class *class)
{
	return class->index << 1 | class->write;
}

static int compare_exhibits(const void *left, const void *right)
{
	const struct exhibit *a = left, *b = right;

	return COMPARE(a->group, b->group);
}

struct comparison *comparison_create(const struct evidence *evidence, const uint32_t *hosts,
				     size_t host_count)
{
	struct comparison *c = NEW(struct comparison);
	const struct osd_record *osd;
	const struct own_cell *own;
	const struct set_cell *set;

	for (size_t position = 0; (own = hash_map_next(&evidence->own_cells, &position));) {
		for (uint32_t cause = 0; cause < OWN_CAUSE_COUNT; cause++) {
			const struct tally *tally = &own->tallies[cause];

			if (tally->count)
				*APPEND(c->exhibits, c->exhibit_count) = (struct exhibit){
					cause << CLASS_BITS | group_of(own->class),
					1,
					1,
					&own->osd,
					tally,
					tally
				};
		}
	}
	for (size_t position = 0; (set = hash_map_next(&evidence->set_cells, &position));) {
		if (set->all.count)
			*APPEND(c->exhibits, c->exhibit_count) =
				(struct exhibit){ set->cause << CLASS_BITS | group_of(set->class),
						  set->osd_count,
						  set->accused_count,
						  set->osds,
						  &set->all,
						  &set->open };
	}
	if (c->exhibit_count)
		qsort(c->exhibits, c->exhibit_count, sizeof(*c->exhibits), compare_exhibits);
	c->osd_count = evidence->osds.count;
	c->osds = memory_alloc(c->osd_count, sizeof(*c->osds));
	for (size_t position = 0; (osd = hash_map_next(&evidence->osds, &position));)
		c->osds[osd->index] = osd;
	c->evidence = evidence;
	c->host_of = hosts;
	c->is_excluded = memory_alloc(c->osd_count, sizeof(*c->is_excluded));
	c->set_aside = memory_alloc(c->osd_count, sizeof(*c->set_aside));
	c->members = memory_alloc(c->osd_count, sizeof(*c->members));
	c->hosts = memory_alloc(host_count, sizeof(*c->hosts));
	c->present = memory_alloc(c->osd_count, sizeof(*c->present));
	c->means_us = memory_alloc(c->osd_count, sizeof(double));
	c->traffics = memory_alloc(c->osd_count, sizeof(double));
	return c;
}

void comparison_destroy(struct comparison *c)
{
	free(c->exhibits);
	free((void *)c->osds);
	hash_map_release(&c->alone);
	free(c->is_excluded);
	free(c->set_aside);
	free(c->members);
	free(c->hosts);
	free(c->present);
	free(c->means_us);
	free(c->traffics);
	free(c);
}

static struct tally tally_without(struct tally whole, const struct tally *part)
{
	whole.count -= part->count;
	whole.sum_us -= part->sum_us;
	whole.squares -= part->squares;
	for (size_t i = 0; i < STALL_LENGTH_COUNT; i++)
		whole.stalled[i] -= part->stalled[i];
	return whole;
}

static double traffic_of(const struct osd_record *osd)
{
	return osd_fullest_view(osd)->even_traffic;
}

static void admit(struct comparison *c, const struct exhibit *exhibit)
{
	for (size_t i = 0; i < exhibit->osd_count; i++) {
		struct member *member = &c->members[exhibit->osds[i]->index];
		struct host *host = &c->hosts[c->host_of[exhibit->osds[i]->index]];

		if (!member->osd)
			c->present[c->present_count++] = member;
		member->osd = exhibit->osds[i];
		tally_merge(&member->involved, exhibit->all);
		if (i < exhibit->accused_count) {
			tally_merge(&member->accused, exhibit->all);
			tally_merge(&member->open, exhibit->open);
		}
		if (host->latest != exhibit)
			tally_merge(&host->involved, exhibit->all);
		host->latest = exhibit;
	}
}

static int compare_doubles(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

static void rank_members(struct comparison *c)
{
	c->ranked_count = 0;
	for (size_t i = 0; i < c->present_count; i++) {
		c->traffics[i] = traffic_of(c->present[i]->osd);
		if (c->present[i]->involved.count >= LEAST_PEER_OPS)
			c->means_us[c->ranked_count++] = tally_mean_us(&c->present[i]->involved);
	}
	qsort(c->means_us, c->ranked_count, sizeof(double), compare_doubles);
	qsort(c->traffics, c->present_count, sizeof(double), compare_doubles);
}

/* The lower median of what is left of SORTED without OWN, which is one of at least two. */
static double median_of_others(const double *sorted, size_t count, double own)
{
	size_t middle = (count - 2) / 2;

	return own <= sorted[middle] ? sorted[middle + 1] : sorted[middle];
}

/* The lower median is in the OSD's favour: two of three may be busy with one PG. */
static double load_of(const struct osd_record *osd, const double *sorted, size_t count)
{
	return traffic_of(osd) / (1 + median_of_others(sorted, count, traffic_of(osd)));
}

static void add_own(struct cause_score *into, const struct tally *own)
{
	into->count += (double)own->count;
	into->observed_us += (double)own->sum_us;
	into->squares += own->squares;
	for (size_t i = 0; i < STALL_LENGTH_COUNT; i++)
		into->stalled[i] += own->stalled[i];
}

static void score_member(struct comparison *c, struct member *member, const struct tally *total,
			 struct score *score, uint32_t group)
{
	struct tally peers =
		tally_without(*total, &c->hosts[c->host_of[member->osd->index]].involved);
	const struct hash_key place = { member->osd->index, group & ((1u << CLASS_BITS) - 1), 0 };
	/* Its rows do not account for its time if no others are there to compare them with. */
	const struct tally *own = hash_map_get(&c->alone, place) ? &member->accused : &member->open;
	enum cause cause = (enum cause)(group >> CLASS_BITS);
	struct cause_score *into = &score->causes[cause];
	double count = (double)own->count, usual_us, median_us;

	if (peers.count < LEAST_PEER_OPS)
		peers = tally_without(*total, &member->involved);
	if (peers.count < LEAST_PEER_OPS && cause < ARRAY_SIZE(score->peerless))
		add_own(&score->peerless[cause], own);
	if (peers.count < LEAST_PEER_OPS && cause == CAUSE_QUEUE)
		hash_map_put(&c->alone, place, member);
	if (peers.count < LEAST_PEER_OPS || !own->count)
		return;
	/* The mean is raised by other slow OSDs, and a median of sets by this one. */
	usual_us = tally_mean_us(&peers);
	if (c->ranked_count > 2 && member->involved.count >= LEAST_PEER_OPS) {
		median_us = median_of_others(c->means_us, c->ranked_count,
					     tally_mean_us(&member->involved));
		usual_us = median_us < usual_us ? median_us : usual_us;
	}
	add_own(into, own);
	into->peer_count += (double)peers.count;
	into->expected_us += count * usual_us;
	into->variance += tally_spread(own) + tally_spread(&peers) / (double)peers.count * count *
						      (1 + count / (double)peers.count);
	for (size_t i = 0; i < STALL_LENGTH_COUNT; i++)
		into->expected_stalled[i] += count * peers.stalled[i] / (double)peers.count;
	if (c->present_count > 1)
		score->load += count * load_of(member->osd, c->traffics, c->present_count);
}

static void score_group(struct comparison *c, const struct exhibit *first,
			const struct exhibit *end, struct score *scores)
{
	struct tally total = { 0 };

	c->present_count = 0;
	for (const struct exhibit *exhibit = first; exhibit < end; exhibit++) {
		tally_merge(&total, exhibit->all);
		admit(c, exhibit);
	}
	rank_members(c);
	for (size_t i = 0; i < c->present_count; i++)
		score_member(c, c->present[i], &total, &scores[c->present[i]->osd->index],
			     first->group);
	for (size_t i = 0; i < c->present_count; i++) {
		c->hosts[c->host_of[c->present[i]->osd->index]] = (struct host){ 0 };
		*c->present[i] = (struct member){ 0 };
	}
}

/* An op has many causes of its OSD's own, or else one for all its time. */
static void add_up(struct score *score)
{
	struct cause_score *total = &score->total;
	const struct cause_score *commonest = &score->causes[0];
	double samples = 0;

	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		const struct cause_score *part = &score->causes[cause];

		samples += part->count;
		if (cause >= CAUSE_FIRST_STORE_PART && cause < OWN_CAUSE_COUNT)
			continue;
		if (cause >= CAUSE_ROUND_TRIP) {
			total->count += part->count;
			total->peer_count += part->peer_count;
		} else if (part->count > commonest->count) {
			commonest = part;
		}
		total->observed_us += part->observed_us;
		total->expected_us += part->expected_us;
		total->variance += part->variance;
		for (size_t i = 0; i < STALL_LENGTH_COUNT; i++) {
			total->stalled[i] += part->stalled[i];
			total->expected_stalled[i] += part->expected_stalled[i];
		}
	}
	total->count += commonest->count;
	total->peer_count = commonest->peer_count > total->peer_count ? commonest->peer_count
								      : total->peer_count;
	score->load = samples > 0 ? score->load / samples : 0;
}

/* Too little of its peers' traffic is seen to give it a load. */
static void score_beside_peers(const struct osd_record *osd, struct score *score)
{
	struct cause_score *store = &score->causes[CAUSE_STORE];

	if (!osd->own_store.count || score->total.count > 0)
		return;
	add_own(store, &osd->own_store);
	store->peer_count = (double)osd->peer_trips.count;
	store->expected_us = (double)osd->peer_trips.sum_us;
	store->variance = tally_spread(&osd->own_store) + tally_spread(&osd->peer_trips);
	for (size_t i = 0; i < STALL_LENGTH_COUNT; i++)
		store->expected_stalled[i] = osd->peer_trips.stalled[i];
	score->total = *store;
}

void comparison_score(struct comparison *c, enum direction direction, struct score *scores)
{
	memset(scores, 0, c->osd_count * sizeof(*scores));
	hash_map_release(&c->alone);
	for (size_t first = 0, end = 0; first < c->exhibit_count; first = end) {
		while (end < c->exhibit_count && c->exhibits[end].group == c->exhibits[first].group)
			end++;
		if (direction != (c->exhibits[first].group & 1 ? READS : WRITES))
			score_group(c, &c->exhibits[first], &c->exhibits[end], scores);
	}
	for (size_t i = 0; i < c->osd_count; i++) {
		add_up(&scores[i]);
		for (size_t length = 0; length < STALL_LENGTH_COUNT; length++)
			scores[i].stalls[length] =
				stalls_left(c->osds[i], &c->set_aside[i], length);
		if (direction != READS && !c->has_excluded)
			score_beside_peers(c->osds[i], &scores[i]);
	}
}

void comparison_exclude(struct comparison *c, const struct osd_record *osd)
{
	size_t kept = 0;

	for (size_t i = 0; i < c->exhibit_count; i++) {
		bool involved = false;

		for (size_t j = 0; j < c->exhibits[i].osd_count; j++)
			involved |= c->exhibits[i].osds[j] == osd;
		if (!involved)
			c->exhibits[kept++] = c->exhibits[i];
	}
	c->exhibit_count = kept;
	c->is_excluded[osd->index] = true;
	stalls_set_aside(c->evidence, c->is_excluded, c->set_aside);
	c->has_excluded = true;
}
