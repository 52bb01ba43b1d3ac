#include "tracer/analysis/report/evidence.h"

#define MOST_CLASSES 4096
#define MOST_OSDS 16384
#define MOST_OWN_CELLS 32768
#define MOST_SET_CELLS 196000
#define LAGGING_DISPATCH_US 1000
#define MOST_IN_SET 32
#define BYTES_PER_OP 65536 /* that are as much work as an op is */

const uint64_t stall_lengths_us[STALL_LENGTH_COUNT] = { 20000,	50000,	100000,
							200000, 400000, 1000000 };

/* The request that is being shared out. */
struct case_file {
	struct evidence *evidence;
	const struct part *head;
	const struct op_class *class;
};

/* NULL if MAP is full. */
static void *add_entry(struct evidence *evidence, struct hash_map *map, size_t most,
		       struct hash_key key, size_t bytes)
{
	void *entry = map->count < most ? arena_alloc(&evidence->arena, 1, bytes) : NULL;

	if (entry)
		hash_map_put(map, key, entry);
	evidence->is_full |= !entry;
	return entry;
}

static struct osd_record *look_up_osd(struct evidence *evidence, const struct value *cluster,
				      int32_t id)
{
	struct hash_key key = { name_serial(cluster), (uint64_t)id, 0 };
	struct osd_record *osd = hash_map_get(&evidence->osds, key);

	if (osd || id == NO_OSD)
		return osd;
	osd = add_entry(evidence, &evidence->osds, MOST_OSDS, key, sizeof(*osd));
	if (osd)
		*osd = (struct osd_record){ cluster, NULL, id, .index = evidence->osds.count - 1 };
	return osd;
}

static inline struct osd_record *osd_of(struct evidence *evidence, const struct value *cluster,
					int32_t id)
{
	struct osd_record **recent =
		&evidence->recent_osds[(uint32_t)id % ARRAY_SIZE(evidence->recent_osds)];

	if (!*recent || (*recent)->id != id || (*recent)->cluster != cluster)
		*recent = look_up_osd(evidence, cluster, id);
	return *recent;
}

/* The bounds lie between the usual sizes, so that a transaction's overhead does not cross one. */
static uint8_t size_class_of(uint64_t bytes)
{
	return (bytes > 24 << 10) + (bytes > 96 << 10) + (bytes > 384 << 10) + (bytes > 1536 << 10);
}

static const struct op_class *class_of(struct evidence *evidence, const struct part *head)
{
	struct op_class wanted = {
		.cluster = head->id.cluster,
		.op = head->moves_data ? NULL : head->op,
		.pool = value_present(&head->pg) ? pg_pool(head->pg.u) : UINT32_MAX,
		.size = size_class_of(part_size_bytes(head)),
		.write = head->write,
		.index = (uint32_t)evidence->classes.count,
	};
	struct hash_key key = { name_serial(wanted.cluster), name_serial(wanted.op),
				(uint64_t)wanted.pool << 8 | wanted.size << 1 | wanted.write };
	struct op_class *class = hash_map_get(&evidence->classes, key);

	if (class)
		return class;
	class = add_entry(evidence, &evidence->classes, MOST_CLASSES, key, sizeof(*class));
	if (class)
		*class = wanted;
	return class;
}

static inline void occupy(struct occupancy *occupancy, const struct part *part,
			  uint64_t duration_us)
{
	uint64_t from_us = max_u64(part->time_us, occupancy->busy_until_us);

	occupancy->traffic += 1 + (double)part_size_bytes(part) / BYTES_PER_OP;
	if (!duration_known(duration_us))
		return;
	occupancy->sum_us += duration_us;
	occupancy->busy_until_us = max_u64(from_us, part->time_us + duration_us);
	occupancy->busy_us += occupancy->busy_until_us - from_us;
}

void evidence_add_part(struct evidence *evidence, const struct part *part, bool selected)
{
	const struct value *cluster = part->id.cluster;
	struct osd_record *osd =
		part->side == SIDE_MDS ? NULL : osd_of(evidence, cluster, part->osd);
	struct osd_record *other;

	if (!osd)
		return;
	occupy(part->side == SIDE_CLIENT ? &osd->for_clients : &osd->inside, part,
	       part->latency_us);
	osd->is_selected |= selected;
	if (part->side != SIDE_CLIENT)
		osd->host = part->host ?: osd->host;
	for (size_t i = 0; part->write && i < part->acting_count; i++) {
		other = osd_of(evidence, cluster, part->acting[i]);
		if (!other || other == osd)
			continue;
		occupy(&other->for_clients, part, part->latency_us);
		other->is_selected |= selected;
	}
	for (size_t i = 0; i < part->peer_count; i++) {
		other = osd_of(evidence, cluster, part->peers[i].osd);
		if (!other)
			continue;
		occupy(&other->for_primaries, part, peer_round_trip_us(part, &part->peers[i]));
		other->is_selected |= selected;
	}
}

static void count_stalled(struct tally *tally, uint64_t time_us)
{
	for (size_t i = 0; i < STALL_LENGTH_COUNT && time_us >= stall_lengths_us[i]; i++)
		tally->stalled[i]++;
}

static inline void tally_add(struct tally *tally, uint64_t time_us)
{
	tally->count++;
	tally->sum_us += time_us;
	tally->squares += (double)(int64_t)time_us * (double)(int64_t)time_us;
	if (time_us >= stall_lengths_us[0])
		count_stalled(tally, time_us);
}

/* One stall holds up many ops at once, and must not count as many. The head's clock serves. */
static void note_stall(const struct case_file *file, struct osd_record *osd, uint64_t time_us)
{
	for (size_t i = 0; i < STALL_LENGTH_COUNT && time_us >= stall_lengths_us[i]; i++) {
		uint64_t from_us = file->head->time_us, until_us = part_end_us(file->head);

		if (from_us >= osd->stalls[i].until_us || until_us <= osd->stalls[i].from_us) {
			osd->stalls[i].count++;
			osd->stalls[i].from_us = from_us;
			osd->stalls[i].until_us = until_us;
		}
		osd->stalls[i].until_us = max_u64(osd->stalls[i].until_us, until_us);
	}
}

static struct own_cell *own_cell_of(const struct case_file *file, const struct part *part)
{
	struct evidence *evidence = file->evidence;
	struct osd_record *osd = osd_of(evidence, part->id.cluster, part->osd);
	struct own_cell **recent, *cell;
	struct hash_key key;

	if (!osd)
		return NULL;
	recent = &osd->recent_cells[file->class->index % ARRAY_SIZE(osd->recent_cells)];
	if (*recent && (*recent)->class == file->class)
		return *recent;
	key = (struct hash_key){ file->class->index, osd->index, 0 };
	cell = hash_map_get(&evidence->own_cells, key)
		       ?: add_entry(evidence, &evidence->own_cells, MOST_OWN_CELLS, key,
				    sizeof(*cell));
	if (cell) {
		cell->class = file->class;
		cell->osd = osd;
	}
	return *recent = cell;
}

static inline void charge(const struct case_file *file, struct own_cell *cell, enum cause cause,
			  uint64_t time_us)
{
	if (time_us < stall_lengths_us[0]) {
		tally_add(&cell->tallies[cause], time_us);
	} else if (duration_known(time_us)) {
		tally_add(&cell->tallies[cause], time_us);
		note_stall(file, cell->osd, time_us);
	}
}

/*
 * Delays and the stages after `store` are waits for other ops or other OSDs. The store's callback
 * waits for an op thread, as the queue does, and is no fault of the disk.
 */
static void add_stages(const struct case_file *file, struct own_cell *cell, const struct part *part)
{
	const uint64_t *stages = part->stages;
	bool both = duration_known(stages[STAGE_QUEUE]) && duration_known(stages[STAGE_STORE]);
	uint64_t callback_us =
		both ? min_u64(duration_or_zero(stages[STAGE_STORE_CALLBACK]), stages[STAGE_STORE])
		     : 0;

	/* What a primary asks of its own shard takes another way in, which is slower by nature. */
	if (part->primary != part->osd) {
		charge(file, cell, CAUSE_THROTTLE, stages[STAGE_THROTTLE]);
		charge(file, cell, CAUSE_RECEIVE, stages[STAGE_RECEIVE]);
		charge(file, cell, CAUSE_DISPATCH, stages[STAGE_DISPATCH]);
	}
	charge(file, cell, CAUSE_QUEUE, stages[STAGE_QUEUE] + callback_us);
	/* A write to shards may wait in `osd` for other ops' reads. */
	charge(file, cell, part->side == SIDE_PRIMARY ? CAUSE_PRIMARY_OSD : CAUSE_REPLICA_OSD,
	       part->write && part->shard >= 0 && part->side == SIDE_PRIMARY ? DURATION_UNKNOWN
									     : stages[STAGE_OSD]);
	charge(file, cell, CAUSE_STORE, stages[STAGE_STORE] - callback_us);
#pragma GCC unroll 4
	for (size_t i = 0; i < STORE_PART_COUNT; i++)
		charge(file, cell, CAUSE_FIRST_STORE_PART + i, stages[MAIN_STAGE_COUNT + i]);
}

static struct set_cell *set_cell_of(struct evidence *evidence, const struct set_charge *charge)
{
	struct set_cell *cell = hash_map_get(&evidence->set_cells, charge->key);
	const int32_t *ids = charge->ids ?: charge->ends;

	if (cell)
		return cell;
	cell = add_entry(evidence, &evidence->set_cells, MOST_SET_CELLS, charge->key,
			 sizeof(*cell) + charge->count * sizeof(cell->osds[0]));
	if (!cell)
		return NULL;
	cell->class = charge->class;
	cell->cause = charge->cause;
	for (size_t i = 0; i < charge->count; i++) {
		struct osd_record *osd = osd_of(evidence, cell->class->cluster, ids[i]);

		for (size_t j = 0; j < cell->osd_count; j++)
			osd = cell->osds[j] == osd ? NULL : osd;
		if (osd)
			cell->osds[cell->osd_count++] = osd;
		cell->accused_count += osd && i < charge->accused_count;
	}
	return cell;
}

void evidence_settle(struct evidence *evidence)
{
	const struct set_charge *charges = evidence->pending;
	struct set_cell *cells[MOST_PENDING_CHARGES];
	size_t count = evidence->pending_count;

	for (size_t i = 0; i < count; i++) {
		cells[i] = set_cell_of(evidence, &charges[i]);
		if (cells[i]) {
			__builtin_prefetch(&cells[i]->all);
			__builtin_prefetch(&cells[i]->open.squares);
		}
	}
	for (size_t i = 0; i < count; i++) {
		if (cells[i])
			tally_add(&cells[i]->all, charges[i].time_us);
		if (cells[i] && charges[i].is_open)
			tally_add(&cells[i]->open, charges[i].time_us);
	}
	evidence->pending_count = 0;
}

static inline struct set_charge *begin_charge(const struct case_file *file, enum cause cause,
					      uint64_t time_us, bool is_open)
{
	struct set_charge *charge = &file->evidence->pending[file->evidence->pending_count];

	charge->key.a = (uint64_t)file->class->index << 8 | cause;
	charge->class = file->class;
	charge->cause = cause;
	charge->time_us = time_us;
	charge->is_open = is_open;
	return charge;
}

/* Stalls are noted at once, since their order matters. */
static inline void finish_charge(const struct case_file *file, const struct set_charge *charge)
{
	struct evidence *evidence = file->evidence;
	const struct set_cell *cell = charge->is_open && charge->time_us >= stall_lengths_us[0]
					      ? set_cell_of(evidence, charge)
					      : NULL;

	for (size_t i = 0; cell && i < cell->accused_count; i++)
		note_stall(file, cell->osds[i], charge->time_us);
	hash_map_expect(&evidence->set_cells, charge->key);
	if (++evidence->pending_count == MOST_PENDING_CHARGES)
		evidence_settle(evidence);
}

static inline void charge_link(const struct case_file *file, enum cause cause, int32_t accused,
			       int32_t far_end, uint64_t time_us, bool is_open)
{
	struct set_charge *charge = begin_charge(file, cause, time_us, is_open);

	charge->key.b = (uint64_t)(charge->ends[0] = accused);
	charge->key.c = (uint64_t)(charge->ends[1] = far_end);
	charge->ids = NULL;
	charge->count = 2;
	charge->accused_count = 1;
	finish_charge(file, charge);
}

/* A hash of 128 bits stands for the set, in whatever order. */
static void charge_all(const struct case_file *file, const int32_t *ids, size_t count,
		       uint64_t time_us, bool is_open)
{
	struct set_charge *charge = begin_charge(file, CAUSE_CLIENT, time_us, is_open);

	charge->key.b = charge->key.c = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t bits = hash_step(hash_step(1, (uint64_t)ids[i] << 1), 1);

		charge->key.b += bits;
		charge->key.c ^= bits;
	}
	charge->ids = ids;
	charge->count = charge->accused_count = (uint16_t)count;
	finish_charge(file, charge);
}

static void add_peer(const struct case_file *file, const struct part *primary,
		     const struct part_peer *peer)
{
	const struct part *own = peer->own;
	uint64_t round_trip_us = peer_round_trip_us(primary, peer);
	int64_t remainder_us;

	if (peer->osd == primary->osd)
		return;
	/* A primary whose messenger lags leaves the answers unread, and is no witness against a
	 * peer. */
	if (duration_known(round_trip_us) &&
	    (!primary->stages ||
	     duration_or_zero(primary->stages[STAGE_DISPATCH]) < LAGGING_DISPATCH_US))
		charge_link(file, CAUSE_ROUND_TRIP, peer->osd, primary->osd, round_trip_us, !own);
	if (peer_remainder(peer, own, &remainder_us))
		charge_link(file, CAUSE_PEER_LINK, peer->osd, primary->osd,
			    not_below_zero(remainder_us), true);
}

/* A peer's round trip holds its store, so it is more than the primary's own store should take. */
static void add_beside_peers(struct osd_record *osd, const struct part *primary)
{
	uint64_t sum_us = 0, count = 0;

	for (const struct part_peer *peer = primary->peers;
	     peer < primary->peers + primary->peer_count; peer++) {
		uint64_t round_trip_us = peer_round_trip_us(primary, peer);

		if (peer->own || peer->reads || peer->osd == primary->osd ||
		    !duration_known(round_trip_us))
			continue;
		sum_us += round_trip_us;
		count++;
	}
	if (!count || !duration_known(primary->stages[STAGE_STORE]))
		return;
	tally_add(&osd->own_store, primary->stages[STAGE_STORE]);
	tally_add(&osd->peer_trips, sum_us / count);
}

/* An op that was resent or held back waited for a map, not for the OSDs that it ended up with. */
static void add_client(const struct case_file *file, const struct part *primary)
{
	const struct part *client = file->head;
	bool of_all = client->write && client->acting_count;
	size_t count = of_all ? min_u64(client->acting_count, MOST_IN_SET) : 1;

	if (duration_known(client->latency_us) && client->attempts != 0 && client->attempts <= 1)
		charge_all(file, of_all ? client->acting : &client->osd, count, client->latency_us,
			   !primary);
}

void evidence_add_request(struct evidence *evidence, const struct request *request,
			  const struct part *head)
{
	struct case_file file = { evidence, head, NULL };
	const struct part *primary = NULL;

	file.class = head->side == SIDE_MDS ? NULL : class_of(evidence, head);
	if (!file.class)
		return;
	if (head->side == SIDE_CLIENT) {
		primary = request_served_by(request, head);
		add_client(&file, primary);
	}
	FOR_EACH_PART(part, request) {
		struct own_cell *cell = part->side == SIDE_CLIENT ? NULL : own_cell_of(&file, part);
		int64_t remainder_us;

		if (cell && part->stages)
			add_stages(&file, cell, part);
		if (cell && part->stages && part->peer_count)
			add_beside_peers(cell->osd, part);
		if (cell && part == primary && client_remainder(head, part, &remainder_us))
			charge(&file, cell, CAUSE_CLIENT_LINK, not_below_zero(remainder_us));
		for (size_t i = 0; i < part->peer_count; i++)
			add_peer(&file, part, &part->peers[i]);
	}
}

void evidence_release(struct evidence *evidence)
{
	hash_map_release(&evidence->classes);
	hash_map_release(&evidence->osds);
	hash_map_release(&evidence->own_cells);
	hash_map_release(&evidence->set_cells);
	arena_release(&evidence->arena);
}
