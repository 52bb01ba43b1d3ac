#include "tracer/report/suspects/comparison.h"

#include "tracer/report/suspects/stalls.h"

/* Fewer ops than this do not show what is usual. */
#define MIN_PEER_OPS 8
#define CLASS_BITS 16

/*
 * The samples of one component and class, for one OSD or one set of OSDs. A cell is compared only
 * with the cells that have the same `group` and `device_classes`.
 */
struct compared_cell {
	uint32_t group; /* the component and the class; single OSDs' components sort first */
	uint16_t osd_count, candidate_count;
	struct osd_stats *const *osds;
	const struct tally *all, *unexplained;
	uint32_t device_classes; /* the candidates' `class_bit`s, if their disks matter */
};

/* An OSD in the group that is being scored. */
struct group_osd {
	const struct osd_stats *osd;
	struct tally involved;	  /* the samples of all cells that include this OSD */
	struct tally candidate;	  /* the samples whose time this OSD may have spent */
	struct tally unexplained; /* the `candidate` samples that no finer component explains */
};

struct group_host {
	struct tally involved;
	const struct compared_cell *latest;
};

struct comparison {
	const struct osd_latency_stats *snapshot;
	struct compared_cell *cells; /* by group */
	size_t cell_count, osd_count;
	const uint32_t *host_of;
	struct group_osd *members; /* by the OSD's index */
	struct group_host *hosts;
	struct group_osd **present; /* the OSDs of the group */
	size_t present_count;
	double *means_us, *traffics; /* sorted; means only of OSDs with enough ops */
	size_t ranked_count;
	const struct osd_stats **osds;	  /* by index */
	struct hash_map peerless_classes; /* by OSD and class: no other OSD has such rows */
	bool *is_excluded;		  /* by the OSD's index */
	struct stall_counts *set_aside;	  /* by the OSD's index */
	bool has_excluded;
};

static uint32_t group_of(enum component component, const struct op_class *class)
{
	return component << CLASS_BITS | class->index << 1 | class->write;
}

static int compare_groups(const void *left, const void *right)
{
	const struct compared_cell *a = left, *b = right;

	return COMPARE(a->group, b->group) ?: COMPARE(a->device_classes, b->device_classes);
}

/* Ops pile up in the stages before a disk, and the stage `osd` reads metadata from it. */
static bool depends_on_disk(enum component component)
{
	return component != COMPONENT_RECEIVE && component != COMPONENT_DISPATCH &&
	       component != COMPONENT_CLIENT_LINK && component != COMPONENT_PEER_LINK;
}

static void add_compared_cell(struct comparison *c, enum component component,
			      const struct op_class *class, struct compared_cell cell)
{
	if (!cell.all->count)
		return;
	cell.group = group_of(component, class);
	for (size_t i = 0; depends_on_disk(component) && i < cell.candidate_count; i++)
		cell.device_classes |= cell.osds[i]->class_bit;
	*APPEND(c->cells, c->cell_count) = cell;
}

struct comparison *comparison_create(const struct osd_latency_stats *snapshot,
				     const uint32_t *hosts, size_t host_count)
{
	struct comparison *c = NEW(struct comparison);
	const struct osd_stats *osd;
	const struct osd_cell *own;
	const struct osd_set_cell *set;

	for (size_t position = 0; (own = hash_map_next(&snapshot->osd_cells, &position));) {
		for (enum component component = 0; component < OSD_COMPONENT_COUNT; component++)
			add_compared_cell(c, component, own->class,
					  (struct compared_cell){
						  .osd_count = 1,
						  .candidate_count = 1,
						  .osds = &own->osd,
						  .all = &own->tallies[component],
						  .unexplained = &own->tallies[component],
					  });
	}
	for (size_t position = 0; (set = hash_map_next(&snapshot->set_cells, &position));)
		add_compared_cell(c, set->component, set->class,
				  (struct compared_cell){
					  .osd_count = set->osd_count,
					  .candidate_count = set->candidate_count,
					  .osds = set->osds,
					  .all = &set->all,
					  .unexplained = &set->unexplained,
				  });
	if (c->cell_count)
		qsort(c->cells, c->cell_count, sizeof(*c->cells), compare_groups);
	c->osd_count = snapshot->osds.count;
	c->osds = memory_alloc(c->osd_count, sizeof(*c->osds));
	for (size_t position = 0; (osd = hash_map_next(&snapshot->osds, &position));)
		c->osds[osd->index] = osd;
	c->snapshot = snapshot;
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
	free(c->cells);
	free((void *)c->osds);
	hash_map_release(&c->peerless_classes);
	free(c->is_excluded);
	free(c->set_aside);
	free(c->members);
	free(c->hosts);
	free(c->present);
	free(c->means_us);
	free(c->traffics);
	free(c);
}

static struct tally tally_without(struct tally whole, const struct tally *subset)
{
	whole.count -= subset->count;
	whole.sum_us -= subset->sum_us;
	whole.squares -= subset->squares;
	for (size_t i = 0; i < STALL_LENGTH_COUNT; i++)
		whole.stalled[i] -= subset->stalled[i];
	return whole;
}

static double traffic_of(const struct osd_stats *osd)
{
	return osd_fullest_load(osd)->scaled_traffic;
}

static void add_to_group(struct comparison *c, const struct compared_cell *cell)
{
	for (size_t i = 0; i < cell->osd_count; i++) {
		struct group_osd *member = &c->members[cell->osds[i]->index];
		struct group_host *host = &c->hosts[c->host_of[cell->osds[i]->index]];

		if (!member->osd)
			c->present[c->present_count++] = member;
		member->osd = cell->osds[i];
		tally_merge(&member->involved, cell->all);
		if (i < cell->candidate_count) {
			tally_merge(&member->candidate, cell->all);
			tally_merge(&member->unexplained, cell->unexplained);
		}
		if (host->latest != cell)
			tally_merge(&host->involved, cell->all);
		host->latest = cell;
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
		if (c->present[i]->involved.count >= MIN_PEER_OPS)
			c->means_us[c->ranked_count++] = tally_mean_us(&c->present[i]->involved);
	}
	qsort(c->means_us, c->ranked_count, sizeof(double), compare_doubles);
	qsort(c->traffics, c->present_count, sizeof(double), compare_doubles);
}

/* The lower median of SORTED without its element OWN. COUNT is at least 2. */
static double median_of_others(const double *sorted, size_t count, double own)
{
	size_t middle = (count - 2) / 2;

	return own <= sorted[middle] ? sorted[middle + 1] : sorted[middle];
}

/*
 * OSD's traffic divided by the other OSDs' median. The lower median is used, because two OSDs of
 * three may be busy with the same PG.
 */
static double load_of(const struct osd_stats *osd, const double *sorted, size_t count)
{
	return traffic_of(osd) / (1 + median_of_others(sorted, count, traffic_of(osd)));
}

static void add_own(struct component_score *into, const struct tally *own)
{
	into->count += (double)own->count;
	into->observed_us += (double)own->sum_us;
	into->squares += own->squares;
	for (size_t i = 0; i < STALL_LENGTH_COUNT; i++)
		into->stalled[i] += own->stalled[i];
}

static void score_member(struct comparison *c, struct group_osd *member, const struct tally *total,
			 struct osd_score *score, uint32_t group)
{
	struct tally peers =
		tally_without(*total, &c->hosts[c->host_of[member->osd->index]].involved);
	const struct hash_key osd_and_class = { member->osd->index,
						group & ((1u << CLASS_BITS) - 1), 0 };
	/* The OSD's rows explain nothing if no other OSD has rows to compare them with. */
	const struct tally *own = hash_map_get(&c->peerless_classes, osd_and_class)
					  ? &member->candidate
					  : &member->unexplained;
	enum component component = (enum component)(group >> CLASS_BITS);
	struct component_score *into = &score->components[component];
	double count = (double)own->count, usual_us, median_us;

	if (peers.count < MIN_PEER_OPS)
		peers = tally_without(*total, &member->involved);
	if (peers.count < MIN_PEER_OPS && component < ARRAY_SIZE(score->peerless))
		add_own(&score->peerless[component], own);
	if (peers.count < MIN_PEER_OPS && component == COMPONENT_QUEUE)
		hash_map_put(&c->peerless_classes, osd_and_class, member);
	if (peers.count < MIN_PEER_OPS || !own->count)
		return;
	/*
	 * Use the lower of the peers' mean and their median. Other slow OSDs inflate the mean, and
	 * this OSD inflates the median through the sets that it shares with its peers.
	 */
	usual_us = tally_mean_us(&peers);
	if (c->ranked_count > 2 && member->involved.count >= MIN_PEER_OPS) {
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

static void score_group(struct comparison *c, const struct compared_cell *first,
			const struct compared_cell *end, struct osd_score *scores)
{
	struct tally total = { 0 };

	c->present_count = 0;
	for (const struct compared_cell *cell = first; cell < end; cell++) {
		tally_merge(&total, cell->all);
		add_to_group(c, cell);
	}
	rank_members(c);
	for (size_t i = 0; i < c->present_count; i++)
		score_member(c, c->present[i], &total, &scores[c->present[i]->osd->index],
			     first->group);
	for (size_t i = 0; i < c->present_count; i++) {
		c->hosts[c->host_of[c->present[i]->osd->index]] = (struct group_host){ 0 };
		*c->present[i] = (struct group_osd){ 0 };
	}
}

/* An op has either several components inside its OSD, or one for its whole latency. */
static void add_up(struct osd_score *score)
{
	struct component_score *total = &score->total;
	const struct component_score *commonest = &score->components[0];
	double samples = 0;

	for (enum component component = 0; component < COMPONENT_COUNT; component++) {
		const struct component_score *piece = &score->components[component];

		samples += piece->count;
		if (component >= COMPONENT_FIRST_STORE_STAGE && component < OSD_COMPONENT_COUNT)
			continue;
		if (component >= COMPONENT_ROUND_TRIP) {
			total->count += piece->count;
			total->peer_count += piece->peer_count;
		} else if (piece->count > commonest->count) {
			commonest = piece;
		}
		total->observed_us += piece->observed_us;
		total->expected_us += piece->expected_us;
		total->variance += piece->variance;
		for (size_t i = 0; i < STALL_LENGTH_COUNT; i++) {
			total->stalled[i] += piece->stalled[i];
			total->expected_stalled[i] += piece->expected_stalled[i];
		}
	}
	total->count += commonest->count;
	total->peer_count = commonest->peer_count > total->peer_count ? commonest->peer_count
								      : total->peer_count;
	score->load = samples > 0 ? score->load / samples : 0;
}

/*
 * If no other OSD was traced, compares OSD's store time with its round trips to its peers. The
 * score's `load` stays unknown, as too little of the peers' traffic is seen.
 */
static void score_store_by_round_trips(const struct osd_stats *osd, struct osd_score *score)
{
	struct component_score *store = &score->components[COMPONENT_STORE];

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

void comparison_score(struct comparison *c, enum direction direction, struct osd_score *scores)
{
	memset(scores, 0, c->osd_count * sizeof(*scores));
	hash_map_release(&c->peerless_classes);
	for (size_t first = 0, end = 0; first < c->cell_count; first = end) {
		while (end < c->cell_count && !compare_groups(&c->cells[end], &c->cells[first]))
			end++;
		if (direction != (c->cells[first].group & 1 ? READS : WRITES))
			score_group(c, &c->cells[first], &c->cells[end], scores);
	}
	for (size_t i = 0; i < c->osd_count; i++) {
		add_up(&scores[i]);
		for (size_t length = 0; length < STALL_LENGTH_COUNT; length++)
			scores[i].stalls[length] =
				stalls_left(c->osds[i], &c->set_aside[i], length);
		if (direction != READS && !c->has_excluded && !c->snapshot->has_several_classes)
			score_store_by_round_trips(c->osds[i], &scores[i]);
	}
}

void comparison_exclude(struct comparison *c, const struct osd_stats *osd)
{
	size_t kept = 0;

	for (size_t i = 0; i < c->cell_count; i++) {
		bool involved = false;

		for (size_t j = 0; j < c->cells[i].osd_count; j++)
			involved |= c->cells[i].osds[j] == osd;
		if (!involved)
			c->cells[kept++] = c->cells[i];
	}
	c->cell_count = kept;
	c->is_excluded[osd->index] = true;
	stalls_set_aside(c->snapshot, c->is_excluded, c->set_aside);
	c->has_excluded = true;
}
