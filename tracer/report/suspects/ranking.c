#include "tracer/report/suspects/ranking.h"

#define MAX_ROUNDS 128

struct inquiry {
	struct ranking *ranking; /* whose `osds` are by index until the end */
	struct comparison *comparison;
	struct score *scores;
	bool *named;
};

/* The time lost alone would favour a busy OSD, and the time lost per op one with a few ops. */
static double weight_of(const struct cause_score *total)
{
	double excess_us = score_excess_us(total);

	return total->count > 0
		       ? excess_us * (excess_us < 0 ? -excess_us : excess_us) / total->count
		       : 0;
}

static int tier_of(const struct verdict *verdict)
{
	return verdict_accuses(verdict)		 ? 0
	       : verdict->kind <= VERDICT_NORMAL ? 1
						 : (int)verdict->kind;
}

static int compare_osds(const void *left, const void *right)
{
	const struct ranked_osd *a = left, *b = right;
	int a_kind = tier_of(&a->verdict), b_kind = tier_of(&b->verdict);
	int order = COMPARE(a_kind, b_kind);

	order = order ?: COMPARE(weight_of(&b->total), weight_of(&a->total));
	order = order ?: name_compare(a->osd->cluster, b->osd->cluster);
	return order ?: COMPARE(a->osd->id, b->osd->id);
}

static void take_score(struct ranked_osd *osd, const struct score *score, struct verdict verdict,
		       enum direction direction)
{
	osd->total = score->total;
	osd->load = score->load;
	osd->verdict = verdict;
	osd->direction = direction;
}

/* Long writes that are no slower than at its peers can hide slow reads, and the other way round. */
static void judge_direction(struct inquiry *inquiry, enum direction direction)
{
	struct ranking *ranking = inquiry->ranking;

	comparison_score(inquiry->comparison, direction, inquiry->scores);
	for (size_t i = 0; i < ranking->osd_count; i++) {
		struct ranked_osd *osd = &ranking->osds[i];
		struct verdict verdict =
			verdict_on(osd->osd, &inquiry->scores[i], ranking->osd_count);

		if (!inquiry->named[i] &&
		    (direction == READS_AND_WRITES ||
		     (verdict.kind == VERDICT_SLOW && !verdict_accuses(&osd->verdict)) ||
		     (verdict.kind == VERDICT_UNCERTAIN && osd->verdict.kind == VERDICT_NORMAL)))
			take_score(osd, &inquiry->scores[i], verdict, direction);
	}
}

/* Whether OSD had as strong a case against it as SUSPECT, which went with SUSPECT's ops. */
static bool was_rival(const struct ranked_osd *before, const struct ranked_osd *osd,
		      const struct ranked_osd *suspect)
{
	return verdict_accuses(&before->verdict) &&
	       weight_of(&before->total) >= 0.9 * weight_of(&suspect->total) &&
	       !verdict_accuses(&osd->verdict) &&
	       score_excess_us(&osd->total) < 0.1 * score_excess_us(&before->total);
}

/* Returns the worst suspect that is not yet named, or NULL. LATEST was named last. */
static struct ranked_osd *judge(struct inquiry *inquiry, struct ranked_osd *latest)
{
	struct ranking *ranking = inquiry->ranking;
	SCOPED_FREE struct ranked_osd *before = memory_alloc(ranking->osd_count, sizeof(*before));
	struct ranked_osd *worst = NULL;

	memcpy(before, ranking->osds, ranking->osd_count * sizeof(*before));
	for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++)
		judge_direction(inquiry, direction);
	for (size_t i = 0; i < ranking->osd_count; i++) {
		struct ranked_osd *osd = &ranking->osds[i];

		if (inquiry->named[i])
			continue;
		if (latest && was_rival(&before[i], osd, latest) &&
		    latest->alternative_count < MAX_ALTERNATIVES)
			latest->alternatives[latest->alternative_count++] = osd->osd->id;
		if (latest && before[i].verdict.kind != VERDICT_NOT_COMPARED &&
		    osd->verdict.kind == VERDICT_NOT_COMPARED)
			osd->verdict.kind = VERDICT_EXPLAINED;
		if (verdict_accuses(&osd->verdict) && (!worst || compare_osds(osd, worst) < 0))
			worst = osd;
	}
	return worst;
}

static void find_suspects(struct ranking *ranking, struct comparison *comparison)
{
	SCOPED_FREE struct score *scores = memory_alloc(ranking->osd_count, sizeof(*scores));
	SCOPED_FREE bool *named = memory_alloc(ranking->osd_count, sizeof(*named));
	struct inquiry inquiry = { ranking, comparison, scores, named };
	struct ranked_osd *worst = NULL;

	for (size_t round = 0; (worst = judge(&inquiry, worst)) && round < MAX_ROUNDS; round++) {
		named[worst->osd->index] = true;
		comparison_exclude(comparison, worst->osd);
	}
	ranking->has_more_suspects = worst;
}

/* An OSD whose host is not known is a host of its own, with no name. */
static void place_osds(struct ranking *ranking, const struct osd_tree *tree, uint32_t *hosts)
{
	RELEASED_BY(hash_map_release) struct hash_map numbers = { 0 };

	for (size_t i = 0; i < ranking->osd_count; i++) {
		struct ranked_osd *osd = &ranking->osds[i];
		struct value in_tree =
			value_string(tree ? osd_tree_host(tree, osd->osd->id) : NULL);
		struct value in_rows = name_value(osd->osd->host);
		const uint32_t *known;

		osd->host = names_intern(&ranking->host_names, &in_tree)
				    ?: names_intern(&ranking->host_names, &in_rows);
		known = hash_map_get(&numbers, (struct hash_key){ .a = name_serial(osd->host) });
		hosts[i] = known ? *known : (uint32_t)ranking->host_count;
		if (known)
			continue;
		APPEND(ranking->hosts, ranking->host_count)->name = osd->host;
		if (osd->host)
			hash_map_put(&numbers, (struct hash_key){ .a = name_serial(osd->host) },
				     &hosts[i]);
	}
}

static int compare_hosts(const void *left, const void *right)
{
	const struct ranked_host *a = left, *b = right;
	int order = COMPARE(!!b->suspects, !!a->suspects);

	order = order ?: COMPARE(weight_of(&b->total), weight_of(&a->total));
	return order ?: name_compare(a->name, b->name);
}

static void rank_hosts(struct ranking *ranking, const uint32_t *hosts)
{
	size_t kept = 0;

	for (size_t i = 0; i < ranking->osd_count; i++) {
		const struct ranked_osd *osd = &ranking->osds[i];
		struct ranked_host *host = &ranking->hosts[hosts[i]];

		host->osds += osd->total.count > 0 || osd->verdict.kind == VERDICT_EXPLAINED;
		host->is_only = ranking->host_count == 1;
		host->suspects += verdict_accuses(&osd->verdict);
		host->total.count += osd->total.count;
		host->total.observed_us += osd->total.observed_us;
		host->total.expected_us += osd->total.expected_us;
	}
	for (size_t i = 0; i < ranking->host_count; i++) {
		if (ranking->hosts[i].name && ranking->hosts[i].osds)
			ranking->hosts[kept++] = ranking->hosts[i];
	}
	ranking->host_count = kept;
	if (kept)
		qsort(ranking->hosts, kept, sizeof(*ranking->hosts), compare_hosts);
}

static void drop_unselected(struct ranking *ranking)
{
	size_t kept = 0;

	for (size_t i = 0; i < ranking->osd_count; i++) {
		if (ranking->osds[i].osd->is_selected)
			ranking->osds[kept++] = ranking->osds[i];
	}
	ranking->osd_count = kept;
}

void ranking_make(struct ranking *ranking, const struct evidence *evidence,
		  const struct osd_tree *tree)
{
	SCOPED_FREE uint32_t *hosts = memory_alloc(evidence->osds.count, sizeof(*hosts));
	SCOPED(comparison) comparison = NULL;
	const struct osd_record *osd;

	*ranking = (struct ranking){ .osd_count = evidence->osds.count };
	ranking->osds = memory_alloc(ranking->osd_count, sizeof(*ranking->osds));
	for (size_t position = 0; (osd = hash_map_next(&evidence->osds, &position));)
		ranking->osds[osd->index].osd = osd;
	place_osds(ranking, tree, hosts);
	comparison = comparison_create(evidence, hosts, ranking->host_count);
	find_suspects(ranking, comparison);
	rank_hosts(ranking, hosts);
	drop_unselected(ranking);
	qsort(ranking->osds, ranking->osd_count, sizeof(*ranking->osds), compare_osds);
	for (size_t i = 0; i < ranking->osd_count; i++)
		ranking->suspect_count += verdict_accuses(&ranking->osds[i].verdict);
}

void ranking_release(struct ranking *ranking)
{
	free(ranking->osds);
	free(ranking->hosts);
	names_release(&ranking->host_names);
}
