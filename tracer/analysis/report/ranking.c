#include "tracer/analysis/report/ranking.h"

#define MOST_ROUNDS 128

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

	return COMPARE(a_kind, b_kind) ?: COMPARE(weight_of(&b->total), weight_of(&a->total)) ?: name_compare(a->osd->cluster, b->osd->cluster) ?: COMPARE(a->osd->id, b->osd->id);
}

/* Returns the worst suspect that is not yet named, or NULL. */
static struct ranked_osd *judge(struct inquiry *inquiry, struct ranked_osd *latest)
{
	struct ranking *ranking = inquiry->ranking;
	struct ranked_osd *worst = NULL;

	comparison_score(inquiry->comparison, inquiry->scores);
	for (size_t i = 0; i < ranking->osd_count; i++) {
		struct ranked_osd *osd = &ranking->osds[i];
		const struct score *score = &inquiry->scores[i];
		bool was_rival, was_compared = latest && osd->verdict.kind != VERDICT_NOT_COMPARED;

		if (inquiry->named[i])
			continue;
		was_rival = latest && verdict_accuses(&osd->verdict) &&
			    weight_of(&osd->total) >= 0.9 * weight_of(&latest->total) &&
			    score->total.observed_us < osd->total.observed_us &&
			    score_excess_us(&score->total) < 0.1 * score_excess_us(&osd->total);
		if (was_rival && latest->alternative_count < MOST_ALTERNATIVES)
			latest->alternatives[latest->alternative_count++] = osd->osd->id;
		osd->total = score->total;
		osd->load = score->load;
		osd->verdict = verdict_on(osd->osd, score, ranking->osd_count);
		if (was_compared && osd->verdict.kind == VERDICT_NOT_COMPARED)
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

	for (size_t round = 0; (worst = judge(&inquiry, worst)) && round < MOST_ROUNDS; round++) {
		named[worst->osd->index] = true;
		comparison_exclude(comparison, worst->osd);
	}
}

/* An OSD whose host is not known is a host of its own, with no name. */
static void place_osds(struct ranking *ranking, const struct osd_tree *tree, struct names *names,
		       uint32_t *hosts)
{
	RELEASED_BY(hash_map_release) struct hash_map numbers = { 0 };

	for (size_t i = 0; i < ranking->osd_count; i++) {
		struct ranked_osd *osd = &ranking->osds[i];
		struct value in_tree =
			value_string(tree ? osd_tree_host(tree, osd->osd->id) : NULL);
		const uint32_t *known;

		osd->host = names_intern(names, &in_tree) ?: osd->osd->host;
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

	return COMPARE(!!b->suspects, !!a->suspects) ?: COMPARE(weight_of(&b->total), weight_of(&a->total)) ?: name_compare(a->name, b->name);
}

static void rank_hosts(struct ranking *ranking, const uint32_t *hosts)
{
	size_t kept = 0;

	for (size_t i = 0; i < ranking->osd_count; i++) {
		const struct ranked_osd *osd = &ranking->osds[i];
		struct ranked_host *host = &ranking->hosts[hosts[i]];

		host->osds += osd->total.count > 0;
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

void ranking_make(struct ranking *ranking, const struct evidence *evidence,
		  const struct osd_tree *tree, struct names *names)
{
	SCOPED_FREE uint32_t *hosts = memory_alloc(evidence->osds.count, sizeof(*hosts));
	SCOPED(comparison) comparison = NULL;
	const struct osd_record *osd;

	*ranking = (struct ranking){ .osd_count = evidence->osds.count };
	ranking->osds = memory_alloc(ranking->osd_count, sizeof(*ranking->osds));
	for (size_t position = 0; (osd = hash_map_next(&evidence->osds, &position));)
		ranking->osds[osd->index].osd = osd;
	place_osds(ranking, tree, names, hosts);
	comparison = comparison_create(evidence, hosts, ranking->host_count);
	find_suspects(ranking, comparison);
	rank_hosts(ranking, hosts);
	qsort(ranking->osds, ranking->osd_count, sizeof(*ranking->osds), compare_osds);
	for (size_t i = 0; i < ranking->osd_count; i++)
		ranking->suspect_count += verdict_accuses(&ranking->osds[i].verdict);
}

void ranking_release(struct ranking *ranking)
{
	free(ranking->osds);
	free(ranking->hosts);
}
