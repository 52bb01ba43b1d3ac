#include "tracer/report/suspects/uneven_tracing.h"

#define MAX_PROCESSES 65536
/* With fewer, it may be chance that none has BlueStore's stages. */
#define MIN_WRITES 8

/* Where pids are not known, one stands for several OSDs. */
struct osd_process {
	struct hash_key process;
	struct osd_record *osd;
};

static struct hash_key key_of_process(const struct value *host, uint32_t pid)
{
	return (struct hash_key){ name_serial(host), pid, 0 };
}

static bool has_room(struct evidence *evidence, const struct hash_map *map)
{
	evidence->is_full |= map->count == MAX_PROCESSES;
	return map->count < MAX_PROCESSES;
}

void evidence_note_process(struct evidence *evidence, struct osd_record *osd,
			   const struct op_record *part)
{
	struct hash_key key = { name_serial(part->host), part->pid, osd->index };
	struct osd_process *entry;

	osd->has_process = true;
	osd->pid = part->pid;
	if (hash_map_get(&evidence->osd_processes, key) ||
	    !has_room(evidence, &evidence->osd_processes))
		return;
	entry = arena_alloc(&evidence->arena, 1, sizeof(*entry));
	*entry = (struct osd_process){ key_of_process(part->host, part->pid), osd };
	hash_map_put(&evidence->osd_processes, key, entry);
}

void evidence_distrust_process(struct evidence *evidence, const struct value *host, uint32_t pid)
{
	if (has_room(evidence, &evidence->distrusted_processes))
		hash_map_put(&evidence->distrusted_processes, key_of_process(host, pid), evidence);
}

static void distrust_osd(struct osd_record *osd)
{
	osd->is_distrusted = true;
	osd->own_store = osd->peer_trips = (struct tally){ 0 };
	osd->inside.sum_us = osd->inside.busy_us = 0;
}

/* A link's time rests on the rows of both ends, and a round trip on those of the far end. */
static void amend_set(struct set_cell *set)
{
	bool is_link = set->cause != CAUSE_CLIENT && set->osd_count == 2;

	if (is_link && (set->osds[1]->is_distrusted ||
			(set->cause == CAUSE_PEER_LINK && set->osds[0]->is_distrusted)))
		set->all = set->open = (struct tally){ 0 };
	else if (set->accused_count == 1 && set->osds[0]->is_distrusted)
		set->open = set->all;
}

void evidence_drop_distrusted(struct evidence *evidence)
{
	const struct osd_process *entry;
	struct own_cell *own;
	struct set_cell *set;

	if (!evidence->distrusted_processes.count)
		return;
	for (size_t position = 0; (entry = hash_map_next(&evidence->osd_processes, &position));) {
		if (hash_map_get(&evidence->distrusted_processes, entry->process))
			distrust_osd(entry->osd);
	}
	for (size_t position = 0; (own = hash_map_next(&evidence->own_cells, &position));) {
		if (own->osd->is_distrusted)
			*own = (struct own_cell){ .class = own->class, .osd = own->osd };
	}
	for (size_t position = 0; (set = hash_map_next(&evidence->set_cells, &position));)
		amend_set(set);
}

/* Makes each time of INTO longer by one of PARTS, taking the two to be independent. */
static void lengthen(struct tally *into, const struct tally *parts)
{
	uint64_t count = into->count;
	double products = 2 * tally_mean_us(into) * (double)parts->sum_us;

	tally_merge(into, parts);
	into->count = count;
	into->squares += products;
}

/*
 * Without BlueStore's stages, `store` begins at the last event of `osd` and keeps its callback,
 * which otherwise counts as `queue`. Only the sum of `osd` and `store` is the same either way.
 */
static void level(struct own_cell *cell)
{
	struct tally *tallies = cell->tallies;
	struct tally osd_stage = tallies[CAUSE_PRIMARY_OSD];

	tally_merge(&osd_stage, &tallies[CAUSE_REPLICA_OSD]);
	cell->osd->levelled_osd_us += osd_stage.sum_us;
	cell->osd->levelled_store_us += cell->whole_store.sum_us;
	tallies[CAUSE_PRIMARY_OSD] = tallies[CAUSE_REPLICA_OSD] = (struct tally){ 0 };
	tallies[CAUSE_QUEUE] = cell->bare_queue;
	tallies[CAUSE_STORE] = cell->whole_store;
	lengthen(&tallies[CAUSE_STORE], &osd_stage);
}

/* Of one OSD, or of one class of ops. */
struct write_counts {
	uint64_t with_parts, without_parts;
};

void evidence_level_store_stages(struct evidence *evidence)
{
	SCOPED_FREE struct write_counts *osds =
		memory_alloc(evidence->osds.count + 1, sizeof(*osds));
	SCOPED_FREE struct write_counts *classes =
		memory_alloc(evidence->classes.count + 1, sizeof(*classes));
	struct own_cell *cell;

	for (size_t position = 0; (cell = hash_map_next(&evidence->own_cells, &position));) {
		uint64_t with_parts = cell->tallies[CAUSE_FIRST_STORE_PART].count;

		osds[cell->osd->index].with_parts += with_parts;
		osds[cell->osd->index].without_parts +=
			cell->whole_store.count - min_u64(with_parts, cell->whole_store.count);
	}
	for (size_t position = 0; (cell = hash_map_next(&evidence->own_cells, &position));) {
		const struct write_counts *osd = &osds[cell->osd->index];

		if (osd->with_parts)
			classes[cell->class->index].with_parts += cell->whole_store.count;
		else if (osd->without_parts >= MIN_WRITES)
			classes[cell->class->index].without_parts += cell->whole_store.count;
	}
	for (size_t position = 0; (cell = hash_map_next(&evidence->own_cells, &position));) {
		const struct write_counts *class = &classes[cell->class->index];

		if (!class->with_parts || !class->without_parts || !cell->whole_store.count)
			continue;
		cell->osd->lacks_store_stages |= !osds[cell->osd->index].with_parts;
		level(cell);
	}
}
