#include "tracer/report/suspects/osd_latency_cells.h"

#include "tracer/summary/size_summary.h"

#define MAX_CLASSES 4096
#define MAX_OSDS 16384
#define MAX_OWN_CELLS 32768
#define MAX_SET_CELLS 196000
#define ANY_SIZE SIZE_CLASS_COUNT

/* NULL if MAP is full. */
static void *add_entry(struct evidence *evidence, struct hash_map *map, size_t max_count,
		       struct hash_key key, size_t bytes)
{
	void *entry = map->count < max_count ? arena_alloc(&evidence->arena, 1, bytes) : NULL;

	if (entry)
		hash_map_put(map, key, entry);
	evidence->is_full |= !entry;
	return entry;
}

struct osd_record *evidence_look_up_osd(struct evidence *evidence, const struct value *cluster,
					int32_t id)
{
	struct hash_key key = { name_serial(cluster), (uint64_t)id, 0 };
	struct osd_record *osd = hash_map_get(&evidence->osds, key);

	if (osd || id == NO_OSD)
		return osd;
	osd = add_entry(evidence, &evidence->osds, MAX_OSDS, key, sizeof(*osd));
	if (osd)
		*osd = (struct osd_record){ cluster, NULL, id, .index = evidence->osds.count - 1 };
	return osd;
}

static const struct op_class *find_class(struct evidence *evidence, const struct op_record *part,
					 const struct value *op, uint8_t size, bool write)
{
	struct op_class wanted = {
		.cluster = part->id.cluster,
		.op = op,
		.pool = value_present(&part->pg) ? pg_pool(part->pg.u) : UINT32_MAX,
		.size = size,
		.write = write,
		.index = (uint32_t)evidence->classes.count,
	};
	struct hash_key key = { name_serial(wanted.cluster), name_serial(op),
				(uint64_t)wanted.pool << 8 | size << 1 | write };
	struct op_class *class = hash_map_get(&evidence->classes, key);

	if (class)
		return class;
	class = add_entry(evidence, &evidence->classes, MAX_CLASSES, key, sizeof(*class));
	if (class)
		*class = wanted;
	return class;
}

const struct op_class *evidence_class(struct evidence *evidence, const struct op_record *part)
{
	return find_class(evidence, part, part->moves_data ? NULL : part->op,
			  size_class_of(op_record_size_bytes(part)), part->write);
}

const struct op_class *evidence_peer_link_class(struct evidence *evidence,
						const struct op_record *part, bool write)
{
	return find_class(evidence, part, NULL, ANY_SIZE, write);
}

struct own_cell *evidence_own_cell(struct evidence *evidence, const struct op_class *class,
				   int32_t id)
{
	struct osd_record *osd = class ? evidence_osd(evidence, class->cluster, id) : NULL;
	struct own_cell **recent, *cell;
	struct hash_key key;

	if (!osd)
		return NULL;
	recent = &osd->recent_cells[class->index % ARRAY_SIZE(osd->recent_cells)];
	if (*recent && (*recent)->class == class)
		return *recent;
	key = (struct hash_key){ class->index, osd->index, 0 };
	cell = hash_map_get(&evidence->own_cells, key)
		       ?: add_entry(evidence, &evidence->own_cells, MAX_OWN_CELLS, key,
				    sizeof(*cell));
	if (cell) {
		cell->class = class;
		cell->osd = osd;
	}
	return *recent = cell;
}

struct unjoined_link *evidence_unjoined_link(struct evidence *evidence,
					     const struct op_class *class, int32_t osd,
					     int32_t primary)
{
	struct unjoined_link *link;
	struct hash_key key;

	if (!class)
		return NULL;
	key = (struct hash_key){ class->index, (uint64_t)osd, (uint64_t)primary };
	link = hash_map_get(&evidence->unjoined_links, key);
	if (link)
		return link;
	link = add_entry(evidence, &evidence->unjoined_links, MAX_SET_CELLS, key, sizeof(*link));
	if (link)
		*link = (struct unjoined_link){ class, osd, .primary = primary };
	return link;
}

/* A hash of 128 bits stands for a set, in whatever order. */
static void add_to_set_key(struct hash_key *key, uint64_t member)
{
	uint64_t bits = hash_step(hash_step(1, member << 1), 1);

	key->b += bits;
	key->c ^= bits;
}

struct shared_stalls *evidence_shared_stalls(struct evidence *evidence, uint16_t osd,
					     const uint16_t *sharers, uint16_t count)
{
	struct hash_key key = { .a = osd };
	struct shared_stalls *shared;

	for (size_t i = 0; i < count; i++)
		add_to_set_key(&key, sharers[i]);
	shared = hash_map_get(&evidence->shared_stalls, key)
			 ?: add_entry(evidence, &evidence->shared_stalls, MAX_SET_CELLS, key,
				      sizeof(*shared) + count * sizeof(*sharers));
	if (shared && !shared->sharer_count) {
		shared->osd = osd;
		shared->sharer_count = count;
		memcpy(shared->sharers, sharers, count * sizeof(*sharers));
	}
	return shared;
}

void set_charge_for_link(struct set_charge *charge, const struct op_class *class, enum cause cause,
			 int32_t accused, int32_t far_end)
{
	*charge = (struct set_charge){
		.key = { (uint64_t) class->index << 8 | cause, (uint64_t)accused,
			 (uint64_t)far_end },
		.class = class,
		.cause = cause,
		.ends = { accused, far_end },
		.count = 2,
		.accused_count = 1,
	};
}

void set_charge_for_client(struct set_charge *charge, const struct op_class *class,
			   const struct op_record *client)
{
	bool of_all = client->write && client->acting_count;
	uint16_t count = of_all ? (uint16_t)min_u64(client->acting_count, MAX_IN_SET) : 1;

	*charge = (struct set_charge){
		.key.a = (uint64_t) class->index << 8 | CAUSE_CLIENT,
		.class = class,
		.cause = CAUSE_CLIENT,
		.ids = of_all ? client->acting : &client->osd,
		.count = count,
		.accused_count = count,
	};
	for (size_t i = 0; i < count; i++)
		add_to_set_key(&charge->key, (uint64_t)charge->ids[i]);
}

struct set_cell *evidence_set_cell(struct evidence *evidence, const struct set_charge *charge)
{
	struct set_cell *cell = hash_map_get(&evidence->set_cells, charge->key);
	const int32_t *ids = charge->ids ?: charge->ends;

	if (cell)
		return cell;
	cell = add_entry(evidence, &evidence->set_cells, MAX_SET_CELLS, charge->key,
			 sizeof(*cell) + charge->count * sizeof(cell->osds[0]));
	if (!cell)
		return NULL;
	cell->class = charge->class;
	cell->cause = charge->cause;
	for (size_t i = 0; i < charge->count; i++) {
		struct osd_record *osd = evidence_osd(evidence, cell->class->cluster, ids[i]);

		for (size_t j = 0; j < cell->osd_count; j++)
			osd = cell->osds[j] == osd ? NULL : osd;
		if (osd)
			cell->osds[cell->osd_count++] = osd;
		cell->accused_count += osd && i < charge->accused_count;
	}
	return cell;
}

void evidence_note_traced(struct evidence *evidence, struct osd_record *osd, uint64_t time_us)
{
	uint64_t second = time_us / SUMMARY_PERIOD_US + 1;

	if (osd->traced_second != second)
		bit_set_add(&evidence->traced_seconds, (struct hash_key){ osd->index, 0, second });
	osd->traced_second = second;
}

void evidence_note_held(struct evidence *evidence, const struct osd_record *osd,
			const struct op_record *part, uint64_t latency_us)
{
	size_t level = duration_known(latency_us) ? stall_level_of(latency_us) : 0;

	if (level && part->side->is_primary && part->write)
		bit_set_add(&evidence->traced_seconds,
			    (struct hash_key){ osd->index, level,
					       part->time_us / SUMMARY_PERIOD_US + 1 });
}

static bool has_second_near(const struct evidence *evidence, const struct osd_record *osd,
			    size_t level, uint64_t time_us)
{
	for (uint64_t i = 0; i < 3; i++) {
		const struct hash_key key = { osd->index, level, time_us / SUMMARY_PERIOD_US + i };

		if (bit_set_has(&evidence->traced_seconds, key))
			return true;
	}
	return false;
}

bool evidence_was_traced(const struct evidence *evidence, const struct osd_record *osd,
			 struct period op)
{
	return osd && (has_second_near(evidence, osd, 0, op.from_us) ||
		       has_second_near(evidence, osd, 0, op.until_us));
}

size_t evidence_held_level(const struct evidence *evidence, const struct osd_record *osd,
			   uint64_t time_us)
{
	size_t level = STALL_LENGTH_COUNT;

	while (level && !has_second_near(evidence, osd, level, time_us))
		level--;
	return level;
}

void evidence_release(struct evidence *evidence)
{
	struct osd_record *osd;

	for (size_t position = 0; (osd = hash_map_next(&evidence->osds, &position));) {
		origin_sums_release(&osd->for_clients.traffic_by_origin);
		origin_sums_release(&osd->for_primaries.traffic_by_origin);
		origin_sums_release(&osd->inside.traffic_by_origin);
	}
	hash_map_release(&evidence->classes);
	hash_map_release(&evidence->osds);
	hash_map_release(&evidence->own_cells);
	hash_map_release(&evidence->set_cells);
	hash_map_release(&evidence->shared_stalls);
	hash_map_release(&evidence->unjoined_links);
	hash_map_release(&evidence->osd_processes);
	hash_map_release(&evidence->distrusted_processes);
	bit_set_release(&evidence->traced_seconds);
	arena_release(&evidence->arena);
}
