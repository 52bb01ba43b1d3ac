/*
 * Background work, such as a scrub, and the ops that it overlapped. Background work is any span in
 * an OSD's process that belongs to no request. Spans are compared only with ops of the same
 * process, so both have the same clock.
 *
 * A long op is more likely than a short one to overlap a span by chance. So the section compares
 * the ops that began during the work with the ops that began at other times.
 */
#include "tracer/report/section.h"

#define MAX_PROCESSES 32768
#define MAX_WORKS 8192
#define MAX_PERIODS (1u << 20)
#define MIN_PERIODS_KEPT 16

/* A finding needs this many ops in both groups, this ratio of means and this share of time lost. */
#define FINDING_MIN_OPS 30
#define FINDING_MIN_RATIO 2
#define FINDING_MIN_SHARE 0.05

enum osd_op_kind {
	PRIMARY_READ,
	PRIMARY_WRITE,
	REPLICA_READ,
	REPLICA_WRITE,
	OSD_OP_KIND_COUNT,
};

struct latency_sum {
	uint64_t ops, latency_us;
};

struct background_process {
	const struct value *host, *cluster;
	uint32_t pid;
	int32_t osd;
	struct latency_sum all[OSD_OP_KIND_COUNT];
	uint64_t last_op_end_us;
	struct background_work *works;
};

/* The spans of one name in one process. */
struct background_work {
	struct background_work *next;
	const struct background_process *process;
	const struct value *name;
	uint64_t spans;
	uint64_t busy_us; /* the time in which at least one span ran */
	uint64_t overlapped[OSD_OP_KIND_COUNT];
	struct latency_sum began[OSD_OP_KIND_COUNT];
	bool is_uncertain; /* some ops may have overlapped spans that came late or were dropped */
	struct period *periods; /* sorted, with no overlaps */
	size_t period_count;
	uint64_t dropped_until_us;
};

struct background_stats {
	struct hash_map processes;
	struct background_work **works;
	size_t work_count, period_count;
	struct arena arena; /* holds the entries of `processes` and `works` */
	bool is_full;
};

static struct background_process *find_process(struct background_stats *background,
					       const struct value *host, uint32_t pid, int32_t osd)
{
	const struct hash_key key = { name_serial(host), pid, (uint32_t)osd };
	struct background_process *process = hash_map_get(&background->processes, key);

	if (process)
		return process;
	if (background->processes.count == MAX_PROCESSES) {
		background->is_full = true;
		return NULL;
	}
	process = arena_alloc(&background->arena, 1, sizeof(*process));
	*process = (struct background_process){ .host = host, .pid = pid, .osd = osd };
	hash_map_put(&background->processes, key, process);
	return process;
}

static struct background_work *find_work(struct background_stats *background,
					 struct background_process *process,
					 const struct value *name)
{
	struct background_work *work = process->works;

	while (work && work->name != name)
		work = work->next;
	if (work)
		return work;
	if (background->work_count == MAX_WORKS) {
		background->is_full = true;
		return NULL;
	}
	work = arena_alloc(&background->arena, 1, sizeof(*work));
	*work = (struct background_work){ process->works, process, .name = name };
	process->works = work;
	*APPEND(background->works, background->work_count) = work;
	return work;
}

/* The index of the first period that does not end before TIME_US. */
static size_t first_period_from(const struct background_work *work, uint64_t time_us)
{
	size_t low = 0, high = work->period_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (work->periods[middle].until_us < time_us)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void drop_older_half(struct background_stats *background, struct background_work *work)
{
	size_t count = work->period_count / 2;

	work->dropped_until_us = work->periods[count - 1].until_us;
	work->period_count -= count;
	background->period_count -= count;
	memmove(work->periods, work->periods + count, work->period_count * sizeof(*work->periods));
}

/* Inserts PERIOD, and merges it with the periods that it overlaps. */
static void add_period(struct background_stats *background, struct background_work *work,
		       struct period period)
{
	size_t first = first_period_from(work, period.from_us), end = first,
	       count = work->period_count;

	for (; end < count && work->periods[end].from_us <= period.until_us; end++) {
		work->busy_us -= work->periods[end].until_us - work->periods[end].from_us;
		period.from_us = min_u64(period.from_us, work->periods[end].from_us);
		period.until_us = max_u64(period.until_us, work->periods[end].until_us);
	}
	work->busy_us += period.until_us - period.from_us;
	if (first == end)
		*APPEND(work->periods, work->period_count) = period;
	memmove(work->periods + first + 1, work->periods + end, (count - end) * sizeof(period));
	work->periods[first] = period;
	work->period_count = first + 1 + count - end;
	background->period_count += work->period_count - count;
	if (background->period_count > MAX_PERIODS && work->period_count > MIN_PERIODS_KEPT)
		drop_older_half(background, work);
}

static void add_row(void *stats, struct report_item *item)
{
	const struct value *values = item->row->values;
	struct period period = period_of_row(item->row);
	struct background_process *process;
	struct background_work *work;

	if (item->row->table != TABLE_SPAN || values[COLUMN_TID].state != VALUE_ABSENT ||
	    !value_present(&values[COLUMN_OSD]) || values[COLUMN_OSD].u > INT32_MAX)
		return;
	process = find_process(stats, names_intern(item->names, &values[COLUMN_HOST]),
			       value_present(&values[COLUMN_PID]) ? (uint32_t)values[COLUMN_PID].u
								  : 0,
			       (int32_t)values[COLUMN_OSD].i);
	if (!process)
		return;
	work = find_work(stats, process, names_intern(item->names, &values[COLUMN_PROBE]));
	if (!work)
		return;
	work->spans++;
	if (!duration_known(duration_of(&values[COLUMN_LATENCY])))
		return;
	if (period.from_us < max_u64(process->last_op_end_us, work->dropped_until_us))
		work->is_uncertain = true;
	add_period(stats, work, period);
}

static enum osd_op_kind kind_of(const struct op_record *op)
{
	if (op->side->is_replica)
		return op->write ? REPLICA_WRITE : REPLICA_READ;
	return op->write ? PRIMARY_WRITE : PRIMARY_READ;
}

/* If OP overlapped WORK, this also marks OP, for the table of the slowest ops. */
static void match_op(struct background_work *work, struct op_record *op)
{
	size_t index = first_period_from(work, op->time_us + 1);

	if (op->time_us < work->dropped_until_us)
		work->is_uncertain = true;
	if (index == work->period_count || work->periods[index].from_us >= op_record_end_us(op))
		return;
	op->background = work->name;
	work->overlapped[kind_of(op)]++;
	if (work->periods[index].from_us > op->time_us || !op->is_measured)
		return;
	work->began[kind_of(op)].ops++;
	work->began[kind_of(op)].latency_us += op->latency_us;
}

/* A request leaves the join after its end, so every span that it overlapped has been added. */
static void add_request(void *stats, struct report_item *item)
{
	for (struct op_record *op = item->request->ops; op; op = op->next) {
		struct background_process *process =
			op->side->is_in_osd ? find_process(stats, op->host, op->pid, op->osd)
					    : NULL;

		if (!process)
			continue;
		process->cluster = op->id.cluster;
		if (op->is_measured) {
			process->all[kind_of(op)].ops++;
			process->all[kind_of(op)].latency_us += op->latency_us;
			process->last_op_end_us =
				max_u64(process->last_op_end_us, op_record_end_us(op));
		}
		for (struct background_work *work = process->works; work; work = work->next)
			match_op(work, op);
	}
}

static void reset(void *stats)
{
	struct background_stats *background = stats;

	for (size_t i = 0; i < background->work_count; i++)
		free(background->works[i]->periods);
	free((void *)background->works);
	hash_map_release(&background->processes);
	arena_release(&background->arena);
}

/* The latency of one kind of op during one piece of work, and at other times. */
struct work_effect {
	const struct background_work *work;
	enum osd_op_kind kind; /* OSD_OP_KIND_COUNT if the work overlapped no op */
	struct latency_sum during, otherwise;
	double mean_us, other_mean_us, lost_us; /* 0 unless both groups have ops */
};

static struct work_effect effect_of(const struct background_work *work, enum osd_op_kind kind)
{
	const struct latency_sum *all = &work->process->all[kind], *during = &work->began[kind];
	struct work_effect effect = { work, kind, *during,
				      .otherwise = { all->ops - during->ops,
						     all->latency_us - during->latency_us } };

	if (during->ops && effect.otherwise.ops) {
		effect.mean_us = (double)during->latency_us / (double)during->ops;
		effect.other_mean_us =
			(double)effect.otherwise.latency_us / (double)effect.otherwise.ops;
		effect.lost_us = (effect.mean_us - effect.other_mean_us) * (double)during->ops;
	}
	return effect;
}

static int compare_effects(const void *left, const void *right)
{
	const struct work_effect *a = left, *b = right;
	const struct background_process *of_a = a->work->process, *of_b = b->work->process;
	int order = COMPARE(b->lost_us, a->lost_us) ?: name_compare(a->work->name, b->work->name);

	order = order ?: COMPARE(of_a->osd, of_b->osd) ?: name_compare(of_a->host, of_b->host);
	return order ?: COMPARE(of_a->pid, of_b->pid) ?: COMPARE(a->kind, b->kind);
}

static const char *const kind_names[OSD_OP_KIND_COUNT + 1] = { KIND_READ, KIND_WRITE, KIND_SUB_READ,
							       KIND_SUB_WRITE };

static struct value effect_cell(const struct work_effect *effect, struct value value)
{
	return known_if(!effect->work->is_uncertain,
			present_if(effect->kind < OSD_OP_KIND_COUNT, value));
}

static struct value mean_of(const struct latency_sum *sum)
{
	return cell_whole_quotient((double)sum->latency_us, (double)sum->ops);
}

static void list_effect(struct report_table *table, const struct work_effect *effect)
{
	const struct background_work *work = effect->work;
	const struct background_process *process = work->process;
	bool has_kind = effect->kind < OSD_OP_KIND_COUNT;
	bool is_overlap_known = !work->is_uncertain && (has_kind || process->last_op_end_us);

	table_add_row(table);
	add_cell(table, "work", "work", UNIT_TEXT, name_value(work->name));
	add_cell(table, "fsid", "cluster", UNIT_CLUSTER, name_value(process->cluster));
	add_cell(table, "osd", "osd", UNIT_ID, osd_value(process->osd));
	add_cell(table, "host", NULL, UNIT_TEXT, name_value(process->host));
	add_cell(table, "pid", NULL, UNIT_COUNT, known_if(process->pid, value_uint(process->pid)));
	add_cell(table, "spans", "spans", UNIT_COUNT, value_uint(work->spans));
	add_cell(table, "busy_us", "busy for", UNIT_DURATION,
		 known_if(work->period_count, value_uint(work->busy_us)));
	add_cell(table, "kind", "kind", UNIT_TEXT,
		 present_if(has_kind, value_string(kind_names[effect->kind])));
	add_cell(table, "ops", "ops overlapped", UNIT_COUNT,
		 known_if(is_overlap_known,
			  value_uint(has_kind ? work->overlapped[effect->kind] : 0)));
	add_cell(table, "began_ops", NULL, UNIT_COUNT,
		 effect_cell(effect, value_uint(effect->during.ops)));
	add_cell(table, "mean_us", "mean during", UNIT_DURATION,
		 effect_cell(effect, mean_of(&effect->during)));
	add_cell(table, "other_ops", NULL, UNIT_COUNT,
		 effect_cell(effect, value_uint(effect->otherwise.ops)));
	add_cell(table, "other_mean_us", "otherwise", UNIT_DURATION,
		 effect_cell(effect, mean_of(&effect->otherwise)));
	add_cell(table, "ratio", "ratio", UNIT_NUMBER,
		 effect_cell(effect, cell_quotient(effect->mean_us, effect->other_mean_us)));
}

static bool is_significant(const struct work_effect *effect)
{
	double all_us = (double)(effect->during.latency_us + effect->otherwise.latency_us);

	return effect->during.ops >= FINDING_MIN_OPS && effect->otherwise.ops >= FINDING_MIN_OPS &&
	       effect->lost_us > 0 &&
	       effect->mean_us >= FINDING_MIN_RATIO * effect->other_mean_us &&
	       effect->lost_us >= FINDING_MIN_SHARE * all_us;
}

static void report_effect(struct document *doc, const struct work_effect *effect)
{
	const struct background_work *work = effect->work;

	document_add_finding(doc, "background", SEVERITY_NOTE, "osd.%d was slower during %s",
			     work->process->osd, escaped_text(doc, work->name));
	document_add_detail(doc,
			    "The %s ops of kind %s that began during this work averaged %s. The %s "
			    "that began at other times averaged %s. The work ran for %s.",
			    count_text(doc, effect->during.ops), kind_names[effect->kind],
			    duration_text(doc, effect->mean_us),
			    count_text(doc, effect->otherwise.ops),
			    duration_text(doc, effect->other_mean_us),
			    duration_text(doc, (double)work->busy_us));
	document_add_advice(doc, "The work may not be the cause: both could have a common cause. "
				 "See: cephtrace replay --type span FILE...");
}

static void take_snapshot(const void *stats, struct report_snapshot *snapshot)
{
	const struct background_stats *background = stats;
	struct document *doc = snapshot->document;
	struct report_table *table = document_add_table(
		doc, "background", "Background work, and the ops that it overlapped",
		"The means compare the OSD's ops that began during the work "
		"with those that began at other times.");
	SCOPED_FREE struct work_effect *effects = NULL;
	bool has_finding = false, is_uncertain = false;
	size_t count = 0;

	table->max_shown = snapshot->settings->max_osds;
	for (size_t i = 0; i < background->work_count; i++) {
		const struct background_work *work = background->works[i];
		size_t before = count;

		is_uncertain |= work->is_uncertain;
		for (enum osd_op_kind kind = 0; kind < OSD_OP_KIND_COUNT; kind++) {
			if (work->overlapped[kind] && !work->is_uncertain)
				*APPEND(effects, count) = effect_of(work, kind);
		}
		if (count == before)
			*APPEND(effects, count) =
				(struct work_effect){ work, .kind = OSD_OP_KIND_COUNT };
	}
	if (count)
		qsort(effects, count, sizeof(*effects), compare_effects);
	for (size_t i = 0; i < count; i++) {
		list_effect(table, &effects[i]);
		if (!has_finding && is_significant(&effects[i])) {
			report_effect(doc, &effects[i]);
			has_finding = true;
		}
	}
	if (is_uncertain)
		document_add_gap(doc, "Some background work could not be matched with ops: it has "
				      "too many spans, or its spans arrived late through a pipe.");
	if (background->is_full && background->work_count)
		document_add_gap(doc, "Too many processes have background work to list them all. "
				      "Use filters to select fewer.");
}

const struct report_section background_section = {
	.stats_bytes = sizeof(struct background_stats),
	.min_detail = DETAIL_ROWS,
	.add = { [ITEM_ROW] = add_row, [ITEM_REQUEST] = add_request },
	.snapshot = take_snapshot,
	.reset = reset,
};
