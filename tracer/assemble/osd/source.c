/* Dispatches the hits of profiles/probes/osd.yaml to the other modules of this folder. */
#include "schema/ceph/ceph_values.h"
#include "tracer/assemble/osd/open_requests.h"

#define MAX_DAEMONS 4096
/* Each read costs the tracer some tens of system calls, and the OSD nothing. */
#define MAX_REMOTE_READS_PER_TICK 256
#define MAX_REMOTE_READS_AT_END 4096
#define MAX_HOLD_NS 200000000

#define NEEDS_REQUEST (NEEDS(REQUEST) | NEEDS(RECEIVED) | NEEDS(RECEIVED_NS))
#define NEEDS_ID (NEEDS(ENTITY) | NEEDS(CLIENT) | NEEDS(INCARNATION) | NEEDS(TID))
#define NEEDS_MESSAGE (NEEDS_REQUEST | NEEDS_ID | NEEDS(TYPE) | NEEDS(TRACKED) | NEEDS(FLAGS))
#define NEEDS_DONE                                                                           \
	(NEEDS_MESSAGE | NEEDS(EVENTS) | NEEDS(POINTS) | NEEDS(LAST_POINT) | NEEDS(ACCESS) | \
	 NEEDS(ENCODED) | NEEDS(OPS) | NEEDS(RESULT) | NEEDS(OUTPUT_BYTES))

struct osd_hit {
	struct osd_state *state;
	const struct osd_layout *layout;
	const struct osd_build *build;
	enum answer_kind answer;
	const struct hit *hit;
	struct osd_fields fields;
};

struct osd_probe {
	bool (*feed)(struct osd_hit *, struct error *);
	uint64_t needs;
	enum probe_bit bit;
	enum answer_kind answer; /* for feed_answer */
};

struct bound_probe {
	struct osd_layout layout;
	const struct osd_probe *probe;
	const struct osd_build *build;
};

#define AT(id) (&in->fields.at[F_##id])

static void *osd_create(struct assembly *assembly)
{
	struct osd_state *state = NEW(struct osd_state);

	state->assembly = assembly;
	state->daemons.entry_bytes = sizeof(struct osd_daemon);
	state->daemons.max_entries = MAX_DAEMONS;
	store_tracker_init(&state->store, &assembly->open.overflows[OVERFLOW_TRANSACTION]);
	peer_tracker_init(&state->peers);
	held_rows_init(&state->held, &assembly->open, &state->peers, &assembly->row_arena);
	return state;
}

static void osd_destroy(void *context)
{
	struct osd_state *state = context;

	held_rows_release(&state->held);
	peer_tracker_release(&state->peers);
	store_tracker_release(&state->store);
	reasons_release(&state->reasons);
	lru_table_release(&state->daemons);
	free(state->scratch_row);
	free(state);
}

/* Forgets the state that links one hit of a thread to its next. Only an OSD has any. */
static void forget_links(struct osd_state *state, uint32_t process)
{
	const struct osd_daemon *daemon = find_daemon(state, process);

	if (!daemon || !daemon->layout)
		return;
	store_tracker_forget_process(&state->store, process);
	lru_table_remove_all(&state->peers.unsent_reads, process);
}

static void osd_forget_process(void *context, uint32_t process)
{
	struct osd_state *state = context;

	forget_links(state, process);
	lru_table_remove(&state->daemons, (struct hash_key){ process, 0, 0 });
}

static void osd_note_loss(void *context, const struct hit_loss *loss)
{
	struct osd_state *state = context;
	struct osd_daemon *daemon;

	if (loss->is_global) {
		state->missed_until_ns = max_u64(state->missed_until_ns, loss->to_ns);
		store_tracker_release(&state->store);
		lru_table_release(&state->peers.unsent_reads);
		return;
	}
	forget_links(state, loss->process);
	daemon = daemon_of(state, loss->process);
	daemon->missed_until_ns = max_u64(daemon->missed_until_ns, loss->to_ns);
}

static bool osd_tick(void *context, uint64_t now_ns, struct error *err)
{
	struct osd_state *state = context;

	state->tick_ns = now_ns;
	state->remote_reads_left =
		now_ns == UINT64_MAX ? MAX_REMOTE_READS_AT_END : MAX_REMOTE_READS_PER_TICK;
	return held_rows_write_until(&state->held, now_ns - min_u64(now_ns, MAX_HOLD_NS), err);
}

static void note_daemon(struct osd_hit *in)
{
	const struct target_access *access = &in->state->assembly->open.options.access;
	struct osd_daemon *daemon = daemon_of(in->state, in->hit->process);

	daemon->pid = in->hit->pid;
	daemon->build = in->build;
	daemon->layout = in->layout->done ? in->layout : daemon->layout;
	if (value_present(AT(OSD)))
		daemon->osd = *AT(OSD);
	if (!value_present(&daemon->fsid)) {
		daemon->fsid = ceph_fsid(AT(FSID), &in->state->assembly->row_arena);
		if (value_present(&daemon->fsid))
			daemon->fsid.text =
				memcpy(daemon->fsid_text, daemon->fsid.text, FSID_TEXT_BYTES);
	}
	if (daemon->is_untracked || !value_present(AT(TRACKED)) || AT(TRACKED)->u)
		return;
	daemon->is_untracked = true;
	if (access->note_untracked)
		access->note_untracked(access->context, in->hit->process);
}

static bool feed_answer_of_peer(struct osd_hit *in, struct error *err)
{
	struct osd_state *state = in->state;
	const struct osd_daemon *daemon = find_daemon(state, in->hit->process);
	uint64_t received_ns = osd_fields_stamp_ns(&in->fields, F_RECEIVED);
	uint64_t dequeued_ns = osd_fields_stamp_ns(&in->fields, F_DEQUEUED);

	/* An answer's hit has no events to check its stamps by. */
	if (daemon && daemon->has_misread_stamps)
		received_ns = dequeued_ns = 0;
	/* The OSD discards, unread, an answer from before the PG's OSDs changed. */
	if (AT(TYPE)->u == MESSAGE_REPLICA_REPLY &&
	    !(AT(POINTS)->u & in->layout->constants.point_started))
		return true;
	return held_rows_note_answer(
		&state->held,
		peers_note_answer(&state->peers, in->hit->process, &in->fields,
				  monotonic_of(state, received_ns, in->hit->time_ns),
				  monotonic_of(state, dequeued_ns, in->hit->time_ns)),
		err);
}

static bool feed_done(struct osd_hit *in, struct error *err)
{
	uint64_t type = AT(TYPE)->u;

	if (type == MESSAGE_REPLICA_REPLY || type == MESSAGE_SHARD_WRITE_REPLY ||
	    type == MESSAGE_SHARD_READ_REPLY)
		return feed_answer_of_peer(in, err);
	note_daemon(in);
	return open_requests_end(in->state, in->layout, in->hit, &in->fields, err);
}

/* Sets *REQUEST to NULL if the hit's message is of a type that makes no row. */
static bool get_request(struct osd_hit *in, struct osd_request **request, struct error *err)
{
	*request = NULL;
	if (!AT(REQUEST)->u || !osd_fields_stamp_ns(&in->fields, F_RECEIVED) ||
	    ((in->layout->map->found & NEEDS(TYPE)) && !message_makes_row(AT(TYPE)->u)))
		return true;
	*request = open_requests_get(in->state, in->hit, &in->fields, err);
	return *request;
}

static bool feed_queued(struct osd_hit *in, struct error *err)
{
	struct osd_request *request;

	if (!get_request(in, &request, err))
		return false;
	if (request) {
		note_daemon(in);
		request->queued_ns = in->hit->time_ns;
	}
	return true;
}

static bool feed_listed(struct osd_hit *in, struct error *err)
{
	const struct osd_fields listed = in->fields;

	if (!open_requests_read_listed(in->state, in->layout, in->hit, &listed, &in->fields))
		return true;
	note_daemon(in);
	return open_requests_adopt(in->state, in->layout, in->hit, &in->fields, err);
}

static bool feed_answer(struct osd_hit *in, struct error *err)
{
	struct osd_request *request;

	if (!get_request(in, &request, err))
		return false;
	if (!request)
		return true;
	request->answer = in->answer;
	request->answer_result = *AT(RESULT);
	request->answer_ns = in->hit->time_ns;
	if (in->answer == ANSWER_ELSEWHERE)
		timeline_append(
			&request->hits,
			(struct timeline_mark){ in->hit->time_ns, MARK_DELAYED, 0, "proxied" });
	else
		timeline_add(&request->hits, in->hit->time_ns,
			     in->answer == ANSWER_SENT ? MARK_REPLIED : MARK_LOGGING);
	return true;
}

static bool feed_reply(struct osd_hit *in, struct error *err)
{
	return held_rows_note_reply(&in->state->held,
				    held_rows_key_of_reply(in->hit->process, &in->fields),
				    *AT(RESULT), in->hit->time_ns, err);
}

static bool feed_shards(struct osd_hit *in, struct error *err)
{
	(void)err;
	peers_note_sending(&in->state->peers, in->hit, &in->fields);
	return true;
}

static bool feed_reading(struct osd_hit *in, struct error *err)
{
	(void)err;
	peers_note_reading(&in->state->peers, in->hit, &in->fields);
	return true;
}

static bool feed_submit(struct osd_hit *in, struct error *err)
{
	struct osd_request *request;

	if (!get_request(in, &request, err))
		return false;
	store_note_submit(&in->state->store, in->hit,
			  request ? request_identity(in->hit->process, &in->fields)
				  : (struct op_identity){ 0 });
	if (!request)
		return true;
	timeline_add(&request->hits, in->hit->time_ns, MARK_SUBMITTED);
	request->store = (struct store_times){ .submitted_ns = in->hit->time_ns };
	transaction_ops_decode(&request->transaction, AT(TRANSACTION));
	return true;
}

static bool feed_io_submitted(struct osd_hit *in, struct error *err)
{
	(void)err;
	store_note_io_submitted(&in->state->store, in->hit, AT(CONTEXT)->u);
	return true;
}

static bool feed_io_done(struct osd_hit *in, struct error *err)
{
	(void)err;
	store_note_io_done(&in->state->store, in->hit, AT(CONTEXT)->u);
	return true;
}

static bool feed_committed(struct osd_hit *in, struct error *err)
{
	struct store_transaction transaction =
		store_note_commit(&in->state->store, in->hit, AT(CONTEXT)->u, AT(SEQUENCER)->u);
	struct osd_request *request = open_requests_find(in->state, transaction.request);

	(void)err;
	if (request && request->store.submitted_ns == transaction.times.submitted_ns)
		request->store = transaction.times;
	return true;
}

/* osd.event has many uprobes, attached one by one. All are in place one tick after the first. */
static void note_events_live(const struct osd_state *state, struct osd_daemon *daemon)
{
	if (!daemon->has_had_event)
		daemon->first_event_tick_ns = state->tick_ns;
	else if (!daemon->events_live_ns && state->tick_ns != daemon->first_event_tick_ns)
		daemon->events_live_ns = state->tick_ns;
	daemon->has_had_event = true;
}

static bool feed_event(struct osd_hit *in, struct error *err)
{
	struct osd_request *request;

	if (AT(TRACKED)->u)
		return true;
	note_events_live(in->state, daemon_of(in->state, in->hit->process));
	if (!get_request(in, &request, err))
		return false;
	if (request)
		timeline_append_event(&request->events, AT(NAME), in->hit->time_ns,
				      &in->state->reasons);
	return true;
}

static bool feed_timer(struct osd_hit *in, struct error *err)
{
	const struct osd_daemon *daemon = daemon_of(in->state, in->hit->process);
	struct row row = { .table = TABLE_STORE_TIMER };
	uint64_t duration_ns = AT(DURATION)->u;

	if (value_present(AT(DURATION)) && duration_ns <= in->hit->time_ns)
		row.values[COLUMN_LATENCY] = value_uint(duration_ns / 1000);
	else
		duration_ns = 0;
	row.values[COLUMN_PID] = in->hit->pid;
	row.values[COLUMN_FSID] = daemon->fsid;
	row.values[COLUMN_OSD] = value_present(&daemon->osd) ? daemon->osd : in->hit->osd;
	row.values[COLUMN_TIMER] = *AT(NAME);
	return open_ops_emit_at(&in->state->assembly->open, &row, in->hit->time_ns - duration_ns,
				err);
}

static struct osd_build *get_build(struct osd_state *state, const struct probe_to_bind *what)
{
	struct osd_build *build = state->builds;

	while (build && build->profile != what->profile)
		build = build->next;
	if (build)
		return build;
	build = arena_alloc(what->arena, 1, sizeof(*build));
	*build = (struct osd_build){ what->profile, .next = state->builds };
	return state->builds = build;
}

static bool bind(const struct probe_to_bind *what, void *layout, struct error *err)
{
	struct osd_build *build = get_build(what->state, what);
	struct bound_probe *bound = layout;

	bound->probe = what->handler->detail;
	bound->build = build;
	build->probes |= bound->probe->bit & ~build->unavailable_probes;
	return osd_layout_bind(&bound->layout, what->profile, what->probe, bound->probe->needs,
			       what->arena, err);
}

static void osd_note_unavailable(void *context, const struct probe *probe,
				 const struct probe_handler *handler)
{
	enum probe_bit bit = ((const struct osd_probe *)handler->detail)->bit;
	struct osd_state *state = context;

	for (struct osd_build *build = state->builds; build; build = build->next) {
		if (profile_find_probe(build->profile, probe->name) != probe)
			continue;
		build->probes &= ~bit;
		build->unavailable_probes |= bit;
	}
}

static bool feed(void *state, const void *layout, const struct hit *hit, struct error *err)
{
	const struct bound_probe *bound = layout;
	struct osd_hit in = { state, &bound->layout, bound->build, bound->probe->answer,
			      .hit = hit };

	osd_fields_decode(&in.fields, bound->layout.map, hit->fields);
	return bound->probe->feed(&in, err);
}

#define HANDLER(name, opens_ops, ...)                                       \
	{                                                                   \
		name, bind, sizeof(struct bound_probe), feed,               \
			&(const struct osd_probe){ __VA_ARGS__ }, opens_ops \
	}
#define PROBE(name, feed, needs, bit) HANDLER(name, false, feed, needs, bit, ANSWER_NONE)
/* These can open a request, so they are attached after osd.done. */
#define OPENING_PROBE(name, feed, needs, bit) HANDLER(name, true, feed, needs, bit, ANSWER_NONE)
#define ANSWER_PROBE(name, needs, bit, answer) HANDLER(name, true, feed_answer, needs, bit, answer)

static const struct probe_handler handlers[] = {
	PROBE("osd.done", feed_done, NEEDS_DONE, 0),
	OPENING_PROBE("osd.queued", feed_queued, NEEDS_MESSAGE, PROBED_STARTS),
	/* Not a probe, but a list. */
	PROBE("osd.requests", feed_listed, NEEDS_REQUEST | NEEDS(TYPE), 0),
	ANSWER_PROBE("osd.answered", NEEDS_REQUEST | NEEDS(RESULT), PROBED_ANSWERED, ANSWER_SENT),
	ANSWER_PROBE("osd.logged", NEEDS_REQUEST | NEEDS(RESULT), PROBED_LOGGED, ANSWER_LOGGED),
	ANSWER_PROBE("osd.proxied", NEEDS_REQUEST, PROBED_PROXIED, ANSWER_ELSEWHERE),
	ANSWER_PROBE("osd.proxied_chunks", NEEDS_REQUEST, PROBED_PROXIED_CHUNKS, ANSWER_ELSEWHERE),
	/* It has no result to read, so the result stays unknown. */
	ANSWER_PROBE("osd.redirected", NEEDS_REQUEST, PROBED_REDIRECTED, ANSWER_SENT),
	PROBE("osd.reply", feed_reply, NEEDS(CONNECTION) | NEEDS(MESSAGE_TID) | NEEDS(RESULT),
	      PROBED_REPLIES),
	PROBE("osd.shards", feed_shards, NEEDS(MESSAGES), PROBED_SHARDS),
	PROBE("osd.reading", feed_reading, NEEDS_ID, 0),
	OPENING_PROBE("osd.submit", feed_submit, NEEDS_REQUEST | NEEDS(TYPE), PROBED_STORE),
	PROBE("osd.io_submitted", feed_io_submitted, NEEDS(CONTEXT), 0),
	PROBE("osd.io_done", feed_io_done, NEEDS(CONTEXT), 0),
	PROBE("osd.committed", feed_committed, NEEDS(CONTEXT) | NEEDS(SEQUENCER), 0),
	OPENING_PROBE("osd.event", feed_event, NEEDS_REQUEST | NEEDS(TYPE) | NEEDS(NAME), 0),
	PROBE("osd.timer", feed_timer, NEEDS(DURATION), 0),
	PROBE("osd.lazy_timer", feed_timer, NEEDS(DURATION), 0),
};

const struct hit_source osd_source = {
	.name = "osd",
	.tables = TABLE_BIT(TABLE_OSD_OP),
	.handlers = handlers,
	.handler_count = ARRAY_SIZE(handlers),
	.create = osd_create,
	.destroy = osd_destroy,
	.forget_process = osd_forget_process,
	.note_loss = osd_note_loss,
	.note_unavailable = osd_note_unavailable,
	.tick = osd_tick,
};
