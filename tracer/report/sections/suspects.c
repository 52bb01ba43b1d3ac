/* Compares the OSDs with each other, and names those that are slow. suspects/ has the rules. */
#include "tracer/report/section.h"
#include "tracer/report/suspects/device_classes.h"
#include "tracer/report/suspects/osd_load.h"
#include "tracer/report/suspects/uneven_tracing.h"

#define MAX_FINDINGS 5 /* of each kind */
#define MAX_SHOWN_SUSPECTS 100

static const char *const direction_names[DIRECTION_COUNT] = { "op", "read", "write" };
static const char *const verdict_names[] = { "slow",   "stalls",    "busy",	   "uncertain",
					     "normal", "explained", "not compared" };

static void add_ops(void *stats, struct report_item *item)
{
	osd_load_add(stats, item->op, item->summary, true);
}

static void add_refused_ops(void *stats, struct report_item *item)
{
	osd_load_add(stats, item->op, item->summary, false);
}

static void add_summary_times(void *stats, struct report_item *item)
{
	osd_latency_stats_add_summary(stats, item->op, item->summary);
}

static void add_request(void *stats, struct report_item *item)
{
	osd_latency_stats_add_request(stats, item->request, item->op);
}

static void add_row(void *stats, struct report_item *item)
{
	const struct value *values = item->row->values, *pid = &values[COLUMN_PID];

	if (item->row->table == TABLE_HOST_SAMPLE)
		device_classes_add_sample(stats, item->names, item->row);
	if (item->row->table == TABLE_EVENT &&
	    value_is_text(&values[COLUMN_EVENT], EVENT_FAILED_CHECK))
		uneven_tracing_distrust(stats, names_intern(item->names, &values[COLUMN_HOST]),
					value_present(pid) ? (uint32_t)pid->u : 0);
}

static void reset(void *stats)
{
	osd_latency_stats_reset(stats);
}

static struct value cell_rounded(double number)
{
	return cell_whole_quotient(number, 1);
}

static const char *osd_name(const struct report_snapshot *snapshot, const struct ranked_osd *osd)
{
	struct document *doc = snapshot->document;
	const char *name = document_printf(doc, "osd.%d", osd->osd->id);

	if (osd->host && !osd->alternative_count)
		name = document_printf(doc, "%s on %s", name, escaped_text(doc, osd->host));
	if (snapshot->compared.totals->has_several_clusters)
		name = document_printf(doc, "%s, of cluster %s,", name,
				       escaped_text(doc, osd->osd->cluster));
	return name;
}

static const char *means_text(struct document *doc, const struct component_score *total,
			      enum direction direction)
{
	return document_printf(
		doc, "Its %s averaged %s, against %s on the other OSDs",
		plural_text(doc, cell_rounded(total->count).u, direction_names[direction]),
		duration_text(doc, total->observed_us / total->count),
		duration_text(doc, total->expected_us / total->count));
}

static void describe_stage(struct document *doc, const struct ranked_osd *osd)
{
	const struct component_score *stage = &osd->verdict.in_stage;
	const char *samples = "", *others = "; no other OSD was traced for comparison";

	if (stage->count != osd->total.count)
		samples = document_printf(doc, " over %s",
					  plural_text(doc, cell_rounded(stage->count).u, "sample"));
	if (stage->peer_count > 0)
		others = document_printf(doc, ", against %s on the other OSDs",
					 duration_text(doc, stage->expected_us / stage->count));
	document_add_detail(doc, "Its %s stage averaged %s%s%s.", osd->verdict.stage,
			    duration_text(doc, stage->observed_us / stage->count), samples, others);
}

static void describe_suspect(struct document *doc, const struct ranked_osd *osd)
{
	const struct verdict *verdict = &osd->verdict;
	int length = verdict->stall_length;

	if (verdict->kind == VERDICT_STALLS)
		document_add_detail(
			doc, "%s took %s or more, in %s. Expected from the other OSDs: %s.",
			plural_text(doc, cell_rounded(osd->total.stalled[length]).u, "op"),
			duration_text(doc, (double)stall_lengths_us[length]),
			plural_text(doc, verdict->stalls, "separate stall"),
			plural_text(doc, cell_rounded(osd->total.expected_stalled[length]).u,
				    "op"));
	document_add_detail(doc, "%s (%s).", means_text(doc, &osd->total, osd->direction),
			    plural_text(doc, cell_rounded(osd->total.peer_count).u, "op"));
	if (verdict->stage && verdict->in_stage.count > 0)
		describe_stage(doc, osd);
	if (osd->far_end_count)
		document_add_detail(doc, "Its links to other OSDs were not slow. The fault may be "
					 "at either end, or between them.");
	if (osd->osd->class_bit && osd->device_class)
		document_add_detail(doc, "Its disk was compared within the device class %s.",
				    escaped_text(doc, osd->device_class));
	if (osd->load == 0)
		document_add_detail(doc, "The other OSDs were not traced, so this OSD may just be "
					 "busier than they are.");
	if (verdict->store_stage)
		document_add_detail(doc, "Most of the extra store time is in %s.",
				    verdict->store_stage);
}

/* A stage says where the time went, and not why, so this only says what the traces lack. */
static const char *advice_for(const struct ranked_osd *osd)
{
	if (osd->verdict.stage)
		return NULL;
	if (osd->alternative_count)
		return "These OSDs all took part in the same slow ops, so the traces cannot tell "
		       "which one is at fault. Record on their hosts too.";
	if (osd->osd->is_distrusted)
		return "Its own rows failed the recording's self-check, so it was judged only by "
		       "what clients and other OSDs saw. Fix the cause of the failed check, and "
		       "record it again.";
	if (osd->osd->inside.traffic > 0)
		return "The time was not spent inside this OSD: the ops had not reached it, or "
		       "waited unread in a socket.";
	return "This OSD was not traced itself, so it may just be busy with other traffic, or be "
	       "waiting for an erasure-coded pool's shards. To find out, record on its host: "
	       "cephtrace record --source osd -o FILE";
}

/* Lets a cause that names OSD replace the latest finding. */
static void tie_finding_to(struct document *doc, const struct ranked_osd *osd)
{
	doc->findings[doc->finding_count - 1].osd = osd->osd;
}

static void report_suspect(const struct report_snapshot *snapshot, const struct ranked_osd *osd)
{
	struct document *doc = snapshot->document;
	RELEASED_BY(buffer_release) struct buffer headline = { 0 };
	const struct verdict *verdict = &osd->verdict;

	buffer_append_string(&headline, osd_name(snapshot, osd));
	for (size_t i = 0; i < osd->alternative_count; i++)
		buffer_printf(&headline, " or osd.%d", osd->alternatives[i]);
	buffer_append_string(&headline, verdict->kind == VERDICT_SLOW ? " is slow" : " stalls");
	for (size_t i = 0; i < osd->far_end_count; i++) {
		if (!i)
			buffer_printf(&headline, " on its link%s to",
				      osd->far_end_count > 1 ? "s" : "");
		buffer_printf(&headline, "%s osd.%d", i ? "," : "", osd->far_ends[i]);
	}
	if (verdict->stage)
		buffer_printf(&headline, ", in stage %s", verdict->stage);
	if (verdict->stage && !strcmp(verdict->stage, STAGE_NETWORK))
		buffer_append_string(&headline, " (in transit, or unread)");
	document_add_finding(doc, "suspect_osd", SEVERITY_FAULT, "%s", buffer_string(&headline));
	tie_finding_to(doc, osd);
	describe_suspect(doc, osd);
	if (advice_for(osd))
		document_add_advice(doc, "%s", advice_for(osd));
}

static void report_host(struct document *doc, const struct ranked_host *host)
{
	document_add_finding(doc, "suspect_host", SEVERITY_FAULT,
			     "Host %s is at fault: %s of its %s OSDs are suspects",
			     escaped_text(doc, host->name), count_text(doc, host->suspects),
			     count_text(doc, host->osds));
	document_add_detail(doc, "%s.", means_text(doc, &host->total, READS_AND_WRITES));
	document_add_advice(doc, "Look at what its OSDs share: the host's network, CPU, memory and "
				 "disk controller.");
}

static void report_busy(const struct report_snapshot *snapshot, const struct ranked_osd *osd)
{
	struct document *doc = snapshot->document;

	document_add_finding(doc, "busy_osd", SEVERITY_NOTE,
			     "%s is busy, which can account for its latency",
			     osd_name(snapshot, osd));
	tie_finding_to(doc, osd);
	document_add_detail(doc, "%s, but it has %s times their traffic.",
			    means_text(doc, &osd->total, osd->direction),
			    number_text(doc, osd->load));
	document_add_advice(
		doc, "--verbose lists the busiest clients, PGs and objects. High load can hide a "
		     "fault: if the OSD stays slow after the load has gone, record again.");
}

static void report_uncertain(const struct report_snapshot *snapshot, const struct ranked_osd *osd)
{
	struct document *doc = snapshot->document;

	document_add_finding(doc, "uncertain_osd", SEVERITY_NOTE,
			     "%s is slower than its peers, perhaps by chance",
			     osd_name(snapshot, osd));
	tie_finding_to(doc, osd);
	document_add_detail(doc,
			    "%s. The extra time is in short, uneven waits. A busy CPU on its host "
			    "or on a sender's host can cause such waits.",
			    means_text(doc, &osd->total, osd->direction));
	document_add_advice(doc, "Record again, on its host too.");
}

static void report_no_suspect(struct document *doc, size_t compared)
{
	if (compared) {
		document_add_finding(doc, "no_suspect", SEVERITY_CLEAR,
				     "No OSD stands out from the others");
		document_add_detail(doc,
				    "%s could be compared. That cannot show a fault that they all "
				    "share, or one outside the OSDs.",
				    plural_text(doc, compared, "OSD"));
		return;
	}
	document_add_finding(doc, "no_comparison", SEVERITY_NOTE,
			     "No OSD could be compared with another");
	document_add_detail(doc, "A comparison needs enough ops of the same pool and kind on "
				 "different OSDs. In a client's trace, a write counts for its "
				 "whole acting set, so it cannot tell those OSDs apart.");
	document_add_advice(doc,
			    "Record for longer, on the OSDs' hosts too, or use fewer filters.");
}

static void report_lone_disks(struct document *doc, const struct ranking *ranking)
{
	SCOPED_FREE size_t *counts =
		memory_alloc(ranking->class_names.by_hash.count + 1, sizeof(*counts));

	for (size_t i = 0; i < ranking->osd_count; i++)
		counts[name_serial(ranking->osds[i].device_class)]++;
	for (size_t i = 0, told = 0; i < ranking->osd_count && told < MAX_FINDINGS; i++) {
		const struct ranked_osd *osd = &ranking->osds[i];

		if (!osd->osd->class_bit || counts[name_serial(osd->device_class)] > 1)
			continue;
		document_add_gap(
			doc, "The disk of osd.%d was not compared: it is the only one %s%s.",
			osd->osd->id, osd->device_class ? "of the class " : "of unknown class",
			osd->device_class ? escaped_text(doc, osd->device_class) : "");
		told++;
	}
}

static void report_ranking(const struct report_snapshot *snapshot, const struct ranking *ranking)
{
	struct document *doc = snapshot->document;
	size_t compared = 0, busy = 0, uncertain = 0;

	for (size_t i = 0; i < min_u64(ranking->host_count, MAX_FINDINGS); i++) {
		if (host_is_suspect(&ranking->hosts[i]))
			report_host(doc, &ranking->hosts[i]);
	}
	for (size_t i = 0; i < min_u64(ranking->suspect_count, MAX_FINDINGS); i++)
		report_suspect(snapshot, &ranking->osds[i]);
	if (ranking->suspect_count > MAX_FINDINGS)
		document_add_finding(
			doc, "more_suspects", SEVERITY_FAULT,
			"The table of OSDs (--verbose) has %s",
			plural_text(doc, ranking->suspect_count - MAX_FINDINGS, "more suspect"));
	for (size_t i = 0; i < ranking->osd_count; i++) {
		if (ranking->osds[i].verdict.kind != VERDICT_NOT_COMPARED)
			compared++;
	}
	if (ranking->osd_count && !ranking->suspect_count)
		report_no_suspect(doc, compared);
	for (size_t i = 0; i < ranking->osd_count; i++) {
		const struct ranked_osd *osd = &ranking->osds[i];

		if (osd->verdict.kind == VERDICT_BUSY && busy++ < MAX_FINDINGS)
			report_busy(snapshot, osd);
		if (osd->verdict.kind == VERDICT_UNCERTAIN && uncertain++ < MAX_FINDINGS)
			report_uncertain(snapshot, osd);
	}
	if (ranking->has_more_suspects)
		document_add_gap(
			doc, "There are too many suspects to check each one separately. The last "
			     "ones listed may be healthy OSDs that share PGs with slow ones.");
	if (compared && compared < ranking->osd_count)
		document_add_gap(
			doc,
			"%s could not be compared: too few ops, or no other OSD with similar ops.",
			plural_text(doc, ranking->osd_count - compared, "OSD"));
}

static void add_mean_cells(struct report_table *table, const struct component_score *total)
{
	add_cell(table, "mean_us", "mean", UNIT_DURATION,
		 cell_whole_quotient(total->observed_us, total->count));
	add_cell(table, "peer_mean_us", "at peers", UNIT_DURATION,
		 cell_whole_quotient(total->expected_us, total->count));
	add_cell(table, "ratio", "ratio", UNIT_NUMBER,
		 cell_quotient(total->observed_us, total->expected_us));
}

static struct value cell_ids(struct document *doc, const int32_t *ids, size_t count)
{
	struct value *items = arena_alloc(&doc->arena, count + 1, sizeof(*items));

	for (size_t i = 0; i < count; i++)
		items[i] = value_int(ids[i]);
	return value_list(items, count);
}

static void list_suspect(struct document *doc, struct report_table *table,
			 const struct ranked_osd *osd)
{
	const struct verdict *verdict = &osd->verdict;
	const struct component_score *total = &osd->total;
	bool has_stalls = verdict->kind == VERDICT_STALLS;
	int length = has_stalls ? verdict->stall_length : 0;

	table_add_row(table);
	add_cell(table, "osd", NULL, UNIT_ID, value_int(osd->osd->id));
	add_cell(table, "host", NULL, UNIT_TEXT, name_value(osd->host));
	add_cell(table, "fsid", NULL, UNIT_CLUSTER, name_value(osd->osd->cluster));
	add_cell(table, "device_class", NULL, UNIT_TEXT, name_value(osd->device_class));
	add_cell(table, "verdict", NULL, UNIT_TEXT, value_string(verdict_names[verdict->kind]));
	add_cell(table, "stage", NULL, UNIT_TEXT, value_string(verdict->stage));
	add_cell(table, "only", NULL, UNIT_TEXT,
		 osd->direction ? value_string(direction_names[osd->direction]) : ABSENT_VALUE);
	add_cell(table, "store_stage", NULL, UNIT_TEXT,
		 verdict->store_stage ? value_string(verdict->store_stage) : ABSENT_VALUE);
	add_cell(table, "ops", NULL, UNIT_COUNT, cell_rounded(total->count));
	add_cell(table, "peer_ops", NULL, UNIT_COUNT, cell_rounded(total->peer_count));
	add_mean_cells(table, total);
	add_cell(table, "lost_us", NULL, UNIT_DURATION, cell_rounded(score_excess_us(total)));
	add_cell(table, "load", NULL, UNIT_NUMBER,
		 known_if(osd->load > 0, cell_quotient(osd->load, 1)));
	add_cell(table, "stage_lost_us", NULL, UNIT_DURATION,
		 known_if(verdict->in_stage.peer_count > 0,
			  cell_rounded(score_excess_us(&verdict->in_stage))));
	add_cell(table, "stall_us", NULL, UNIT_DURATION,
		 present_if(has_stalls, value_uint(stall_lengths_us[length])));
	add_cell(table, "stalls", NULL, UNIT_COUNT,
		 present_if(has_stalls, value_uint(verdict->stalls)));
	add_cell(table, "stalled_ops", NULL, UNIT_COUNT,
		 present_if(has_stalls, cell_rounded(total->stalled[length])));
	add_cell(table, "peer_stalled_ops", NULL, UNIT_NUMBER,
		 present_if(has_stalls, cell_quotient(total->expected_stalled[length], 1)));
	add_cell(table, "alternatives", NULL, UNIT_IDS,
		 cell_ids(doc, osd->alternatives, osd->alternative_count));
	add_cell(table, "far_ends", NULL, UNIT_IDS,
		 cell_ids(doc, osd->far_ends, osd->far_end_count));
}

static void list_osd(struct report_table *table, const struct ranked_osd *osd)
{
	const struct component_score *total = &osd->total;
	bool is_compared = total->count > 0;
	struct table_row *row = table_add_row(table);

	add_cell(table, "osd", "osd", UNIT_ID, value_int(osd->osd->id));
	add_cell(table, "host", "host", UNIT_TEXT, name_value(osd->host));
	add_cell(table, "fsid", "cluster", UNIT_CLUSTER, name_value(osd->osd->cluster));
	add_cell(table, "device_class", "class", UNIT_TEXT, name_value(osd->device_class));
	add_cell(table, "verdict", "verdict", UNIT_TEXT,
		 value_string(verdict_names[osd->verdict.kind]));
	add_cell(table, "stage", "stage", UNIT_TEXT,
		 osd->verdict.kind < VERDICT_NORMAL ? value_string(osd->verdict.stage)
						    : ABSENT_VALUE);
	add_cell(table, "ops", "ops", UNIT_COUNT,
		 known_if(is_compared, cell_rounded(total->count)));
	add_mean_cells(table, total);
	add_cell(table, "lost_us", "time lost", UNIT_DURATION,
		 known_if(is_compared, cell_rounded(score_excess_us(total))));
	add_cell(table, "load", "load", UNIT_NUMBER,
		 known_if(osd->load > 0, cell_quotient(osd->load, 1)));
	row->is_highlighted = verdict_is_suspect(&osd->verdict);
}

static void list_host(struct report_table *table, const struct ranked_host *host)
{
	const struct component_score *total = &host->total;
	struct table_row *row = table_add_row(table);

	add_cell(table, "host", "host", UNIT_TEXT, name_value(host->name));
	add_cell(table, "suspect", "suspect", UNIT_FLAG, value_uint(host_is_suspect(host)));
	add_cell(table, "osds", "osds", UNIT_COUNT, value_uint(host->osds));
	add_cell(table, "suspect_osds", "suspects", UNIT_COUNT, value_uint(host->suspects));
	add_cell(table, "ops", "ops", UNIT_COUNT, cell_rounded(total->count));
	add_mean_cells(table, total);
	add_cell(table, "lost_us", "time lost", UNIT_DURATION,
		 cell_rounded(score_excess_us(total)));
	row->is_highlighted = host_is_suspect(host);
}

static void list_ranking(struct document *doc, const struct ranking *ranking, size_t max_osds)
{
	struct report_table *suspects = document_add_table(doc, "suspects", NULL, NULL);
	struct report_table *osds = document_add_table(
		doc, "osds", "OSDs against their peers",
		"The times count only what each OSD spent itself, not its waits for other OSDs. "
		"Load is the OSD's traffic divided by that of a typical other OSD.");
	struct report_table *hosts =
		document_add_table(doc, "hosts", ranking->host_count > 1 ? "Hosts" : NULL, NULL);

	hosts->is_prominent = true;
	hosts->max_shown = max_osds;
	osds->is_prominent = true;
	osds->max_shown = max_u64(max_osds, min_u64(ranking->suspect_count, MAX_SHOWN_SUSPECTS));
	for (size_t i = 0; i < ranking->suspect_count; i++)
		list_suspect(doc, suspects, &ranking->osds[i]);
	for (size_t i = 0; i < ranking->osd_count; i++)
		list_osd(osds, &ranking->osds[i]);
	for (size_t i = 0; i < ranking->host_count; i++)
		list_host(hosts, &ranking->hosts[i]);
}

static void take_snapshot(const void *stats, struct report_snapshot *snapshot)
{
	const struct ranking none = { 0 },
			     *ranking = snapshot->can_compare ? &snapshot->ranking : &none;
	/* An OSD tree is of one cluster, and does not say which. */
	const struct osd_tree *tree =
		snapshot->compared.totals->has_several_clusters ? NULL : snapshot->settings->tree;

	ranking_make(&snapshot->ranking, stats, &snapshot->compared.times, tree);
	report_ranking(snapshot, ranking);
	report_lone_disks(snapshot->document, ranking);
	list_ranking(snapshot->document, ranking, snapshot->settings->max_osds);
	if (snapshot->ranking.stats.is_full)
		document_add_gap(snapshot->document,
				 "There are too many PGs and kinds of op to compare them all. Use "
				 "filters to select fewer.");
}

const struct report_section suspects_section = {
	.stats_bytes = sizeof(struct osd_latency_stats),
	.uses_compared_ops = true,
	.add = {
		[ITEM_OP] = add_ops,
		[ITEM_OP_SUMMARY] = add_ops,
		[ITEM_DELAYED_OP_SUMMARY] = add_summary_times,
		[ITEM_REFUSED_OP] = add_refused_ops,
		[ITEM_REQUEST] = add_request,
		[ITEM_ROW] = add_row,
	},
	.snapshot = take_snapshot,
	.reset = reset,
};
