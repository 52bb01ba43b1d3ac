#include "tracer/request/waterfall.h"

/* What waited for a part. */
struct frame {
	const struct op_record *waiter;
	uint64_t start_us, duration_us;
	bool has_remainder;
	int64_t remainder_us;
};

static void add(struct waterfall *waterfall, struct bar bar)
{
	uint64_t end_us = bar.start_us + bar.gap_length_us + duration_or_zero(bar.duration_us);

	waterfall->start_us = min_u64(waterfall->start_us, bar.start_us);
	waterfall->end_us = max_u64(waterfall->end_us, end_us);
	*APPEND(waterfall->bars, waterfall->count) = bar;
}

static uint64_t add_stage(struct waterfall *waterfall, struct bar bar, enum stage stage,
			  uint64_t duration_us)
{
	bar.stage = stage;
	bar.duration_us = duration_us;
	if (duration_us != DURATION_ABSENT)
		add(waterfall, bar);
	return duration_or_zero(duration_us);
}

static void add_details(struct waterfall *waterfall, struct bar bar, enum stage stage)
{
	const struct op_record *part = bar.part;

	bar.depth++;
	for (size_t i = 0; stage == STAGE_DELAY && i < part->delay_count; i++) {
		bar.reason = part->delays[i].reason;
		bar.start_us += add_stage(waterfall, bar, stage, part->delays[i].latency_us);
	}
	for (size_t i = MAIN_STAGE_COUNT; stage == STAGE_STORE && i < STAGE_COUNT; i++)
		bar.start_us += add_stage(waterfall, bar, (enum stage)i, part->stages[i]);
}

/* A partial write to shards waits for their reads before it stores. */
static uint64_t wait_before_store_us(const struct op_record *part)
{
	uint64_t longest_us = 0;

	for (size_t i = 0; part->write && i < part->peer_count; i++) {
		if (part->peers[i].reads)
			longest_us =
				max_u64(longest_us, duration_or_zero(part->peers[i].latency_us));
	}
	return min_u64(longest_us, duration_or_zero(part->stages[STAGE_PEER_WAIT]));
}

/* Sets when reads and when writes were sent to peers. */
static void add_stages(struct waterfall *waterfall, struct bar bar, uint64_t sent_us[static 2])
{
	const uint64_t *stages = bar.part->stages;
	uint64_t early_wait_us = wait_before_store_us(bar.part);

	bar.kind = BAR_STAGE;
	bar.depth++;
	for (enum stage stage = 0; stage < MAIN_STAGE_COUNT; stage++) {
		uint64_t duration_us =
			stages[stage] - (stage == STAGE_PEER_WAIT ? early_wait_us : 0);

		if (stage == STAGE_STORE) {
			sent_us[false] = bar.start_us;
			bar.start_us += add_stage(waterfall, bar, STAGE_PEER_WAIT,
						  early_wait_us ?: DURATION_ABSENT);
			sent_us[true] = bar.start_us;
		}
		add_stage(waterfall, bar, stage, duration_us);
		if (duration_us != DURATION_ABSENT)
			add_details(waterfall, bar, stage);
		bar.start_us += duration_or_zero(duration_us);
	}
}

static uint64_t place(struct waterfall *waterfall, const struct op_record *part,
		      const struct frame *frame)
{
	uint64_t own_us = duration_or_zero(part->latency_us), start_us = part->time_us;

	if (!frame || !duration_known(frame->waiter->latency_us))
		return start_us;
	if (duration_known(frame->duration_us) && !op_record_is_open(frame->waiter))
		start_us = min_u64(start_us, frame->start_us + frame->duration_us -
						     min_u64(own_us, frame->duration_us));
	start_us = max_u64(start_us, frame->start_us);
	if (part->host != frame->waiter->host)
		waterfall->moved_us =
			max_u64(waterfall->moved_us, max_u64(start_us, part->time_us) -
							     min_u64(start_us, part->time_us));
	return start_us;
}

static void add_part(struct waterfall *waterfall, const struct request *request,
		     const struct op_record *part, const struct frame *frame, unsigned depth);

static void add_peers(struct waterfall *waterfall, const struct request *request,
		      struct bar primary, const uint64_t sent_us[static 2])
{
	const struct op_record *part = primary.part;
	uint64_t latency_us = duration_or_zero(part->latency_us);

	for (const struct op_record_peer *peer = part->peers; peer < part->peers + part->peer_count;
	     peer++) {
		const struct op_record *own = peer->own;
		struct frame frame = { part, sent_us[!peer->reads], peer_round_trip_us(part, peer),
				       false, 0 };

		/* The sending comes a little before the call to the store. */
		frame.start_us =
			min_u64(frame.start_us,
				primary.start_us + latency_us -
					min_u64(latency_us, duration_or_zero(peer->latency_us)));
		frame.has_remainder = peer_remainder(peer, own, &frame.remainder_us);
		if (own)
			add_part(waterfall, request, own, &frame, primary.depth + 1);
		else
			add(waterfall, (struct bar){ BAR_PEER, primary.depth + 1, frame.start_us,
						     frame.duration_us, part, .peer = peer });
	}
}

static bool has_part(const struct waterfall *waterfall, const struct op_record *part)
{
	for (size_t i = 0; i < waterfall->count; i++) {
		if (waterfall->bars[i].part == part)
			return true;
	}
	return false;
}

static void add_served(struct waterfall *waterfall, const struct request *request,
		       struct bar client)
{
	const struct op_record *server = request_served_by(request, client.part);

	FOR_EACH_PART(part, request) {
		struct frame frame = { client.part, client.start_us, client.duration_us, false, 0 };

		if (!part->side->is_primary)
			continue;
		frame.has_remainder =
			part == server && client_remainder(client.part, part, &frame.remainder_us);
		add_part(waterfall, request, part, &frame, client.depth + 1);
	}
}

static void add_part(struct waterfall *waterfall, const struct request *request,
		     const struct op_record *part, const struct frame *frame, unsigned depth)
{
	struct bar bar = { BAR_PART, depth, .duration_us = part->latency_us, .part = part };
	uint64_t sent_us[2];

	if (has_part(waterfall, part))
		return;
	bar.start_us = sent_us[false] = sent_us[true] = place(waterfall, part, frame);
	if (frame && frame->has_remainder && frame->remainder_us > 0)
		add(waterfall, (struct bar){ BAR_REMAINDER, depth, frame->start_us,
					     (uint64_t)frame->remainder_us, part,
					     .gap_us = bar.start_us - frame->start_us,
					     .gap_length_us = part->latency_us });
	add(waterfall, bar);
	if (part->stages)
		add_stages(waterfall, bar, sent_us);
	if (part->side->is_rados_client)
		add_served(waterfall, request, bar);
	else if (part->side->is_primary)
		add_peers(waterfall, request, bar, sent_us);
}

void waterfall_lay_out(struct waterfall *waterfall, const struct request *request)
{
	const struct op_record *head = request_head(request);

	*waterfall = (struct waterfall){ .bars = waterfall->bars, .start_us = UINT64_MAX };
	for (const struct op_side *side = op_sides; side < op_sides + SIDE_COUNT; side++) {
		FOR_EACH_PART(part, request) {
			/* A replica whose primary has no row, or none that lists its peers. */
			bool inside = side->is_replica && !head->side->is_replica &&
				      head->attempts <= 1 && waterfall->count;
			struct frame frame = { head, waterfall->start_us, head->latency_us, false,
					       0 };

			if (part->side == side)
				add_part(waterfall, request, part, inside ? &frame : NULL, inside);
		}
	}
}

static bool is_of_process(const struct op_record *part, const struct row *note)
{
	const struct value *host = &note->values[COLUMN_HOST], *pid = &note->values[COLUMN_PID];

	return part->host && value_present(host) && !name_compare(part->host, host) &&
	       (value_present(pid) ? pid->u : 0) == part->pid;
}

/* Of the parts of the note's process, the last that began before it; or else the first. */
static const struct bar *owner_of(const struct waterfall *waterfall, const struct row *note)
{
	const struct bar *owner = NULL;

	for (size_t i = 0; i < waterfall->count; i++) {
		const struct bar *bar = &waterfall->bars[i];

		if (bar->kind == BAR_PART && is_of_process(bar->part, note) &&
		    (!owner || (bar->part->time_us <= row_time_us(note) &&
				(bar->part->time_us > owner->part->time_us ||
				 owner->part->time_us > row_time_us(note)))))
			owner = bar;
	}
	return owner;
}

/* Another host's note is moved as a part is. One that outlasts the op keeps its start inside. */
static void place_stranger(struct waterfall *waterfall, struct bar *bar)
{
	const struct bar *head = waterfall->bars;
	uint64_t start_us = bar->start_us, room_us = duration_or_zero(head->duration_us);
	const struct value *host = &bar->note->values[COLUMN_HOST];

	bar->depth = 1;
	if (head->part->host && value_present(host) && !name_compare(head->part->host, host))
		return;
	if (duration_known(head->duration_us) && !op_record_is_open(head->part))
		bar->start_us = min_u64(bar->start_us, head->start_us + room_us);
	if (duration_known(head->duration_us))
		bar->start_us = max_u64(bar->start_us, head->start_us);
	waterfall->moved_us =
		max_u64(waterfall->moved_us,
			max_u64(start_us, bar->start_us) - min_u64(start_us, bar->start_us));
}

/* Where the earlier notes of its host were moved to, so that they keep their distances. */
static bool follow_stranger(const struct waterfall *waterfall, struct bar *bar)
{
	for (size_t i = 0; i < waterfall->count; i++) {
		const struct bar *earlier = &waterfall->bars[i];

		if (earlier->kind != BAR_NOTE || earlier->part ||
		    name_compare(&earlier->note->values[COLUMN_HOST],
				 &bar->note->values[COLUMN_HOST]))
			continue;
		bar->depth = earlier->depth;
		bar->start_us =
			earlier->start_us +
			(bar->start_us - min_u64(bar->start_us, row_time_us(earlier->note)));
		return true;
	}
	return false;
}

void waterfall_add_note(struct waterfall *waterfall, const struct row *note)
{
	const struct bar *owner = owner_of(waterfall, note);
	struct bar bar = { BAR_NOTE, .start_us = min_u64(row_time_us(note), LATEST_TIME_US),
			   .duration_us = duration_of(&note->values[COLUMN_LATENCY]),
			   .note = note };
	size_t place = waterfall->count;

	if (!waterfall->count)
		waterfall->start_us = UINT64_MAX;
	if (owner) {
		bar.part = owner->part;
		bar.depth = owner->depth + 1;
		bar.start_us += owner->start_us;
		bar.start_us -= min_u64(bar.start_us, owner->part->time_us);
		for (place = (size_t)(owner - waterfall->bars) + 1;
		     place < waterfall->count && waterfall->bars[place].part == owner->part &&
		     (waterfall->bars[place].kind == BAR_STAGE ||
		      waterfall->bars[place].kind == BAR_NOTE);)
			place++;
	} else if (!follow_stranger(waterfall, &bar) && place &&
		   waterfall->bars->kind == BAR_PART) {
		place_stranger(waterfall, &bar);
	}
	add(waterfall, bar);
	memmove(waterfall->bars + place + 1, waterfall->bars + place,
		(waterfall->count - 1 - place) * sizeof(bar));
	waterfall->bars[place] = bar;
}

void waterfall_release(struct waterfall *waterfall)
{
	free(waterfall->bars);
	*waterfall = (struct waterfall){ 0 };
}
