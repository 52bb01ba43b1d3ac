#include "tracer/report/compose.h"

/* What it takes to say that ops were slower during some work. */
#define LEAST_OPS 30
#define LEAST_RATIO 2
#define LEAST_SHARE_LOST 0.05

static const struct field background_fields[] = {
	{ "work", "work", UNIT_TEXT },
	{ "fsid", "cluster", UNIT_CLUSTER },
	{ "osd", "osd", UNIT_ID },
	{ "host", NULL, UNIT_TEXT },
	{ "pid", NULL, UNIT_COUNT },
	{ "spans", "spans", UNIT_COUNT },
	{ "busy_us", "busy for", UNIT_DURATION },
	{ "kind", "kind", UNIT_TEXT },
	{ "ops", "ops overlapped", UNIT_COUNT },
	{ "began_ops", NULL, UNIT_COUNT },
	{ "mean_us", "mean during", UNIT_DURATION },
	{ "other_ops", NULL, UNIT_COUNT },
	{ "other_mean_us", "otherwise", UNIT_DURATION },
	{ "ratio", "ratio", UNIT_NUMBER },
};

/* One kind of op beside one piece of work; OSD_KIND_COUNT if that overlapped none. */
struct contrast {
	const struct work *work;
	size_t kind;
	struct op_sum during, otherwise;
	double mean_us, other_mean_us, lost_us; /* 0 unless both have ops */
};

static struct contrast contrast_of(const struct work *work, size_t kind)
{
	const struct op_sum *all = &work->worker->all[kind], *during = &work->began[kind];
	struct contrast result = { work, kind, *during,
				   .otherwise = { all->ops - during->ops,
						  all->latency_us - during->latency_us } };

	if (during->ops && result.otherwise.ops && !work->is_uncertain) {
		result.mean_us = (double)during->latency_us / (double)during->ops;
		result.other_mean_us =
			(double)result.otherwise.latency_us / (double)result.otherwise.ops;
		result.lost_us = (result.mean_us - result.other_mean_us) * (double)during->ops;
	}
	return result;
}

static int compare_contrasts(const void *left, const void *right)
{
	const struct contrast *a = left, *b = right;
	const struct worker *of_a = a->work->worker, *of_b = b->work->worker;
	int order = COMPARE(b->lost_us, a->lost_us) ?: name_compare(a->work->name, b->work->name);

	order = order ?: COMPARE(of_a->osd, of_b->osd) ?: name_compare(of_a->host, of_b->host);
	return order ?: COMPARE(of_a->pid, of_b->pid) ?: COMPARE(a->kind, b->kind);
}

static const char *kind_name(size_t kind)
{
	return op_record_kind(&op_sides[kind / 2 ? SIDE_REPLICA : SIDE_PRIMARY], kind % 2);
}

static struct value certain(const struct contrast *contrast, struct value value)
{
	if (contrast->work->is_uncertain)
		return UNKNOWN_VALUE;
	return contrast->kind < OSD_KIND_COUNT ? value : ABSENT_VALUE;
}

static struct value mean_of(const struct op_sum *sum)
{
	return cell_whole_quotient((double)sum->latency_us, (double)sum->ops);
}

static struct table_row *add_contrast(struct document *document, struct table *table,
				      const struct contrast *contrast)
{
	const struct work *work = contrast->work;
	const struct worker *worker = work->worker;
	bool has_kind = contrast->kind < OSD_KIND_COUNT, has_ops = worker->judged_until_us;

	return TABLE_ADD(
		document, table, name_value(work->name), name_value(worker->cluster),
		osd_value(worker->osd), name_value(worker->host),
		worker->pid ? value_uint(worker->pid) : UNKNOWN_VALUE, value_uint(work->spans),
		work->period_count ? value_uint(work->busy_us) : UNKNOWN_VALUE,
		has_kind ? value_string(kind_name(contrast->kind)) : ABSENT_VALUE,
		work->is_uncertain || !(has_kind || has_ops)
			? UNKNOWN_VALUE
			: value_uint(has_kind ? work->overlapped[contrast->kind] : 0),
		certain(contrast, value_uint(contrast->during.ops)),
		certain(contrast, mean_of(&contrast->during)),
		certain(contrast, value_uint(contrast->otherwise.ops)),
		certain(contrast, mean_of(&contrast->otherwise)),
		certain(contrast, cell_quotient(contrast->mean_us, contrast->other_mean_us)));
}

static bool is_telling(const struct contrast *contrast)
{
	return contrast->during.ops >= LEAST_OPS && contrast->otherwise.ops >= LEAST_OPS &&
	       contrast->lost_us > 0 &&
	       contrast->mean_us >= LEAST_RATIO * contrast->other_mean_us &&
	       contrast->lost_us >= LEAST_SHARE_LOST * (double)(contrast->during.latency_us +
								contrast->otherwise.latency_us);
}

static void tell(struct document *document, const struct contrast *contrast)
{
	const struct work *work = contrast->work;

	document_add_finding(
		document,
		(struct finding){ "background", SEVERITY_NOTE,
				  document_phrase(document, "osd.%i was slower during %v",
						  work->worker->osd, work->name),
				  document_phrase(document,
						  "The %c %s that began then took %d on average, "
						  "and the %c others %d. "
						  "It ran for %d.",
						  contrast->during.ops, kind_name(contrast->kind),
						  contrast->mean_us, contrast->otherwise.ops,
						  contrast->other_mean_us, (double)work->busy_us),
				  "The two may have a common cause. See: cephtrace replay --type "
				  "span FILE..." });
}

void compose_background(struct document *document)
{
	const struct background *background = &document->stats->background;
	struct table *table = document_add_table(
		document, (struct table){ "background", "Background work, and the ops beside it",
					  "The means are of the ops that began during the work in "
					  "that OSD, and at other times.",
					  FIELDS(background_fields) });
	SCOPED_FREE struct contrast *contrasts = NULL;
	bool has_told = false, is_uncertain = false;
	size_t count = 0;

	for (size_t i = 0; i < background->work_count; i++) {
		const struct work *work = background->works[i];
		size_t before = count;

		is_uncertain |= work->is_uncertain;
		for (size_t kind = 0; kind < OSD_KIND_COUNT && !work->is_uncertain; kind++) {
			if (work->overlapped[kind])
				*APPEND(contrasts, count) = contrast_of(work, kind);
		}
		if (count == before)
			*APPEND(contrasts, count) =
				(struct contrast){ work, .kind = OSD_KIND_COUNT };
	}
	if (count)
		qsort(contrasts, count, sizeof(*contrasts), compare_contrasts);
	for (size_t i = 0; i < count; i++) {
		add_contrast(document, table, &contrasts[i])->is_detail = i >= document->max_osds;
		if (!has_told && is_telling(&contrasts[i])) {
			tell(document, &contrasts[i]);
			has_told = true;
		}
	}
	if (is_uncertain)
		document_add_gap(document, "Some background work could not be matched with ops: it "
					   "has too many spans, or came late through a pipe.");
	if (background->is_full && background->work_count)
		document_add_gap(document, "There is background work in too many processes to list "
					   "all. Select fewer with filters.");
}
