#include "tracer/summary/measures.h"

const char *const measure_names[MEASURE_COUNT] = {
	[MEASURE_LATENCY] = "latency",
	[MEASURE_STAGE] = "stage",
	[MEASURE_DELAY] = "delay",
	[MEASURE_THREAD_WAIT] = "thread_wait",
	[MEASURE_STORE_WORK] = "store_work",
	[MEASURE_ROUND_TRIP] = "round_trip",
	[MEASURE_LATE_ROUND_TRIP] = "late_round_trip",
	[MEASURE_MEAN_ROUND_TRIP] = "mean_round_trip",
};

struct receiver {
	measurement_taker *take;
	void *context;
};

uint64_t mean_round_trip_us_of(const struct op_record *primary)
{
	uint64_t sum_us = 0, count = 0;

	for (const struct op_record_peer *peer = primary->peers;
	     peer < primary->peers + primary->peer_count; peer++) {
		uint64_t round_trip_us = peer_round_trip_us(primary, peer);

		if (peer->own || peer->reads || peer->osd == primary->osd ||
		    !duration_known(round_trip_us))
			continue;
		sum_us += round_trip_us;
		count++;
	}
	return count ? sum_us / count : DURATION_UNKNOWN;
}

static void give(struct receiver to, enum measure measure, struct value name, int32_t osd,
		 uint64_t time_us)
{
	if (duration_known(time_us))
		to.take(to.context, &(struct measurement){ measure, name, osd, time_us });
}

static void give_stages(struct receiver to, const struct op_record *part)
{
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		give(to, MEASURE_STAGE, value_string(stage_names[stage]), NO_OSD,
		     part->stages[stage]);
	give(to, MEASURE_THREAD_WAIT, ABSENT_VALUE, NO_OSD, thread_wait_us_of(part->stages));
	give(to, MEASURE_STORE_WORK, ABSENT_VALUE, NO_OSD, store_work_us_of(part->stages));
	if (duration_known(part->stages[STAGE_STORE]))
		give(to, MEASURE_MEAN_ROUND_TRIP, ABSENT_VALUE, NO_OSD,
		     mean_round_trip_us_of(part));
}

void part_measure(const struct op_record *part, measurement_taker *take, void *context)
{
	const struct receiver to = { take, context };
	enum measure trip = primary_lags(part) ? MEASURE_LATE_ROUND_TRIP : MEASURE_ROUND_TRIP;

	give(to, MEASURE_LATENCY, ABSENT_VALUE, part->side->is_replica ? part->primary : NO_OSD,
	     part->latency_us);
	if (part->stages)
		give_stages(to, part);
	for (size_t i = 0; i < part->delay_count; i++)
		give(to, MEASURE_DELAY, name_value(part->delays[i].reason), NO_OSD,
		     duration_or_zero(part->delays[i].latency_us));
	for (size_t i = 0; i < part->peer_count; i++) {
		const struct op_record_peer *peer = &part->peers[i];

		if (peer->osd != part->osd)
			give(to, trip,
			     value_string(op_record_kind(&op_sides[SIDE_REPLICA], !peer->reads)),
			     peer->osd, peer_round_trip_us(part, peer));
	}
}
