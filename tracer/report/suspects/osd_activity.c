#include "tracer/report/suspects/osd_activity.h"

#include "tracer/summary/op_summary.h"

/* STALL_LEVEL 0 means any op. Seconds are numbered from 1, so that subtracting 1 cannot wrap. */
static struct hash_key key_of(const struct osd_stats *osd, size_t stall_level, uint64_t time_us)
{
	return (struct hash_key){ osd->index, stall_level, time_us / SUMMARY_PERIOD_US + 1 };
}

void osd_activity_add(struct osd_latency_stats *stats, const struct osd_stats *osd,
		      const struct op_record *op, uint64_t latency_us)
{
	size_t level = stall_level_of(duration_or_zero(latency_us));

	bit_set_add(&stats->active_seconds, key_of(osd, 0, op->time_us));
	if (level && op->side->is_primary && op->write)
		bit_set_add(&stats->active_seconds, key_of(osd, level, op->time_us));
}

static bool is_active_near(const struct osd_latency_stats *stats, const struct osd_stats *osd,
			   size_t stall_level, uint64_t time_us)
{
	struct hash_key key = key_of(osd, stall_level, time_us);
	uint64_t second = key.c;

	for (key.c = second - 1; key.c <= second + 1; key.c++) {
		if (bit_set_has(&stats->active_seconds, key))
			return true;
	}
	return false;
}

bool osd_was_traced(const struct osd_latency_stats *stats, const struct osd_stats *osd,
		    struct period period)
{
	return osd && (is_active_near(stats, osd, 0, period.from_us) ||
		       is_active_near(stats, osd, 0, period.until_us));
}

size_t osd_longest_write_level(const struct osd_latency_stats *stats, const struct osd_stats *osd,
			       uint64_t time_us)
{
	size_t level = STALL_LENGTH_COUNT;

	while (level && !is_active_near(stats, osd, level, time_us))
		level--;
	return level;
}
