#include "tracer/report/suspects/uneven_tracing.h"

#include "schema/base/scoped.h"

#define MAX_PROCESSES 65536
/* With fewer writes, it may be chance that none has BlueStore's stages. */
#define MIN_WRITES 8

/* Where pids are unknown, one process stands for several OSDs. */
struct process_of_osd {
	struct hash_key process;
	const struct osd_stats *osd;
};

static struct hash_key key_of_process(const struct value *host, uint32_t pid)
{
	return (struct hash_key){ name_serial(host), pid, 0 };
}

void uneven_tracing_add_process(struct osd_latency_stats *stats, const struct osd_stats *osd,
				const struct op_record *op)
{
	const struct hash_key key = { name_serial(op->host), op->pid, osd->index };
	struct process_of_osd *entry;

	if (hash_map_get(&stats->osd_processes, key))
		return;
	entry = cells_add_entry(stats, &stats->osd_processes, MAX_PROCESSES, key, sizeof(*entry));
	if (entry)
		*entry = (struct process_of_osd){ key_of_process(op->host, op->pid), osd };
}

void uneven_tracing_distrust(struct osd_latency_stats *stats, const struct value *host,
			     uint32_t pid)
{
	const struct hash_key key = key_of_process(host, pid);

	if (!hash_map_get(&stats->distrusted_processes, key))
		cells_add_entry(stats, &stats->distrusted_processes, MAX_PROCESSES, key, 1);
}

static void distrust_osd(struct osd_stats *osd)
{
	osd->is_distrusted = true;
	osd->own_store = osd->peer_trips = (struct tally){ 0 };
	osd->inside.sum_us = osd->inside.busy_us = 0;
}

/*
 * Drops the samples that a distrusted OSD measured. A peer link's time is measured by both OSDs,
 * and a round trip only by the sender, osds[1].
 */
static void correct_set(struct osd_set_cell *set)
{
	bool is_link = set->component != COMPONENT_CLIENT && set->osd_count == 2;

	if (is_link && (set->osds[1]->is_distrusted ||
			(set->component == COMPONENT_PEER_LINK && set->osds[0]->is_distrusted)))
		set->all = set->unexplained = (struct tally){ 0 };
	else if (set->candidate_count == 1 && set->osds[0]->is_distrusted)
		set->unexplained = set->all;
}

static void drop_distrusted(struct osd_latency_stats *snapshot,
			    const struct osd_latency_stats *stats)
{
	const struct process_of_osd *entry;
	struct osd_set_cell *set;
	struct osd_cell *cell;

	for (size_t position = 0; (entry = hash_map_next(&stats->osd_processes, &position));) {
		if (hash_map_get(&stats->distrusted_processes, entry->process))
			distrust_osd(cells_osd(snapshot, entry->osd->cluster, entry->osd->id));
	}
	for (size_t position = 0; (cell = hash_map_next(&snapshot->osd_cells, &position));) {
		if (cell->osd->is_distrusted)
			*cell = (struct osd_cell){ .class = cell->class, .osd = cell->osd };
	}
	for (size_t position = 0; (set = hash_map_next(&snapshot->set_cells, &position));)
		correct_set(set);
}

/* Makes INTO the tally of the sums of its times and ADDED's, assuming that they are independent. */
static void lengthen(struct tally *into, const struct tally *added)
{
	uint64_t count = into->count;
	double products = 2 * tally_mean_us(into) * (double)added->sum_us;

	tally_merge(into, added);
	into->count = count;
	into->squares += products;
}

/*
 * Without BlueStore's stages, `store` starts at the last event of `osd`, and includes the store's
 * callback, which otherwise counts as `queue`. So only the sum of `osd` and `store` can be compared
 * between OSDs with and without those stages.
 */
static void merge_osd_and_store(struct osd_cell *cell)
{
	struct tally *tallies = cell->tallies;
	struct tally osd_stage = tallies[COMPONENT_PRIMARY_OSD];

	tally_merge(&osd_stage, &tallies[COMPONENT_REPLICA_OSD]);
	cell->osd->merged_osd_us += osd_stage.sum_us;
	cell->osd->merged_store_us += cell->raw_store.sum_us;
	tallies[COMPONENT_PRIMARY_OSD] = tallies[COMPONENT_REPLICA_OSD] = (struct tally){ 0 };
	tallies[COMPONENT_QUEUE] = cell->raw_queue;
	tallies[COMPONENT_STORE] = cell->raw_store;
	lengthen(&tallies[COMPONENT_STORE], &osd_stage);
}

/* Of one OSD, or of one class of ops. */
struct write_counts {
	uint64_t with_stages, without_stages;
};

static void drop_uneven_store_stages(struct osd_latency_stats *snapshot, size_t class_count)
{
	SCOPED_FREE struct write_counts *osds =
		memory_alloc(snapshot->osds.count + 1, sizeof(*osds));
	SCOPED_FREE struct write_counts *classes = memory_alloc(class_count + 1, sizeof(*classes));
	struct osd_cell *cell;

	for (size_t position = 0; (cell = hash_map_next(&snapshot->osd_cells, &position));) {
		uint64_t with_stages = cell->tallies[COMPONENT_FIRST_STORE_STAGE].count;

		osds[cell->osd->index].with_stages += with_stages;
		osds[cell->osd->index].without_stages +=
			cell->raw_store.count - min_u64(with_stages, cell->raw_store.count);
	}
	for (size_t position = 0; (cell = hash_map_next(&snapshot->osd_cells, &position));) {
		const struct write_counts *osd = &osds[cell->osd->index];

		if (osd->with_stages)
			classes[cell->class->index].with_stages += cell->raw_store.count;
		else if (osd->without_stages >= MIN_WRITES)
			classes[cell->class->index].without_stages += cell->raw_store.count;
	}
	for (size_t position = 0; (cell = hash_map_next(&snapshot->osd_cells, &position));) {
		const struct write_counts *class = &classes[cell->class->index];

		if (!class->with_stages || !class->without_stages || !cell->raw_store.count)
			continue;
		cell->osd->lacks_store_stages |= !osds[cell->osd->index].with_stages;
		merge_osd_and_store(cell);
	}
}

void uneven_tracing_correct(struct osd_latency_stats *snapshot,
			    const struct osd_latency_stats *stats)
{
	drop_distrusted(snapshot, stats);
	drop_uneven_store_stages(snapshot, stats->classes.count);
}
