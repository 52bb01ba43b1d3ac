#include "tracer/report/suspects/verdict.h"

/* To be slow */
#define SLOW_RATIO 2.0
#define SLOW_OP_EXCESS_US 500.0
#define SLOW_TOTAL_EXCESS_US 100000.0
#define SLOW_LEAST_OPS 20.0
#define SLOW_STANDARD_ERRORS 5.0

/* To be busy instead */
#define BUSY_LOAD 1.1
#define BUSY_WORK_RATIO 4.0

/* To be uncertain instead: limits on the waits that a busy CPU can cause by chance */
#define MAX_CPU_WAIT_RMS_US 10000.0
#define MAX_CPU_WAIT_OVER_USUAL 3.0
#define SMALL_CPU_WAIT_US 1000.0 /* per op; chance can add this even to the fastest ops */

/* To stall */
#define LONG_TAIL_LOAD 1.5
#define STALL_RATE_RATIO 5.0
#define STALL_OVER_USUAL 4.0
#define STALL_LEAST_SHARE 0.005
#define STALL_CHANCE 0.01
static const unsigned least_stalls[STALL_LENGTH_COUNT] = { 8, 5, 3, 3, 2, 1 };

/* The stages that can be blamed, each of one or two causes. */
enum blamed {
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
	enum cause first, second;
} blames[BLAME_COUNT] = {
	{ "store", CAUSE_STORE, CAUSE_COUNT },
	{ "osd", CAUSE_PRIMARY_OSD, CAUSE_REPLICA_OSD },
	{ "dispatch", CAUSE_DISPATCH, CAUSE_COUNT },
	{ STAGE_NETWORK, CAUSE_CLIENT_LINK, CAUSE_PEER_LINK },
	{ "queue", CAUSE_QUEUE, CAUSE_COUNT },
	{ "throttle", CAUSE_THROTTLE, CAUSE_COUNT },
	{ "recv", CAUSE_RECEIVE, CAUSE_COUNT },
	{ NULL, CAUSE_ROUND_TRIP, CAUSE_CLIENT },
};

/* Where an OSD does work, and the least share of all lost time and of the ops that can blame it. */
static const struct {
	enum blamed stage;
	double share, of_ops;
	bool holds_many; /* ops at once, which one freeze catches together */
} working_stages[] = { { BLAME_STORE, 0.05, 0.1, true },
		       { BLAME_OSD, 0.05, 0.1, true },
		       { BLAME_DISPATCH, 0.02, 0.002, false } };
#define WORKING_LEAST_OPS 16

/* The least share of the lost time, and of the stalled ops, that blames the network. */
#define NETWORK_SHARE 0.15
#define NETWORK_STALLED_SHARE 0.05
/* The same for a working stage, before the queue that it holds up. */
#define BEFORE_QUEUE_SHARE 0.15

static struct cause_score score_in(const struct score *score, enum blamed stage)
{
	struct cause_score sum = score->causes[blames[stage].first];
	const struct cause_score *more;

	if (blames[stage].second == CAUSE_COUNT)
		return sum;
	more = &score->causes[blames[stage].second];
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

/* N stalled ops took at most the root of N times the sum of all squares. */
static bool is_slow_without_stalls(const struct cause_score *in, int stall_length)
{
	double margin_us = in->observed_us - SLOW_RATIO * in->expected_us;

	return margin_us >= 0 && margin_us * margin_us >= in->stalled[stall_length] * in->squares;
}

/* Of those that are slow for many ops, the one that is most so; BLAME_COUNT if there is none. */
static enum blamed steadily_slow_stage(const struct score *score, const struct verdict *verdict)
{
	enum blamed worst = BLAME_COUNT;
	double worst_ratio = SLOW_RATIO;

	for (size_t i = 0; i < ARRAY_SIZE(working_stages); i++) {
		struct cause_score in = score_in(score, working_stages[i].stage);
		double ops = in.observed_us * in.observed_us /
			     (in.squares + 1); /* that share its time */
		double ratio = in.observed_us / (in.expected_us + 1);

		/* With no peer any time stands out, and says nothing of where the stalls are. */
		if (verdict->kind == VERDICT_STALLS && in.peer_count == 0)
			continue;
		if (verdict->kind == VERDICT_STALLS && working_stages[i].holds_many &&
		    !is_slow_without_stalls(&in, verdict->stall_length))
			continue;
		if (ratio >= worst_ratio && ops >= WORKING_LEAST_OPS &&
		    ops >= working_stages[i].of_ops * in.count &&
		    score_excess_us(&in) >=
			    working_stages[i].share * score_excess_us(&score->total)) {
			worst = working_stages[i].stage;
			worst_ratio = ratio;
		}
	}
	return worst;
}

/* Of the stalled ops if the verdict is that it stalls, and otherwise of the lost time. */
static double share_of(const struct score *score, enum blamed stage, const struct verdict *verdict)
{
	struct cause_score in = score_in(score, stage);
	int length = verdict->stall_length;

	/* No link is that slow by nature, so one needs no peer to stand out. */
	if (verdict->kind == VERDICT_STALLS && stage == BLAME_NETWORK)
		in.stalled[length] += score->peerless[CAUSE_CLIENT_LINK].stalled[length] +
				      score->peerless[CAUSE_PEER_LINK].stalled[length];
	if (verdict->kind == VERDICT_STALLS)
		return (in.stalled[length] - in.expected_stalled[length]) /
		       score->total.stalled[length];
	return score_excess_us(&in) / score_excess_us(&score->total);
}

/*
 * A slow stage backs up into those before it, which then hold more of the time than it does: a slow
 * store into the queue, a slow messenger into the sockets. An OSD that is frozen as a whole is
 * caught in every stage, but by a few ops each time, and only then does it leave its sockets
 * unread.
 */
static enum blamed stage_to_blame(const struct score *score, const struct verdict *verdict)
{
	enum blamed worst = steadily_slow_stage(score, verdict), working;

	if (worst != BLAME_COUNT)
		return worst;
	if (share_of(score, BLAME_NETWORK, verdict) >=
		    (verdict->kind == VERDICT_STALLS ? NETWORK_STALLED_SHARE : NETWORK_SHARE) &&
	    share_of(score, BLAME_UNKNOWN, verdict) < 0.5)
		return BLAME_NETWORK;
	worst = 0;
	for (enum blamed stage = 1; stage < BLAME_COUNT; stage++)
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

static const char *store_stage_to_blame(const struct score *score)
{
	for (size_t i = 0; i < STORE_PART_COUNT; i++) {
		if (2 * score_excess_us(&score->causes[CAUSE_FIRST_STORE_PART + i]) >
		    score_excess_us(&score->causes[CAUSE_STORE]))
			return stage_names[MAIN_STAGE_COUNT + i];
	}
	return NULL;
}

static bool is_slower(const struct cause_score *total)
{
	double excess_us = score_excess_us(total);

	return total->count >= SLOW_LEAST_OPS &&
	       total->observed_us >= SLOW_RATIO * total->expected_us &&
	       excess_us >= SLOW_OP_EXCESS_US * total->count && excess_us >= SLOW_TOTAL_EXCESS_US &&
	       excess_us * excess_us >=
		       SLOW_STANDARD_ERRORS * SLOW_STANDARD_ERRORS * total->variance;
}

/* Whether the time lost IN one cause is small, and is made of short waits that vary widely. */
static bool looks_like_cpu_waits(const struct cause_score *in, const struct cause_score *total)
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
static bool is_slower_without_cpu_waits(const struct score *score)
{
	static const enum cause with_cpu_waits[] = { CAUSE_QUEUE, CAUSE_CLIENT_LINK,
						     CAUSE_PEER_LINK, CAUSE_ROUND_TRIP,
						     CAUSE_CLIENT };
	struct cause_score rest = score->total;

	for (size_t i = 0; i < ARRAY_SIZE(with_cpu_waits); i++) {
		const struct cause_score *in = &score->causes[with_cpu_waits[i]];

		if (looks_like_cpu_waits(in, &score->total)) {
			rest.observed_us -= score_excess_us(in);
			rest.variance -= in->variance;
		}
	}
	return is_slower(&rest);
}

/* How many ops it had at once, on average, while it had any. */
static double depth_of(const struct osd_record *osd)
{
	const struct occupancy *views[] = { &osd->for_clients, &osd->for_primaries, &osd->inside };
	double deepest = 1;

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		double depth = (double)views[i]->sum_us / ((double)views[i]->busy_us + 1);

		deepest = depth > deepest ? depth : deepest;
	}
	return deepest;
}

/*
 * An op that finds N others ahead of it may take N times as long, and more: in an OSD at full
 * stretch the threads compete for the CPU. But a little more traffic does not make a long queue,
 * and the time in the store grows less than that.
 */
static bool traffic_accounts_for_it(const struct osd_record *osd, const struct score *score)
{
	const struct cause_score *store = &score->causes[CAUSE_STORE];
	double ratio = score->total.observed_us / score->total.expected_us;

	return score->load >= BUSY_LOAD && ratio <= BUSY_WORK_RATIO * depth_of(osd) &&
	       ratio <= SLOW_RATIO * score->load * score->load &&
	       (store->observed_us <= SLOW_RATIO * score->load * store->expected_us ||
		2 * score_excess_us(store) < score_excess_us(&score->total));
}

static enum verdict_kind verdict_on_mean(const struct osd_record *osd, const struct score *score)
{
	if (!is_slower(&score->total))
		return VERDICT_NORMAL;
	if (traffic_accounts_for_it(osd, score))
		return VERDICT_BUSY;
	return is_slower_without_cpu_waits(score) ? VERDICT_SLOW : VERDICT_UNCERTAIN;
}

/* Poisson's probability of COUNT or more is less than this. */
static double chance_of(uint64_t count, double expected)
{
	double chance = 1;

	for (uint64_t i = 1; i <= min_u64(count, 1000); i++)
		chance *= expected * (double)min_u64(count, 1000) / (double)count / (double)i;
	return chance;
}

static uint64_t stall_count(const struct score *score, size_t length)
{
	return min_u64(score->stalls[length], (uint64_t)score->total.stalled[length]);
}

/*
 * A long queue makes a long tail too. The ops that fill it may have no peers, and then only the few
 * compared ones that share their shard wait as long as they do.
 */
static double usual_when_busy_us(const struct osd_record *osd, const struct score *score,
				 double in_stalls_us)
{
	const struct occupancy *all = osd_fullest_view(osd);
	double compared_us = (score->total.observed_us - in_stalls_us) / score->total.count;
	double overall_us = ((double)all->sum_us - in_stalls_us) / (all->traffic + 1);

	return (score->load < 5 ? score->load - 0.5 : 4.5) *
	       (overall_us > compared_us ? overall_us : compared_us);
}

static bool stalls_for(const struct osd_record *osd, const struct score *score, size_t length,
		       size_t osd_count)
{
	const struct cause_score *total = &score->total;
	double stalled = total->stalled[length], expected = total->expected_stalled[length];
	double length_us = (double)stall_lengths_us[length];
	uint64_t stalls = stall_count(score, length);
	double usual_us = score->load >= LONG_TAIL_LOAD
				  ? usual_when_busy_us(osd, score, stalled * length_us)
				  : total->expected_us / total->count;

	return stalls >= least_stalls[length] && stalled >= STALL_RATE_RATIO * expected &&
	       length_us >= STALL_OVER_USUAL * usual_us && score_excess_us(total) > 0 &&
	       stalled * length_us >= STALL_LEAST_SHARE * total->expected_us &&
	       chance_of(stalls, (double)stalls * expected / stalled) * (double)osd_count <
		       STALL_CHANCE;
}

static void name_stage(struct verdict *verdict, const struct score *score)
{
	enum blamed stage = stage_to_blame(score, verdict);

	verdict->stage = blames[stage].stage;
	verdict->in_stage = score_in(score, stage);
	verdict->store_stage = stage == BLAME_STORE ? store_stage_to_blame(score) : NULL;
}

/* Others saw that it is slow. If its own rows hold most of that time, they show where. */
static void name_stage_without_peers(struct verdict *verdict, const struct score *score)
{
	struct score alone = { .total = score->total };
	double inside_us = 0;

	memcpy(alone.causes, score->peerless, sizeof(score->peerless));
	for (enum cause cause = 0; cause < CAUSE_FIRST_STORE_PART; cause++)
		inside_us += alone.causes[cause].observed_us;
	if (2 * inside_us >= score->total.observed_us)
		name_stage(verdict, &alone);
}

struct verdict verdict_on(const struct osd_record *osd, const struct score *score, size_t osd_count)
{
	struct verdict verdict = { VERDICT_NOT_COMPARED, .stall_length = -1 };
	const struct cause_score *total = &score->total;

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
	    (verdict.kind != VERDICT_SLOW || total->stalled[0] < total->count / 10))
		verdict.kind = VERDICT_STALLS;
	if (verdict.kind == VERDICT_NORMAL && total->count < SLOW_LEAST_OPS)
		verdict.kind = VERDICT_NOT_COMPARED;
	if (verdict.kind >= VERDICT_UNCERTAIN)
		return verdict;
	name_stage(&verdict, score);
	if (!verdict.stage)
		name_stage_without_peers(&verdict, score);
	/* Where the two were compared as one, most of the time is in the longer. */
	if (verdict.stage == blames[BLAME_STORE].stage &&
	    osd->levelled_osd_us > osd->levelled_store_us) {
		verdict.stage = blames[BLAME_OSD].stage;
		verdict.store_stage = NULL;
	}
	return verdict;
}
