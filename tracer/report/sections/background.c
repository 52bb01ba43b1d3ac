#include "tracer/report/sections/background.h"

#define MAX_WORKERS 32768
#define MAX_WORKS 8192
#define MAX_PERIODS (1u << 20)
#define FEWEST_PERIODS_KEPT 16

static struct worker *find_worker(struct background *background, const struct value *host,
				  uint32_t pid, int32_t osd)
{
	const struct hash_key key = { name_serial(host), pid, (uint32_t)osd };
	struct worker *worker = hash_map_get(&background->workers, key);

	if (worker)
		return worker;
	if (background->workers.count == MAX_WORKERS) {
		background->is_full = true;
		return NULL;
	}
	worker = NEW(struct worker);
	*worker = (struct worker){ .host = host, .pid = pid, .osd = osd };
	hash_map_put(&background->workers, key, worker);
	return worker;
}

static inline struct worker *worker_of(struct background *background, const struct value *host,
				       uint32_t pid, int32_t osd)
{
	struct worker **recent =
		&background->recent[(uint32_t)osd % ARRAY_SIZE(background->recent)];

	if (!*recent || (*recent)->osd != osd || (*recent)->pid != pid || (*recent)->host != host)
		*recent = find_worker(background, host, pid, osd);
	return *recent;
}

static struct work *work_of(struct background *background, struct worker *worker,
			    const struct value *name)
{
	struct work *work = worker->works;

	while (work && work->name != name)
		work = work->next;
	if (work)
		return work;
	if (background->work_count == MAX_WORKS) {
		background->is_full = true;
		return NULL;
	}
	work = NEW(struct work);
	*work = (struct work){ worker->works, worker, .name = name };
	return worker->works = *APPEND(background->works, background->work_count) = work;
}

/* The first period that does not end before TIME_US. */
static size_t first_from(const struct work *work, uint64_t time_us)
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

static void forget_older_half(struct background *background, struct work *work)
{
	size_t count = work->period_count / 2;

	work->forgotten_until_us = work->periods[count - 1].until_us;
	work->period_count -= count;
	background->period_count -= count;
	memmove(work->periods, work->periods + count, work->period_count * sizeof(*work->periods));
}

static void add_period(struct background *background, struct work *work, struct period period)
{
	size_t first = first_from(work, period.from_us), end = first, count = work->period_count;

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
	if (background->period_count > MAX_PERIODS && work->period_count > FEWEST_PERIODS_KEPT)
		forget_older_half(background, work);
}

void background_add_row(struct background *background, struct names *names, const struct row *row)
{
	const struct value *values = row->values;
	uint64_t from_us = min_u64(row_time_us(row), LATEST_TIME_US);
	uint64_t latency_us = duration_of(&values[COLUMN_LATENCY]);
	struct worker *worker;
	struct work *work;

	if (row->table != TABLE_SPAN || values[COLUMN_TID].state != VALUE_ABSENT ||
	    !value_present(&values[COLUMN_OSD]) || values[COLUMN_OSD].u > INT32_MAX)
		return;
	worker = worker_of(background, names_intern(names, &values[COLUMN_HOST]),
			   value_present(&values[COLUMN_PID]) ? (uint32_t)values[COLUMN_PID].u : 0,
			   (int32_t)values[COLUMN_OSD].i);
	work = worker ? work_of(background, worker, names_intern(names, &values[COLUMN_PROBE]))
		      : NULL;
	if (!work)
		return;
	work->spans++;
	if (!duration_known(latency_us))
		return;
	work->is_uncertain |= from_us < max_u64(worker->judged_until_us, work->forgotten_until_us);
	add_period(background, work, (struct period){ from_us, from_us + latency_us });
}

static void judge(struct work *work, struct op_record *part, size_t kind)
{
	size_t index = first_from(work, part->time_us + 1);

	work->is_uncertain |= part->time_us < work->forgotten_until_us;
	if (index == work->period_count || work->periods[index].from_us >= op_record_end_us(part))
		return;
	part->beside = work->name;
	work->overlapped[kind]++;
	if (work->periods[index].from_us > part->time_us || !part->is_measured)
		return;
	work->began[kind].ops++;
	work->began[kind].latency_us += part->latency_us;
}

void background_add_request(struct background *background, struct request *request)
{
	for (struct op_record *part = request->parts; part; part = part->next) {
		size_t kind = 2 * part->side->is_replica + part->write;
		struct worker *worker;

		if (!part->side->is_in_osd)
			continue;
		worker = worker_of(background, part->host, part->pid, part->osd);
		if (!worker)
			continue;
		worker->cluster = part->id.cluster;
		if (part->is_measured) {
			worker->all[kind].ops++;
			worker->all[kind].latency_us += part->latency_us;
			worker->judged_until_us =
				max_u64(worker->judged_until_us, op_record_end_us(part));
		}
		for (struct work *work = worker->works; work; work = work->next)
			judge(work, part, kind);
	}
}

void background_release(struct background *background)
{
	struct worker *worker;

	for (size_t position = 0; (worker = hash_map_next(&background->workers, &position));)
		free(worker);
	for (size_t i = 0; i < background->work_count; i++) {
		free(background->works[i]->periods);
		free(background->works[i]);
	}
	free((void *)background->works);
	hash_map_release(&background->workers);
}
