#include "tracer/assemble/osd/plausibility.h"

/* The dequeue stamp normally precedes the event `reached_pg` by less than this. */
#define USUAL_DEQUEUE_NS 1000000000
/* The clock may have been stepped before the recording, while the request was open. */
#define MAX_CLOCK_STEP_NS (86400 * 1000000000ull)

#define AT(id) (&snapshot->fields->at[F_##id])

/* The stamps of a request's last event of each name, or 0. */
struct event_stamps {
	uint64_t header_read, throttled, all_read, queued, reached, started, commit_sent, done;
	bool has_unreadable_stamp;
};

static struct event_stamps read_event_stamps(const struct osd_fields *fields)
{
	struct event_stamps stamps = { 0 };
	/* A message that an OSD sends to itself may lack the messenger's stamps. */
	const struct {
		const char *name;
		uint64_t *stamp_ns;
		bool is_required;
	} events[] = {
		{ "header_read", &stamps.header_read, false },
		{ "throttled", &stamps.throttled, false },
		{ "all_read", &stamps.all_read, false },
		{ "queued_for_pg", &stamps.queued, true },
		{ "reached_pg", &stamps.reached, true },
		{ "started", &stamps.started, true },
		{ "commit_sent", &stamps.commit_sent, true },
		{ "done", &stamps.done, true },
	};

	for (size_t i = 0; i < osd_fields_count(fields, F_EVENTS); i++) {
		const struct value *name = osd_fields_member(fields, F_EVENTS, i, F_NAME);

		for (size_t j = 0; j < ARRAY_SIZE(events); j++) {
			if (!value_is_text(name, events[j].name))
				continue;
			*events[j].stamp_ns = osd_fields_event_ns(fields, i);
			stamps.has_unreadable_stamp |=
				events[j].is_required && !*events[j].stamp_ns;
		}
	}
	return stamps;
}

static bool differs(const struct osd_fields *fields, enum osd_field member, uint64_t event_ns)
{
	return event_ns && event_ns != osd_fields_stamp_ns(fields, member);
}

/* A stamp may be unset, except for the time of receipt, which every request has. */
static bool are_stamps_possible(const struct wall_clock *clock,
				const struct request_snapshot *snapshot)
{
	static const enum osd_field members[] = { F_RECEIVED, F_THROTTLED, F_ALL_READ, F_DEQUEUED };

	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		uint64_t stamp_ns = osd_fields_stamp_ns(snapshot->fields, members[i]);

		if ((stamp_ns || members[i] == F_RECEIVED) &&
		    !wall_clock_is_near(clock, stamp_ns, snapshot->time_ns,
					snapshot->time_ns + MAX_CLOCK_STEP_NS, MAX_CLOCK_STEP_NS))
			return false;
	}
	return true;
}

/*
 * The dequeue stamp usually comes just before `reached_pg`. It is later if the PG is being deleted,
 * when the request is dequeued once more with no event. It can be much earlier if the thread waits
 * for the disk, and before `queued_for_pg` if the clock was set back.
 */
static bool fits_dequeuing(const struct event_stamps *events, uint64_t dequeued_ns)
{
	if (dequeued_ns > events->reached)
		return dequeued_ns <= events->done || !events->reached;
	return dequeued_ns >= events->queued || events->reached - dequeued_ns <= USUAL_DEQUEUE_NS;
}

static enum misreading check_end(const struct wall_clock *clock,
				 const struct request_snapshot *snapshot,
				 const struct event_stamps *events)
{
	const struct osd_constants *bits = snapshot->constants;
	uint64_t points = AT(POINTS)->u;

	if (!events->done)
		return MISREAD_EVENTS;
	/* An OSD can stall for any time between the event `done` and the hit. */
	if (!wall_clock_is_near(clock, events->done, snapshot->time_ns, MAX_CLOCK_STEP_NS,
				MAX_DONE_TO_HIT_NS) ||
	    !fits_dequeuing(events, osd_fields_stamp_ns(snapshot->fields, F_DEQUEUED)))
		return MISREAD_STAMPS;
	if (value_present(AT(POINTS)) &&
	    ((points && !events->queued) || !(points & bits->point_started) != !events->started ||
	     !(points & bits->point_commit_sent) != !events->commit_sent))
		return MISREAD_POINTS;
	return MISREAD_NOTHING;
}

enum misreading plausibility_find_misreading(const struct wall_clock *clock,
					     const struct request_snapshot *snapshot)
{
	const struct osd_fields *fields = snapshot->fields;
	struct event_stamps events;

	if (!AT(TRACKED)->u || (!snapshot->is_end && !value_present(AT(EVENTS))))
		return are_stamps_possible(clock, snapshot) ? MISREAD_NOTHING : MISREAD_STAMPS;
	events = read_event_stamps(fields);
	if (events.has_unreadable_stamp || differs(fields, F_RECEIVED, events.header_read) ||
	    differs(fields, F_THROTTLED, events.throttled) ||
	    differs(fields, F_ALL_READ, events.all_read) ||
	    (!events.header_read && !are_stamps_possible(clock, snapshot)))
		return MISREAD_STAMPS;
	/* A list that is cut lacks its last events, but not its first. */
	if (AT(EVENTS)->state == VALUE_CUT)
		return events.queued ? MISREAD_NOTHING : MISREAD_EVENTS;
	if (!snapshot->is_end)
		return osd_fields_count(fields, F_EVENTS) ? MISREAD_NOTHING : MISREAD_EVENTS;
	return check_end(clock, snapshot, &events);
}
