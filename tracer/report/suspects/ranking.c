#include "tracer/report/suspects/ranking.h"

#include "tracer/report/suspects/device_classes.h"
#include "tracer/report/suspects/paused_primary.h"

#define MAX_ROUNDS 128

struct suspect_search {
	struct ranking *ranking; /* its `osds` are in index order until the search ends */
	struct comparison *comparison;
	struct osd_score *scores;
	bool *is_suspect;
};

/* Total lost time would single out busy OSDs, and lost time per op those with few ops. */
static double weight_of(const struct component_score *total)
{
	double excess_us = score_excess_us(total);

	return total->count > 0
		       ? excess_us * (excess_us < 0 ? -excess_us : excess_us) / total->count
		       : 0;
}

static int tier_of(const struct verdict *verdict)
{
	if (verdict_is_suspect(verdict))
		return 0;
	return verdict->kind <= VERDICT_NORMAL ? 1 : (int)verdict->kind;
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

static void take_score(struct ranked_osd *osd, const struct osd_score *score,
		       struct verdict verdict, enum direction direction)
{
	osd->total = score->total;
	osd->load = score->load;
	osd->verdict = verdict;
	osd->direction = direction;
}

/* Judges one DIRECTION, since writes that are slow on every OSD can hide one OSD's slow reads. */
static void judge_direction(struct suspect_search *search, enum direction direction)
{
	struct ranking *ranking = search->ranking;

	comparison_score(search->comparison, direction, search->scores);
	for (size_t i = 0; i < ranking->osd_count; i++) {
		struct ranked_osd *osd = &ranking->osds[i];
		struct verdict verdict =
			verdict_on(osd->osd, &search->scores[i], ranking->osd_count);

		if (!search->is_suspect[i] &&
		    (direction == READS_AND_WRITES ||
		     (verdict.kind == VERDICT_SLOW && !verdict_is_suspect(&osd->verdict)) ||
		     (verdict.kind == VERDICT_UNCERTAIN && osd->verdict.kind == VERDICT_NORMAL)))
			take_score(osd, &search->scores[i], verdict, direction);
	}
}

/* Whether OSD looked as slow as SUSPECT, and is cleared once SUSPECT's ops are set aside. */
static bool is_alternative(const struct ranked_osd *before, const struct ranked_osd *osd,
			   const struct ranked_osd *suspect)
{
	return verdict_is_suspect(&before->verdict) &&
	       weight_of(&before->total) >= 0.9 * weight_of(&suspect->total) &&
	       !verdict_is_suspect(&osd->verdict) &&
	       score_excess_us(&osd->total) < 0.1 * score_excess_us(&before->total);
}

static bool has_alternative(const struct ranked_osd *suspect, int32_t id)
{
	for (size_t i = 0; i < suspect->alternative_count; i++) {
		if (suspect->alternatives[i] == id)
			return true;
	}
	return false;
}

/* Returns the worst suspect that is not yet named, or NULL. LATEST was named last. */
static struct ranked_osd *judge(struct suspect_search *search, struct ranked_osd *latest)
{
	struct ranking *ranking = search->ranking;
	SCOPED_FREE struct ranked_osd *before = memory_alloc(ranking->osd_count, sizeof(*before));
	struct ranked_osd *worst = NULL;

	memcpy(before, ranking->osds, ranking->osd_count * sizeof(*before));
	for (enum direction direction = 0; direction < DIRECTION_COUNT; direction++)
		judge_direction(search, direction);
	for (size_t i = 0; i < ranking->osd_count; i++) {
		struct ranked_osd *osd = &ranking->osds[i];

		if (search->is_suspect[i])
			continue;
		if (latest && is_alternative(&before[i], osd, latest) &&
		    !has_alternative(latest, osd->osd->id) &&
		    latest->alternative_count < MAX_ALTERNATIVES)
			latest->alternatives[latest->alternative_count++] = osd->osd->id;
		if (latest && before[i].verdict.kind != VERDICT_NOT_COMPARED &&
		    osd->verdict.kind == VERDICT_NOT_COMPARED)
			osd->verdict.kind = VERDICT_EXPLAINED;
		if (verdict_is_suspect(&osd->verdict) && (!worst || compare_osds(osd, worst) < 0))
			worst = osd;
	}
	return worst;
}

static void add_paused_primary(struct ranked_osd *suspect, const struct osd_latency_stats *snapshot)
{
	const struct osd_stats *primary = primary_that_may_have_paused(
		snapshot, suspect->osd, score_excess_us(&suspect->total));

	if (primary)
		suspect->alternatives[suspect->alternative_count++] = primary->id;
}

static void find_suspects(struct ranking *ranking, struct comparison *comparison)
{
	SCOPED_FREE struct osd_score *scores = memory_alloc(ranking->osd_count, sizeof(*scores));
	SCOPED_FREE bool *is_suspect = memory_alloc(ranking->osd_count, sizeof(*is_suspect));
	struct suspect_search search = { ranking, comparison, scores, is_suspect };
	struct ranked_osd *worst = NULL;

	for (size_t round = 0; (worst = judge(&search, worst)) && round < MAX_ROUNDS; round++) {
		worst->far_end_count = far_ends_find(worst->far_ends, worst->osd, &worst->verdict,
						     &ranking->stats, is_suspect);
		add_paused_primary(worst, &ranking->stats);
		is_suspect[worst->osd->index] = true;
		comparison_exclude(comparison, worst->osd);
	}
	ranking->has_more_suspects = worst;
}

/* An OSD whose host is not known is a host of its own, with no name. */
static void assign_hosts(struct ranking *ranking, const struct osd_tree *tree, uint32_t *hosts)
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
		host->suspects += verdict_is_suspect(&osd->verdict);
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

void ranking_make(struct ranking *ranking, const struct osd_latency_stats *stats,
		  const struct origin_times *times, const struct osd_tree *tree)
{
	SCOPED_FREE uint32_t *hosts = NULL;
	SCOPED(comparison) comparison = NULL;
	const struct osd_stats *osd;

	*ranking = (struct ranking){ 0 };
	osd_latency_stats_snapshot(&ranking->stats, stats, times);
	ranking->osd_count = ranking->stats.osds.count;
	ranking->osds = memory_alloc(ranking->osd_count, sizeof(*ranking->osds));
	hosts = memory_alloc(ranking->osd_count, sizeof(*hosts));
	device_classes_assign(&ranking->stats, stats, tree, &ranking->class_names);
	for (size_t position = 0; (osd = hash_map_next(&ranking->stats.osds, &position));)
		ranking->osds[osd->index] =
			(struct ranked_osd){ osd, .device_class = osd->device_class };
	assign_hosts(ranking, tree, hosts);
	comparison = comparison_create(&ranking->stats, hosts, ranking->host_count);
	find_suspects(ranking, comparison);
	rank_hosts(ranking, hosts);
	drop_unselected(ranking);
	qsort(ranking->osds, ranking->osd_count, sizeof(*ranking->osds), compare_osds);
	for (size_t i = 0; i < ranking->osd_count; i++)
		ranking->suspect_count += verdict_is_suspect(&ranking->osds[i].verdict);
}

void ranking_release(struct ranking *ranking)
{
	free(ranking->osds);
	free(ranking->hosts);
	osd_latency_stats_reset(&ranking->stats);
	names_release(&ranking->host_names);
	names_release(&ranking->class_names);
}
