#include "tracer/input/range.h"

#include "schema/cli/log.h"
#include "tracer/format/scalar_format.h"
#include "tracer/input/coverage.h"

#define DAY_US 86400000000
/* A stream's end is not known. This finds a time from 6 hours before its start to 18 after. */
#define ASSUMED_STREAM_US (DAY_US / 2)
#define ZONE_REMEDY                                                                          \
	"A time without a zone is local. cephtrace prints UTC: add Z to such a time, as in " \
	"10:00Z."

/* One end of the range. */
struct range_end {
	const char *option;
	const struct relative_time *given;
	uint64_t time_us;
	bool is_since;
};

struct time_text {
	char text[TIME_WIDTH + 1];
};

static struct time_text text_of(uint64_t time_us)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };
	struct time_text result = { 0 };

	format_time(&out, time_us);
	memcpy(result.text, out.bytes, min_u64(out.length, TIME_WIDTH));
	return result;
}

static struct period extent_of(const struct coverage *coverage)
{
	struct period extent = { 0 };

	for (size_t i = 0; i < coverage->count; i++)
		extent = period_around(extent, coverage->periods[i].period);
	return extent;
}

static uint64_t distance_us(struct period period, uint64_t time_us)
{
	if (time_us < period.from_us)
		return period.from_us - time_us;
	return time_us - min_u64(time_us, period.until_us);
}

/* The moment with a time of day that is nearest to the covered time. */
struct nearest_moment {
	uint64_t time_us, distance_us;
	bool is_covered_twice;
};

static struct nearest_moment find_nearest(const struct relative_time *clock,
					  const struct coverage *coverage)
{
	struct nearest_moment nearest = { .distance_us = UINT64_MAX };

	for (size_t i = 0; i < coverage->count; i++) {
		const struct period period = coverage->periods[i].period;
		int64_t first_day = (int64_t)(min_u64(period.from_us, LATEST_TIME_US) / DAY_US);

		/* Whatever the zone, these days are enough to find two moments in a long period. */
		for (int64_t day = first_day - 2; day <= first_day + 3; day++) {
			uint64_t times_us[2];

			for (size_t left = time_of_day_on(clock, day, times_us); left--;) {
				uint64_t distance = distance_us(period, times_us[left]);

				if (distance < nearest.distance_us)
					nearest = (struct nearest_moment){ times_us[left], distance,
									   false };
				else if (!distance && times_us[left] != nearest.time_us)
					nearest.is_covered_twice = true;
			}
		}
	}
	return nearest;
}

static bool find_date(struct range_end *end, const struct coverage *coverage, struct error *err)
{
	const struct period extent = extent_of(coverage);
	struct nearest_moment nearest;

	if (end->given->kind != TIME_OF_DAY)
		return true;
	nearest = find_nearest(end->given, coverage);
	end->time_us = nearest.time_us;
	if (!nearest.is_covered_twice &&
	    (!nearest.distance_us || extent.until_us - extent.from_us < DAY_US))
		return true;
	error_set(err, "%s %s is ambiguous, as the traces run from %s to %s", end->option,
		  end->given->text, text_of(extent.from_us).text, text_of(extent.until_us).text);
	return error_remedy(err, "Give the date too, as in %s %s", end->option,
			    text_of(nearest.time_us).text);
}

/* Fails if END leaves out all of the traces. Says so if a time of day leaves out nothing. */
static bool check_end(const struct range_end *end, struct period extent, struct error *err)
{
	const struct relative_time *given = end->given;
	bool is_after = end->time_us > extent.until_us;

	if (given->kind == TIME_ABSOLUTE || !distance_us(extent, end->time_us))
		return true;
	error_set(err, "%s %s means %s, %s the traces, which run from %s to %s", end->option,
		  given->text, text_of(end->time_us).text, is_after ? "after" : "before",
		  text_of(extent.from_us).text, text_of(extent.until_us).text);
	if (is_after != end->is_since) {
		if (given->kind == TIME_OF_DAY)
			log_note("%s", err->message);
		return true;
	}
	if (given->kind == TIME_OF_DAY)
		return error_remedy(err, ZONE_REMEDY);
	return error_remedy(err,
			    "%s counts back from now. To count from the traces' end, give %s %s",
			    given->text, end->option,
			    text_of(extent.until_us - min_u64(extent.until_us, given->us)).text);
}

static bool is_relative(const struct row_filter *filter)
{
	return filter->since.kind != TIME_ABSOLUTE || filter->until.kind != TIME_ABSOLUTE;
}

static bool find_dates(const struct row_filter *filter, const struct coverage *coverage,
		       struct range_end ends[2], struct error *err)
{
	ends[0] = (struct range_end){ "--since", &filter->since, filter->since_us, true };
	ends[1] = (struct range_end){ "--until", &filter->until, filter->until_us, false };
	return !coverage->count ||
	       (find_date(&ends[0], coverage, err) && find_date(&ends[1], coverage, err));
}

bool range_confirm(const struct row_filter *filter, const struct trace_summary *summary,
		   struct error *err)
{
	RELEASED_BY(coverage_release) struct coverage coverage = { 0 };
	const uint64_t used_us[2] = { filter->since_us, filter->until_us };
	struct range_end ends[2];

	if (!is_relative(filter))
		return true;
	coverage_find(&coverage, summary, ALL_TIME);
	if (!find_dates(filter, &coverage, ends, err))
		return false;
	for (size_t i = 0; coverage.count && i < 2; i++) {
		if (ends[i].time_us != used_us[i]) {
			error_set(err, "%s %s was taken as %s before the stream's end was known",
				  ends[i].option, ends[i].given->text, text_of(used_us[i]).text);
			return error_remedy(err, "Give the date too, as in %s %s", ends[i].option,
					    text_of(ends[i].time_us).text);
		}
		if (!check_end(&ends[i], extent_of(&coverage), err))
			return false;
	}
	return true;
}

static bool resolve_dates(struct row_filter *filter, struct trace_reader *reader, struct error *err)
{
	RELEASED_BY(coverage_release) struct coverage coverage = { 0 };
	struct range_end ends[2];
	uint64_t start_us;

	if (!trace_reader_peek_stream(reader, &start_us, err))
		return false;
	coverage_find(&coverage, trace_reader_summary(reader), ALL_TIME);
	start_us = min_u64(start_us, LATEST_TIME_US);
	if (start_us)
		*APPEND(coverage.periods, coverage.count) =
			(struct covered_period){ .period = { start_us,
							     start_us + ASSUMED_STREAM_US } };
	if (!find_dates(filter, &coverage, ends, err))
		return false;
	filter->since_us = ends[0].time_us;
	filter->until_us = ends[1].time_us;
	return row_filter_check_range(filter, err) &&
	       trace_reader_seek(reader, filter->since_us, filter->until_us, err);
}

bool range_resolve(struct row_filter *filter, struct trace_reader *reader, struct error *err)
{
	bool has_streams = trace_reader_awaits(reader) != AWAITS_NOTHING;

	if ((filter->since.kind == TIME_OF_DAY || filter->until.kind == TIME_OF_DAY) &&
	    !resolve_dates(filter, reader, err))
		return false;
	return has_streams || range_confirm(filter, trace_reader_summary(reader), err);
}
