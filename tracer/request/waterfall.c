#include "tracer/request/waterfall.h"

/* When a primary sent its reads and its writes to its peers. */
struct sent_times {
	uint64_t reads_us, writes_us;
};

/* The interval in which `waiter` waited for another op. That op is drawn inside the interval. */
struct wait_frame {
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
	const struct op_record *op = bar.op;

	bar.depth++;
	for (size_t i = 0; stage == STAGE_DELAY && i < op->delay_count; i++) {
		bar.reason = op->delays[i].reason;
		bar.start_us += add_stage(waterfall, bar, stage, op->delays[i].latency_us);
	}
	for (size_t i = MAIN_STAGE_COUNT; stage == STAGE_STORE && i < STAGE_COUNT; i++)
		bar.start_us += add_stage(waterfall, bar, (enum stage)i, op->stages[i]);
}

/* A partial write to shards waits for their reads before it stores. */
static uint64_t wait_before_store_us(const struct op_record *op)
{
	uint64_t longest_us = 0;

	for (size_t i = 0; op->write && i < op->peer_count; i++) {
		if (op->peers[i].reads)
			longest_us = max_u64(longest_us, duration_or_zero(op->peers[i].latency_us));
	}
	return min_u64(longest_us, duration_or_zero(op->stages[STAGE_PEER_WAIT]));
}

static void add_stages(struct waterfall *waterfall, struct bar bar, struct sent_times *sent)
{
	const uint64_t *stages = bar.op->stages;
	uint64_t early_wait_us = wait_before_store_us(bar.op);

	bar.kind = BAR_STAGE;
	bar.depth++;
	for (enum stage stage = 0; stage < MAIN_STAGE_COUNT; stage++) {
		uint64_t duration_us =
			stages[stage] - (stage == STAGE_PEER_WAIT ? early_wait_us : 0);

		if (stage == STAGE_STORE) {
			sent->reads_us = bar.start_us;
			bar.start_us += add_stage(waterfall, bar, STAGE_PEER_WAIT,
						  early_wait_us ?: DURATION_ABSENT);
			sent->writes_us = bar.start_us;
		}
		add_stage(waterfall, bar, stage, duration_us);
		if (duration_us != DURATION_ABSENT)
			add_details(waterfall, bar, stage);
		bar.start_us += duration_or_zero(duration_us);
	}
}

static uint64_t place(struct waterfall *waterfall, const struct op_record *op,
		      const struct wait_frame *frame)
{
	uint64_t own_us = duration_or_zero(op->latency_us), start_us = op->time_us;

	if (!frame || !duration_known(frame->waiter->latency_us))
		return start_us;
	if (duration_known(frame->duration_us) && !op_record_is_open(frame->waiter))
		start_us = min_u64(start_us, frame->start_us + frame->duration_us -
						     min_u64(own_us, frame->duration_us));
	start_us = max_u64(start_us, frame->start_us);
	if (op->host != frame->waiter->host)
		waterfall->moved_us =
			max_u64(waterfall->moved_us,
				max_u64(start_us, op->time_us) - min_u64(start_us, op->time_us));
	return start_us;
}

static void add_op(struct waterfall *waterfall, const struct request *request,
		   const struct op_record *op, const struct wait_frame *frame, unsigned depth);

static void add_peers(struct waterfall *waterfall, const struct request *request,
		      struct bar primary, const struct sent_times *sent)
{
	const struct op_record *op = primary.op;
	uint64_t latency_us = duration_or_zero(op->latency_us);

	for (const struct op_record_peer *peer = op->peers; peer < op->peers + op->peer_count;
	     peer++) {
		struct wait_frame frame = { op, peer->reads ? sent->reads_us : sent->writes_us,
					    peer_round_trip_us(op, peer), false, 0 };

		/* A primary sends to its peers a little before it calls the store. */
		frame.start_us =
			min_u64(frame.start_us,
				primary.start_us + latency_us -
					min_u64(latency_us, duration_or_zero(peer->latency_us)));
		frame.has_remainder = peer_remainder(peer, &frame.remainder_us);
		if (peer->peer_op)
			add_op(waterfall, request, peer->peer_op, &frame, primary.depth + 1);
		else
			add(waterfall, (struct bar){ BAR_PEER, primary.depth + 1, frame.start_us,
						     frame.duration_us, op, .peer = peer });
	}
}

static bool has_op(const struct waterfall *waterfall, const struct op_record *op)
{
	for (size_t i = 0; i < waterfall->count; i++) {
		if (waterfall->bars[i].op == op)
			return true;
	}
	return false;
}

static void add_served(struct waterfall *waterfall, const struct request *request,
		       struct bar client)
{
	const struct op_record *server = request_served_by(request, client.op);

	FOR_EACH_OP(op, request) {
		struct wait_frame frame = { client.op, client.start_us, client.duration_us, false,
					    0 };

		if (!op->side->is_primary)
			continue;
		frame.has_remainder =
			op == server && client_remainder(client.op, op, &frame.remainder_us);
		add_op(waterfall, request, op, &frame, client.depth + 1);
	}
}

static void add_op(struct waterfall *waterfall, const struct request *request,
		   const struct op_record *op, const struct wait_frame *frame, unsigned depth)
{
	struct bar bar = { BAR_OP, depth, .duration_us = op->latency_us, .op = op };
	struct sent_times sent;

	if (has_op(waterfall, op))
		return;
	bar.start_us = sent.reads_us = sent.writes_us = place(waterfall, op, frame);
	if (frame && frame->has_remainder && frame->remainder_us > 0)
		add(waterfall, (struct bar){ BAR_REMAINDER, depth, frame->start_us,
					     (uint64_t)frame->remainder_us, op,
					     .gap_us = bar.start_us - frame->start_us,
					     .gap_length_us = op->latency_us });
	add(waterfall, bar);
	if (op->stages)
		add_stages(waterfall, bar, &sent);
	if (op->side->is_rados_client)
		add_served(waterfall, request, bar);
	else if (op->side->is_primary)
		add_peers(waterfall, request, bar, &sent);
}

void waterfall_lay_out(struct waterfall *waterfall, const struct request *request)
{
	const struct op_record *head = request_head(request);

	*waterfall = (struct waterfall){ .bars = waterfall->bars, .start_us = UINT64_MAX };
	for (const struct op_side *side = op_sides; side < op_sides + SIDE_COUNT; side++) {
		FOR_EACH_OP(op, request) {
			/* A replica whose primary has no row, or a row that lists no peers. */
			bool inside = side->is_replica && !head->side->is_replica &&
				      head->attempts <= 1 && waterfall->count;
			struct wait_frame frame = { head, waterfall->start_us, head->latency_us,
						    false, 0 };

			if (op->side == side)
				add_op(waterfall, request, op, inside ? &frame : NULL, inside);
		}
	}
}

static bool is_of_process(const struct op_record *op, const struct row *probe_row)
{
	const struct value *host = &probe_row->values[COLUMN_HOST],
			   *pid = &probe_row->values[COLUMN_PID];

	return op->host && value_present(host) && !name_compare(op->host, host) &&
	       (value_present(pid) ? pid->u : 0) == op->pid;
}

/* Of the ops in the probe's process, the last that began before the probe; or else the first. */
static const struct bar *owner_of(const struct waterfall *waterfall, const struct row *probe_row)
{
	const struct bar *owner = NULL;

	for (size_t i = 0; i < waterfall->count; i++) {
		const struct bar *bar = &waterfall->bars[i];

		if (bar->kind == BAR_OP && is_of_process(bar->op, probe_row) &&
		    (!owner || (bar->op->time_us <= row_time_us(probe_row) &&
				(bar->op->time_us > owner->op->time_us ||
				 owner->op->time_us > row_time_us(probe_row)))))
			owner = bar;
	}
	return owner;
}

/*
 * Places a probe that belongs to no op. If it is from another host, it is moved so that it starts
 * inside the outermost op.
 */
static void place_ownerless_probe(struct waterfall *waterfall, struct bar *bar)
{
	const struct bar *head = waterfall->bars;
	uint64_t start_us = bar->start_us, room_us = duration_or_zero(head->duration_us);
	const struct value *host = &bar->probe_row->values[COLUMN_HOST];

	bar->depth = 1;
	if (head->op->host && value_present(host) && !name_compare(head->op->host, host))
		return;
	if (duration_known(head->duration_us) && !op_record_is_open(head->op))
		bar->start_us = min_u64(bar->start_us, head->start_us + room_us);
	if (duration_known(head->duration_us))
		bar->start_us = max_u64(bar->start_us, head->start_us);
	waterfall->moved_us =
		max_u64(waterfall->moved_us,
			max_u64(start_us, bar->start_us) - min_u64(start_us, bar->start_us));
}

/* If an earlier probe of BAR's host was placed, shifts BAR by the same amount and returns true. */
static bool follow_earlier_probe(const struct waterfall *waterfall, struct bar *bar)
{
	for (size_t i = 0; i < waterfall->count; i++) {
		const struct bar *earlier = &waterfall->bars[i];

		if (earlier->kind != BAR_PROBE || earlier->op ||
		    name_compare(&earlier->probe_row->values[COLUMN_HOST],
				 &bar->probe_row->values[COLUMN_HOST]))
			continue;
		bar->depth = earlier->depth;
		bar->start_us =
			earlier->start_us +
			(bar->start_us - min_u64(bar->start_us, row_time_us(earlier->probe_row)));
		return true;
	}
	return false;
}

void waterfall_add_probe(struct waterfall *waterfall, const struct row *probe_row)
{
	const struct bar *owner = owner_of(waterfall, probe_row);
	struct bar bar = { BAR_PROBE, .start_us = min_u64(row_time_us(probe_row), LATEST_TIME_US),
			   .duration_us = duration_of(&probe_row->values[COLUMN_LATENCY]),
			   .probe_row = probe_row };
	size_t place = waterfall->count;

	if (!waterfall->count)
		waterfall->start_us = UINT64_MAX;
	if (owner) {
		bar.op = owner->op;
		bar.depth = owner->depth + 1;
		bar.start_us += owner->start_us;
		bar.start_us -= min_u64(bar.start_us, owner->op->time_us);
		for (place = (size_t)(owner - waterfall->bars) + 1;
		     place < waterfall->count && waterfall->bars[place].op == owner->op &&
		     (waterfall->bars[place].kind == BAR_STAGE ||
		      waterfall->bars[place].kind == BAR_PROBE);)
			place++;
	} else if (!follow_earlier_probe(waterfall, &bar) && place &&
		   waterfall->bars->kind == BAR_OP) {
		place_ownerless_probe(waterfall, &bar);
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
