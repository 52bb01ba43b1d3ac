#include "tracer/report/suspects/osd_latency_cells.h"

#include "tracer/summary/size_summary.h"

#define MAX_CLASSES 4096
#define MAX_OSDS 16384
#define MAX_OSD_CELLS 32768
#define ANY_SIZE SIZE_CLASS_COUNT

void *cells_add_entry(struct osd_latency_stats *stats, struct hash_map *map, size_t max_count,
		      struct hash_key key, size_t bytes)
{
	void *entry = map->count < max_count ? arena_alloc(&stats->arena, 1, bytes) : NULL;

	if (entry)
		hash_map_put(map, key, entry);
	else
		stats->is_full = true;
	return entry;
}

struct osd_stats *cells_osd(struct osd_latency_stats *stats, const struct value *cluster,
			    int32_t id)
{
	const struct hash_key key = { name_serial(cluster), (uint64_t)id, 0 };
	struct osd_stats *osd = hash_map_get(&stats->osds, key);

	if (osd || id == NO_OSD)
		return osd;
	osd = cells_add_entry(stats, &stats->osds, MAX_OSDS, key, sizeof(*osd));
	if (osd)
		*osd = (struct osd_stats){ cluster, NULL, id, .index = stats->osds.count - 1 };
	return osd;
}

static const struct op_class *find_class(struct osd_latency_stats *stats,
					 const struct op_record *op, const struct value *op_name,
					 uint8_t size_class, bool write)
{
	uint64_t pool = value_present(&op->pg) ? pg_pool(op->pg.u) : UINT32_MAX;
	const struct hash_key key = { name_serial(op->id.cluster), name_serial(op_name),
				      pool << 8 | size_class << 1 | write };
	struct op_class *class = hash_map_get(&stats->classes, key);

	if (class)
		return class;
	class = cells_add_entry(stats, &stats->classes, MAX_CLASSES, key, sizeof(*class));
	if (class)
		*class = (struct op_class){ op->id.cluster, write, stats->classes.count - 1 };
	return class;
}

const struct op_class *cells_class(struct osd_latency_stats *stats, const struct op_record *op)
{
	return find_class(stats, op, op->moves_data ? NULL : op->name,
			  size_class_of(op_record_size_bytes(op)), op->write);
}

const struct op_class *cells_peer_link_class(struct osd_latency_stats *stats,
					     const struct op_record *op, bool write)
{
	return find_class(stats, op, NULL, ANY_SIZE, write);
}

struct osd_cell *cells_of_osd(struct osd_latency_stats *stats, const struct op_class *class,
			      int32_t id)
{
	struct osd_stats *osd = class ? cells_osd(stats, class->cluster, id) : NULL;
	struct osd_cell *cell;
	struct hash_key key;

	if (!osd)
		return NULL;
	key = (struct hash_key){ class->index, osd->index, 0 };
	cell = hash_map_get(&stats->osd_cells, key);
	if (cell)
		return cell;
	cell = cells_add_entry(stats, &stats->osd_cells, MAX_OSD_CELLS, key, sizeof(*cell));
	if (cell)
		*cell = (struct osd_cell){ .class = class, .osd = osd };
	return cell;
}

static size_t set_cell_bytes(size_t osd_count)
{
	return sizeof(struct osd_set_cell) + osd_count * sizeof(struct osd_stats *);
}

/* KEY identifies the set of the COUNT IDS. The cell has each of those OSDs once. */
static struct osd_set_cell *find_set_cell(struct osd_latency_stats *stats,
					  const struct op_class *class, enum component component,
					  struct hash_key key, const int32_t *ids, size_t count)
{
	struct osd_set_cell *cell;

	key.a = (uint64_t) class->index << 8 | component;
	cell = hash_map_get(&stats->set_cells, key);
	if (cell)
		return cell;
	cell = cells_add_entry(stats, &stats->set_cells, MAX_SET_CELLS, key, set_cell_bytes(count));
	if (!cell)
		return NULL;
	cell->class = class;
	cell->component = component;
	for (size_t i = 0; i < count; i++) {
		struct osd_stats *osd = cells_osd(stats, class->cluster, ids[i]);

		for (size_t j = 0; j < cell->osd_count; j++)
			osd = cell->osds[j] == osd ? NULL : osd;
		if (!osd)
			continue;
		cell->osds[cell->osd_count++] = osd;
		if (i == 0 || component == COMPONENT_CLIENT)
			cell->candidate_count++;
	}
	return cell;
}

struct osd_set_cell *cells_of_link(struct osd_latency_stats *stats, const struct op_class *class,
				   enum component component, int32_t candidate, int32_t far_end)
{
	const struct hash_key key = { .b = (uint64_t)candidate, .c = (uint64_t)far_end };
	const int32_t ends[] = { candidate, far_end };

	return find_set_cell(stats, class, component, key, ends, ARRAY_SIZE(ends));
}

struct osd_set_cell *cells_of_client(struct osd_latency_stats *stats, const struct op_class *class,
				     const int32_t *osds, size_t count)
{
	struct hash_key key = { 0 };

	count = min_u64(count, MAX_OSDS_IN_SET);
	for (size_t i = 0; i < count; i++)
		set_key_add(&key, (uint64_t)osds[i]);
	return find_set_cell(stats, class, COMPONENT_CLIENT, key, osds, count);
}

struct hash_map cells_copy_slots(const struct hash_map *map)
{
	struct hash_map copy = *map;
	size_t bytes = map->capacity * sizeof(*map->slots);

	if (bytes)
		copy.slots = memcpy(memory_alloc(1, bytes), map->slots, bytes);
	return copy;
}

void *cells_copy_entry(struct osd_latency_stats *copy, struct hash_map *map, size_t position,
		       size_t bytes)
{
	struct hash_slot *slot = &map->slots[position - 1];

	return slot->value = arena_copy(&copy->arena, slot->value, bytes);
}

void cells_copy(struct osd_latency_stats *copy, const struct osd_latency_stats *stats)
{
	struct osd_set_cell *set;
	struct osd_stats *osd;
	struct osd_cell *cell;

	*copy = (struct osd_latency_stats){ .osds = cells_copy_slots(&stats->osds),
					    .osd_cells = cells_copy_slots(&stats->osd_cells),
					    .set_cells = cells_copy_slots(&stats->set_cells),
					    .is_full = stats->is_full };
	for (size_t position = 0; hash_map_next(&copy->osds, &position);) {
		osd = cells_copy_entry(copy, &copy->osds, position, sizeof(*osd));
		osd->from_clients.traffic_by_origin = (struct origin_sums){ 0 };
		osd->from_primaries.traffic_by_origin = (struct origin_sums){ 0 };
		osd->inside.traffic_by_origin = (struct origin_sums){ 0 };
	}
	for (size_t position = 0; hash_map_next(&copy->osd_cells, &position);) {
		cell = cells_copy_entry(copy, &copy->osd_cells, position, sizeof(*cell));
		cell->osd = cells_osd(copy, cell->osd->cluster, cell->osd->id);
	}
	for (size_t position = 0; (set = hash_map_next(&copy->set_cells, &position));) {
		set = cells_copy_entry(copy, &copy->set_cells, position,
				       set_cell_bytes(set->osd_count));
		for (size_t i = 0; i < set->osd_count; i++)
			set->osds[i] = cells_osd(copy, set->osds[i]->cluster, set->osds[i]->id);
	}
}

void osd_latency_stats_reset(struct osd_latency_stats *stats)
{
	struct osd_stats *osd;

	for (size_t position = 0; (osd = hash_map_next(&stats->osds, &position));) {
		origin_sums_release(&osd->from_clients.traffic_by_origin);
		origin_sums_release(&osd->from_primaries.traffic_by_origin);
		origin_sums_release(&osd->inside.traffic_by_origin);
	}
	hash_map_release(&stats->classes);
	hash_map_release(&stats->osds);
	hash_map_release(&stats->osd_cells);
	hash_map_release(&stats->set_cells);
	hash_map_release(&stats->shared_stalls);
	hash_map_release(&stats->unjoined_links);
	hash_map_release(&stats->osd_processes);
	hash_map_release(&stats->distrusted_processes);
	bit_set_release(&stats->active_seconds);
	bit_set_release(&stats->running.older);
	bit_set_release(&stats->running.newer);
	hash_map_release(&stats->sampled_devices);
	arena_release(&stats->arena);
	*stats = (struct osd_latency_stats){ 0 };
}
