#include "tracer/report/suspects/verdict.h"

/* The limits for VERDICT_SLOW */
#define SLOW_RATIO 2.0
#define SLOW_OP_EXCESS_US 500.0
#define SLOW_TOTAL_EXCESS_US 100000.0
#define SLOW_MIN_OPS 20.0
#define SLOW_STANDARD_ERRORS 5.0

/* The limits for VERDICT_BUSY */
#define BUSY_LOAD 1.1
#define BUSY_WORK_RATIO 4.0

/* The limits for VERDICT_UNCERTAIN: the waits that a busy CPU can add by chance */
#define MAX_CPU_WAIT_RMS_US 10000.0
#define MAX_CPU_WAIT_OVER_USUAL 3.0
#define SMALL_CPU_WAIT_US 1000.0 /* per op; chance can add this even to the fastest ops */

/* The limits for VERDICT_STALLS */
#define LONG_TAIL_LOAD 1.5
#define STALL_RATE_RATIO 5.0
#define STALL_OVER_USUAL 4.0
#define STALL_MIN_SHARE 0.005
#define STALL_CHANCE 0.01
#define MANY_OPS_SHARE 0.1 /* with so many more long ops, it is VERDICT_SLOW instead */
static const unsigned min_stalls[STALL_LENGTH_COUNT] = { 8, 5, 3, 3, 2, 1 };

/* The stages that can be blamed, each made of one or two components. */
enum blamed_stage {
	BLAME_STORE,
	BLAME_OSD,
	BLAME_DISPATCH,
	BLAME_NETWORK,
	BLAME_QUEUE,
	BLAME_THROTTLE,
	BLAME_RECEIVE,
	BLAME_UNKNOWN,
	BLAME_COUNT,
};

static const struct {
	const char *stage;
	enum component first, second;
} blamed_stages[BLAME_COUNT] = {
	{ "store", COMPONENT_STORE, COMPONENT_COUNT },
	{ "osd", COMPONENT_PRIMARY_OSD, COMPONENT_REPLICA_OSD },
	{ "dispatch", COMPONENT_DISPATCH, COMPONENT_COUNT },
	{ STAGE_NETWORK, COMPONENT_CLIENT_LINK, COMPONENT_PEER_LINK },
	{ "queue", COMPONENT_QUEUE, COMPONENT_COUNT },
	{ "throttle", COMPONENT_THROTTLE, COMPONENT_COUNT },
	{ "recv", COMPONENT_RECEIVE, COMPONENT_COUNT },
	{ NULL, COMPONENT_ROUND_TRIP, COMPONENT_CLIENT },
};

/*
 * The stages in which an OSD works, as opposed to waits. To be blamed, a stage must have at least
 * these shares of the lost time and of the ops.
 */
static const struct {
	enum blamed_stage stage;
	double min_share_of_time, min_share_of_ops;
	bool holds_many; /* it holds many ops at once, so one freeze delays them all */
} working_stages[] = { { BLAME_STORE, 0.05, 0.1, true },
		       { BLAME_OSD, 0.05, 0.1, true },
		       { BLAME_DISPATCH, 0.02, 0.002, false } };
#define WORKING_MIN_OPS 16

/* The network is blamed from this share of the lost time, or of the stalled ops. */
#define NETWORK_SHARE 0.15
#define NETWORK_STALLED_SHARE 0.05
/* A working stage with at least this share is blamed in place of the queue before it. */
#define BEFORE_QUEUE_SHARE 0.15

static struct component_score score_in(const struct osd_score *score, enum blamed_stage stage)
{
	struct component_score sum = score->components[blamed_stages[stage].first];
	const struct component_score *more;

	if (blamed_stages[stage].second == COMPONENT_COUNT)
		return sum;
	more = &score->components[blamed_stages[stage].second];
	sum.count += more->count;
	sum.peer_count += more->peer_count;
	sum.observed_us += more->observed_us;
	sum.expected_us += more->expected_us;
	sum.squares += more->squares;
	for (size_t i = 0; i < STALL_LENGTH_COUNT; i++) {
		sum.stalled[i] += more->stalled[i];
		sum.expected_stalled[i] += more->expected_stalled[i];
	}
	return sum;
}

/* N stalled ops took at most sqrt(N * the sum of all squares), by Cauchy-Schwarz. */
static bool is_slow_without_stalls(const struct component_score *in, int stall_length)
{
	double margin_us = in->observed_us - SLOW_RATIO * in->expected_us;

	return margin_us >= 0 && margin_us * margin_us >= in->stalled[stall_length] * in->squares;
}

/* The slowest of the working stages that are slow for many ops, or BLAME_COUNT. */
static enum blamed_stage steadily_slow_stage(const struct osd_score *score,
					     const struct verdict *verdict)
{
	enum blamed_stage worst = BLAME_COUNT;
	double worst_ratio = SLOW_RATIO;

	for (size_t i = 0; i < ARRAY_SIZE(working_stages); i++) {
		struct component_score in = score_in(score, working_stages[i].stage);
		/* The effective number of ops over which the stage's time is spread. */
		double ops = in.observed_us * in.observed_us / (in.squares + 1);
		double ratio = in.observed_us / (in.expected_us + 1);

		/* With no peer to compare with, any stage would look slow. */
		if (verdict->kind == VERDICT_STALLS && in.peer_count == 0)
			continue;
		if (verdict->kind == VERDICT_STALLS && working_stages[i].holds_many &&
		    !is_slow_without_stalls(&in, verdict->stall_length))
			continue;
		if (ratio >= worst_ratio && ops >= WORKING_MIN_OPS &&
		    ops >= working_stages[i].min_share_of_ops * in.count &&
		    score_excess_us(&in) >=
			    working_stages[i].min_share_of_time * score_excess_us(&score->total)) {
			worst = working_stages[i].stage;
			worst_ratio = ratio;
		}
	}
	return worst;
}

/* STAGE's share of the stalled ops for VERDICT_STALLS, and otherwise of the lost time. */
static double share_of(const struct osd_score *score, enum blamed_stage stage,
		       const struct verdict *verdict)
{
	struct component_score in = score_in(score, stage);
	int length = verdict->stall_length;

	/* A healthy link never stalls, so count its stalls even with no peer to compare with. */
	if (verdict->kind == VERDICT_STALLS && stage == BLAME_NETWORK)
		in.stalled[length] += score->peerless[COMPONENT_CLIENT_LINK].stalled[length] +
				      score->peerless[COMPONENT_PEER_LINK].stalled[length];
	if (verdict->kind == VERDICT_STALLS)
		return (in.stalled[length] - in.expected_stalled[length]) /
		       score->total.stalled[length];
	return score_excess_us(&in) / score_excess_us(&score->total);
}

/*
 * A slow stage makes ops pile up in the stages before it, which then hold most of the time: a slow
 * store fills the queue, and a slow messenger fills the sockets. So a working stage that is slow
 * for many ops is blamed first. An OSD that freezes as a whole is slow in every stage, but for only
 * a few ops in each. It shows as time on the network, because it leaves its sockets unread.
 */
static enum blamed_stage stage_to_blame(const struct osd_score *score,
					const struct verdict *verdict)
{
	enum blamed_stage worst = steadily_slow_stage(score, verdict), working;

	if (worst != BLAME_COUNT)
		return worst;
	if (share_of(score, BLAME_NETWORK, verdict) >=
		    (verdict->kind == VERDICT_STALLS ? NETWORK_STALLED_SHARE : NETWORK_SHARE) &&
	    share_of(score, BLAME_UNKNOWN, verdict) < 0.5)
		return BLAME_NETWORK;
	worst = 0;
	for (enum blamed_stage stage = 1; stage < BLAME_COUNT; stage++)
		worst = share_of(score, stage, verdict) > share_of(score, worst, verdict) ? stage
											  : worst;
	working = share_of(score, BLAME_OSD, verdict) > share_of(score, BLAME_STORE, verdict)
			  ? BLAME_OSD
			  : BLAME_STORE;
	return (worst == BLAME_QUEUE || worst == BLAME_THROTTLE) &&
			       share_of(score, working, verdict) >= BEFORE_QUEUE_SHARE
		       ? working
		       : worst;
}

static const char *store_stage_to_blame(const struct osd_score *score)
{
	for (size_t i = 0; i < STORE_STAGE_COUNT; i++) {
		if (2 * score_excess_us(&score->components[COMPONENT_FIRST_STORE_STAGE + i]) >
		    score_excess_us(&score->components[COMPONENT_STORE]))
			return stage_names[MAIN_STAGE_COUNT + i];
	}
	return NULL;
}

static bool is_slower(const struct component_score *total)
{
	double excess_us = score_excess_us(total);

	return total->count >= SLOW_MIN_OPS &&
	       total->observed_us >= SLOW_RATIO * total->expected_us &&
	       excess_us >= SLOW_OP_EXCESS_US * total->count && excess_us >= SLOW_TOTAL_EXCESS_US &&
	       excess_us * excess_us >=
		       SLOW_STANDARD_ERRORS * SLOW_STANDARD_ERRORS * total->variance;
}

/* Whether the time lost IN one component is small, and is made of short waits that vary widely. */
static bool looks_like_cpu_waits(const struct component_score *in,
				 const struct component_score *total)
{
	double excess_us = score_excess_us(in), mean_us, mean_square, op_excess_us;

	if (excess_us <= 0)
		return false;
	mean_us = in->observed_us / in->count;
	mean_square = in->squares / in->count;
	op_excess_us = excess_us / in->count;
	return mean_square < MAX_CPU_WAIT_RMS_US * MAX_CPU_WAIT_RMS_US &&
	       mean_square - mean_us * mean_us > op_excess_us * op_excess_us &&
	       (excess_us < MAX_CPU_WAIT_OVER_USUAL * total->expected_us ||
		op_excess_us < SMALL_CPU_WAIT_US);
}

/*
 * The queue includes an op thread's wait for a CPU, and a link includes that of several threads at
 * both ends. On a busy host, the same healthy threads can wait longer than others for many seconds,
 * so comparing more ops does not average this out.
 */
static bool is_slower_without_cpu_waits(const struct osd_score *score)
{
	static const enum component with_cpu_waits[] = { COMPONENT_QUEUE, COMPONENT_CLIENT_LINK,
							 COMPONENT_PEER_LINK, COMPONENT_ROUND_TRIP,
							 COMPONENT_CLIENT };
	struct component_score rest = score->total;

	for (size_t i = 0; i < ARRAY_SIZE(with_cpu_waits); i++) {
		const struct component_score *in = &score->components[with_cpu_waits[i]];

		if (looks_like_cpu_waits(in, &score->total)) {
			rest.observed_us -= score_excess_us(in);
			rest.variance -= in->variance;
		}
	}
	return is_slower(&rest);
}

/* How many ops the OSD had at once, on average, while it had any. */
static double depth_of(const struct osd_stats *osd)
{
	const struct osd_load *views[] = { &osd->from_clients, &osd->from_primaries, &osd->inside };
	double deepest = 1;

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		double depth = (double)views[i]->sum_us / ((double)views[i]->busy_us + 1);

		deepest = depth > deepest ? depth : deepest;
	}
	return deepest;
}

/*
 * An op that finds N others ahead of it may take N times as long, or longer, since a saturated
 * OSD's threads compete for the CPU. But a little more traffic does not make a long queue, and the
 * time in the store grows more slowly than the queue.
 */
static bool traffic_accounts_for_it(const struct osd_stats *osd, const struct osd_score *score)
{
	const struct component_score *store = &score->components[COMPONENT_STORE];
	double ratio = score->total.observed_us / score->total.expected_us;

	return score->load >= BUSY_LOAD && ratio <= BUSY_WORK_RATIO * depth_of(osd) &&
	       ratio <= SLOW_RATIO * score->load * score->load &&
	       (store->observed_us <= SLOW_RATIO * score->load * store->expected_us ||
		2 * score_excess_us(store) < score_excess_us(&score->total));
}

static enum verdict_kind verdict_on_mean(const struct osd_stats *osd, const struct osd_score *score)
{
	if (!is_slower(&score->total))
		return VERDICT_NORMAL;
	if (traffic_accounts_for_it(osd, score))
		return VERDICT_BUSY;
	return is_slower_without_cpu_waits(score) ? VERDICT_SLOW : VERDICT_UNCERTAIN;
}

/* An upper bound on the Poisson probability of COUNT or more events. */
static double chance_of(uint64_t count, double expected)
{
	double chance = 1;

	for (uint64_t i = 1; i <= min_u64(count, 1000); i++)
		chance *= expected * (double)min_u64(count, 1000) / (double)count / (double)i;
	return chance;
}

static uint64_t stall_count(const struct osd_score *score, size_t length)
{
	return min_u64(score->stalls[length], (uint64_t)score->total.stalled[length]);
}

/*
 * The latency that OSD's load can explain, since a long queue also makes a long tail of latencies.
 * The ops that fill the queue may not have been compared, if no other OSD has similar ops. Of the
 * compared ops, only the few in the same queue shard then wait as long.
 */
static double usual_when_busy_us(const struct osd_stats *osd, const struct osd_score *score,
				 double in_stalls_us)
{
	const struct osd_load *all = osd_fullest_load(osd);
	double compared_us = (score->total.observed_us - in_stalls_us) / score->total.count;
	double overall_us = ((double)all->sum_us - in_stalls_us) / (all->traffic + 1);

	return (score->load < 5 ? score->load - 0.5 : 4.5) *
	       (overall_us > compared_us ? overall_us : compared_us);
}

static bool stalls_for(const struct osd_stats *osd, const struct osd_score *score, size_t length,
		       size_t osd_count)
{
	const struct component_score *total = &score->total;
	double stalled = total->stalled[length], expected = total->expected_stalled[length];
	double length_us = (double)stall_lengths_us[length];
	uint64_t stalls = stall_count(score, length);
	double usual_us = score->load >= LONG_TAIL_LOAD
				  ? usual_when_busy_us(osd, score, stalled * length_us)
				  : total->expected_us / total->count;

	return stalls >= min_stalls[length] && stalled >= STALL_RATE_RATIO * expected &&
	       length_us >= STALL_OVER_USUAL * usual_us && score_excess_us(total) > 0 &&
	       stalled * length_us >= STALL_MIN_SHARE * total->expected_us &&
	       chance_of(stalls, (double)stalls * expected / stalled) * (double)osd_count <
		       STALL_CHANCE;
}

/* On a busy host, any OSD has many ops of the shortest lengths, so the peers' ops set the bar. */
static bool has_many_long_ops(const struct component_score *total)
{
	for (size_t i = 0; i < STALL_LENGTH_COUNT; i++) {
		if (total->stalled[i] - total->expected_stalled[i] >= MANY_OPS_SHARE * total->count)
			return true;
	}
	return false;
}

static void name_stage(struct verdict *verdict, const struct osd_stats *osd,
		       const struct osd_score *score)
{
	enum blamed_stage stage = stage_to_blame(score, verdict);

	verdict->in_stage = score_in(score, stage);
	/* Where `osd` and `store` were compared as one stage, blame the longer of them. */
	if (stage == BLAME_STORE && osd->merged_osd_us > osd->merged_store_us)
		stage = BLAME_OSD;
	verdict->stage = blamed_stages[stage].stage;
	verdict->store_stage = stage == BLAME_STORE ? store_stage_to_blame(score) : NULL;
}

/* Others saw that the OSD is slow. If its own rows hold most of that time, they show where. */
static void name_stage_without_peers(struct verdict *verdict, const struct osd_stats *osd,
				     const struct osd_score *score)
{
	struct osd_score peerless = { .total = score->total };
	double inside_us = 0;

	memcpy(peerless.components, score->peerless, sizeof(score->peerless));
	for (enum component component = 0; component < COMPONENT_FIRST_STORE_STAGE; component++)
		inside_us += peerless.components[component].observed_us;
	if (2 * inside_us >= score->total.observed_us)
		name_stage(verdict, osd, &peerless);
}

struct verdict verdict_on(const struct osd_stats *osd, const struct osd_score *score,
			  size_t osd_count)
{
	struct verdict verdict = { VERDICT_NOT_COMPARED, .stall_length = -1 };
	const struct component_score *total = &score->total;

	if (total->count == 0)
		return verdict;
	for (size_t i = 0; i < STALL_LENGTH_COUNT; i++) {
		if (stalls_for(osd, score, i, osd_count)) {
			verdict.stall_length = (int)i;
			verdict.stalls = stall_count(score, i);
		}
	}
	verdict.kind = verdict_on_mean(osd, score);
	if (verdict.stall_length >= 0 &&
	    (verdict.kind != VERDICT_SLOW || !has_many_long_ops(total)))
		verdict.kind = VERDICT_STALLS;
	if (verdict.kind == VERDICT_NORMAL && total->count < SLOW_MIN_OPS)
		verdict.kind = VERDICT_NOT_COMPARED;
	if (verdict.kind >= VERDICT_UNCERTAIN)
		return verdict;
	name_stage(&verdict, osd, score);
	if (!verdict.stage)
		name_stage_without_peers(&verdict, osd, score);
	return verdict;
}
