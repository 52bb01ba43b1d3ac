#include "tracer/report/compose.h"

#define MAX_TOLD 5

static const char *const direction_names[DIRECTION_COUNT] = { "op", "read", "write" };
static const char *const verdict_names[] = { "slow",   "stalls",    "busy",	   "uncertain",
					     "normal", "explained", "not compared" };

static const struct {
	const char *stage, *advice;
} advices[] = {
	{ "store", "Look at its disk, and at RocksDB's compactions in its log." },
	{ "osd",
	  "Look at its CPU, its cache of object metadata and the class methods that it runs." },
	{ "dispatch", "Look at its messenger's threads and their CPU." },
	{ "queue", "Look at its op threads, and at the recovery and scrubbing that share them." },
	{ "throttle",
	  "Look at its limits on messages and bytes, and at what holds up the ops before." },
	{ "recv", "Look at its network link, and at those of the senders." },
	{ STAGE_NETWORK,
	  "Its messages were on the network or lay unread in a socket. Look for packet loss, and "
	  "for a process that is paused, swapping or short of CPU: this one, or the sender." },
};

static const struct field suspect_fields[] = {
	{ "osd", NULL, UNIT_ID },
	{ "host", NULL, UNIT_TEXT },
	{ "fsid", NULL, UNIT_CLUSTER },
	{ "verdict", NULL, UNIT_TEXT },
	{ "stage", NULL, UNIT_TEXT },
	{ "only", NULL, UNIT_TEXT },
	{ "store_stage", NULL, UNIT_TEXT },
	{ "ops", NULL, UNIT_COUNT },
	{ "peer_ops", NULL, UNIT_COUNT },
	{ "mean_us", NULL, UNIT_DURATION },
	{ "peer_mean_us", NULL, UNIT_DURATION },
	{ "ratio", NULL, UNIT_NUMBER },
	{ "lost_us", NULL, UNIT_DURATION },
	{ "load", NULL, UNIT_NUMBER },
	{ "stage_lost_us", NULL, UNIT_DURATION },
	{ "stall_us", NULL, UNIT_DURATION },
	{ "stalls", NULL, UNIT_COUNT },
	{ "stalled_ops", NULL, UNIT_COUNT },
	{ "peer_stalled_ops", NULL, UNIT_NUMBER },
	{ "alternatives", NULL, UNIT_IDS },
};

static const struct field osd_fields[] = {
	{ "osd", "osd", UNIT_ID },
	{ "host", "host", UNIT_TEXT },
	{ "fsid", "cluster", UNIT_CLUSTER },
	{ "verdict", "verdict", UNIT_TEXT },
	{ "stage", "stage", UNIT_TEXT },
	{ "ops", "ops", UNIT_COUNT },
	{ "mean_us", "mean", UNIT_DURATION },
	{ "peer_mean_us", "at peers", UNIT_DURATION },
	{ "ratio", "ratio", UNIT_NUMBER },
	{ "lost_us", "time lost", UNIT_DURATION },
	{ "load", "load", UNIT_NUMBER },
};

static const struct field host_fields[] = {
	{ "host", "host", UNIT_TEXT },
	{ "suspect", "suspect", UNIT_FLAG },
	{ "osds", "osds", UNIT_COUNT },
	{ "suspect_osds", "suspects", UNIT_COUNT },
	{ "ops", "ops", UNIT_COUNT },
	{ "mean_us", "mean", UNIT_DURATION },
	{ "peer_mean_us", "at peers", UNIT_DURATION },
	{ "ratio", "ratio", UNIT_NUMBER },
	{ "lost_us", "time lost", UNIT_DURATION },
};

static struct value whole(double number)
{
	return cell_whole_quotient(number, 1);
}

static const char *name_of(struct document *document, const struct ranked_osd *osd)
{
	const char *name = document_phrase(document, "osd.%i", osd->osd->id);

	if (osd->host && !osd->alternative_count)
		name = document_phrase(document, "%s on %v", name, osd->host);
	if (document->stats->has_several_clusters)
		name = document_phrase(document, "%s, of cluster %v,", name, osd->osd->cluster);
	return name;
}

static const char *means_of(struct document *document, const struct cause_score *total,
			    enum direction direction)
{
	return document_phrase(document, "Its %c %s%p took %d on average, where its peers take %d",
			       whole(total->count).u, direction_names[direction],
			       total->observed_us / total->count,
			       total->expected_us / total->count);
}

static const char *evidence_of(struct document *document, const struct ranked_osd *osd)
{
	const struct verdict *verdict = &osd->verdict;
	const struct cause_score *total = &osd->total;
	const struct cause_score *in = &verdict->in_stage;
	int length = verdict->stall_length;
	const char *text = document_phrase(document, "%s (from %c op%p).",
					   means_of(document, total, osd->direction),
					   whole(total->peer_count).u);

	if (verdict->kind == VERDICT_STALLS)
		text = document_phrase(
			document,
			"%c op%p took %d or more, in %c separate stall%p; at its peers' "
			"rate, %c would have. %s",
			whole(total->stalled[length]).u, (double)stall_lengths_us[length],
			verdict->stalls, whole(total->expected_stalled[length]).u, text);
	if (verdict->stage && in->count > 0)
		text = document_phrase(document, "%s In %s it took %d %s%s.", text, verdict->stage,
				       in->observed_us / in->count,
				       in->count == total->count
					       ? "an op"
					       : document_phrase(document, "in each of %c case%p",
								 whole(in->count).u),
				       in->peer_count > 0
					       ? document_phrase(document, ", where they take %d",
								 in->expected_us / in->count)
					       : "; no peer was traced to compare that with");
	if (osd->load == 0)
		text = document_phrase(
			document,
			"%s Its peers were not traced, so it may only be busier than they are.",
			text);
	if (verdict->store_stage)
		text = document_phrase(document, "%s Most of that is in %s.", text,
				       verdict->store_stage);
	return text;
}

static const char *advice_for(const struct ranked_osd *osd)
{
	for (size_t i = 0; osd->verdict.stage && i < ARRAY_SIZE(advices); i++) {
		if (!strcmp(advices[i].stage, osd->verdict.stage))
			return advices[i].advice;
	}
	if (osd->alternative_count)
		return "They share the slow ops, so the traces cannot tell them apart. Record on "
		       "their "
		       "hosts too.";
	if (osd->osd->is_distrusted)
		return "It was judged only from outside, as its own rows failed the recording's "
		       "check. Correct that, and record it again.";
	if (osd->osd->inside.traffic > 0)
		return "That time is not in its own rows: the ops had not reached it, or lay "
		       "unread. "
		       "Look for a process that is paused, swapping or cut off from the network.";
	return "It was seen only from outside, so it may be busy with other "
	       "traffic, or be waiting for an erasure-coded pool's shards. To find "
	       "out, record on its host: cephtrace record --source osd -o FILE";
}

static void tell_suspect(struct document *document, const struct ranked_osd *osd)
{
	const struct verdict *verdict = &osd->verdict;
	const char *headline = name_of(document, osd);

	for (size_t i = 0; i < osd->alternative_count; i++)
		headline =
			document_phrase(document, "%s or osd.%i", headline, osd->alternatives[i]);
	headline = document_phrase(
		document, verdict->kind == VERDICT_SLOW ? "%s is slow" : "%s stalls", headline);
	if (verdict->stage)
		headline = document_phrase(
			document, "%s, in stage %s%s", headline, verdict->stage,
			strcmp(verdict->stage, STAGE_NETWORK) ? "" : " (in transit, or unread)");
	document_add_finding(document,
			     (struct finding){ "suspect_osd", SEVERITY_FAULT, headline,
					       evidence_of(document, osd), advice_for(osd) });
}

static void tell_host(struct document *document, const struct ranked_host *host)
{
	document_add_finding(
		document,
		(struct finding){
			"suspect_host", SEVERITY_FAULT,
			document_phrase(document,
					"Host %v is at fault: %c of its %c OSDs are suspects",
					host->name, (uint64_t)host->suspects, (uint64_t)host->osds),
			document_phrase(document, "%s.",
					means_of(document, &host->total, READS_AND_WRITES)),
			"Look at what they share: its network, CPU, memory and disk controller." });
}

static void tell_busy(struct document *document, const struct ranked_osd *osd)
{
	document_add_finding(
		document,
		(struct finding){
			"busy_osd", SEVERITY_NOTE,
			document_phrase(document, "%s is busy, which can account for its latency",
					name_of(document, osd)),
			document_phrase(document, "%s, but it has %n times their traffic.",
					means_of(document, &osd->total, osd->direction), osd->load),
			"The busiest clients, PGs and objects are listed below. Such a load can "
			"hide a fault: "
			"if it stays slow once that has gone, record again." });
}

static void tell_uncertain(struct document *document, const struct ranked_osd *osd)
{
	document_add_finding(
		document,
		(struct finding){
			"uncertain_osd", SEVERITY_NOTE,
			document_phrase(document, "%s is slower than its peers, perhaps by chance",
					name_of(document, osd)),
			document_phrase(
				document,
				"%s. The time went in short, uneven waits, which a busy CPU "
				"on its host or on a sender's can cause.",
				means_of(document, &osd->total, osd->direction)),
			"Record again, on its host too. If it is still slower, look at the load on "
			"those CPUs." });
}

static void tell_nobody(struct document *document, uint64_t compared)
{
	if (compared)
		document_add_finding(
			document,
			(struct finding){
				"no_suspect", SEVERITY_CLEAR, "No OSD is a suspect",
				document_phrase(document,
						"%c OSD%p could be compared with peers, and "
						"none is slower than its traffic or a busy CPU can "
						"explain.",
						compared),
				NULL });
	else if (document->stats->ranking.osd_count)
		document_add_finding(
			document,
			(struct finding){ "no_comparison", SEVERITY_NOTE,
					  "No OSD could be compared with another",
					  "That takes enough ops of one pool and kind that involve "
					  "different OSDs. "
					  "A client's write involves its whole acting set.",
					  "Record for longer, on the OSDs' hosts too, or use fewer "
					  "filters." });
}

static void tell(struct document *document, const struct ranking *ranking)
{
	size_t compared = 0, busy = 0, uncertain = 0;

	for (size_t i = 0; i < min_u64(ranking->host_count, MAX_TOLD); i++) {
		if (host_is_suspect(&ranking->hosts[i]))
			tell_host(document, &ranking->hosts[i]);
	}
	for (size_t i = 0; i < min_u64(ranking->suspect_count, MAX_TOLD); i++)
		tell_suspect(document, &ranking->osds[i]);
	if (ranking->suspect_count > MAX_TOLD)
		document_add_finding(
			document,
			(struct finding){ "more_suspects", SEVERITY_FAULT,
					  .headline = document_phrase(
						  document,
						  "The table of OSDs has %c more suspect%p",
						  (uint64_t)ranking->suspect_count - MAX_TOLD) });
	for (size_t i = 0; i < ranking->osd_count; i++)
		compared += ranking->osds[i].verdict.kind != VERDICT_NOT_COMPARED;
	if (!ranking->suspect_count)
		tell_nobody(document, compared);
	for (size_t i = 0; i < ranking->osd_count; i++) {
		const struct ranked_osd *osd = &ranking->osds[i];

		if (osd->verdict.kind == VERDICT_BUSY && busy++ < MAX_TOLD)
			tell_busy(document, osd);
		if (osd->verdict.kind == VERDICT_UNCERTAIN && uncertain++ < MAX_TOLD)
			tell_uncertain(document, osd);
	}
	if (ranking->has_more_suspects)
		document_add_gap(document, "There are too many suspects to set aside the ops of "
					   "each. The last ones may only share PGs with others.");
	if (compared && compared < ranking->osd_count)
		document_add_gap(document,
				 document_phrase(document,
						 "%c OSD%p had too few ops to be compared, or no "
						 "peer with like ops.",
						 (uint64_t)(ranking->osd_count - compared)));
}

static void add_suspect(struct document *document, struct table *table,
			const struct ranked_osd *osd)
{
	const struct verdict *verdict = &osd->verdict;
	const struct cause_score *total = &osd->total;
	struct value *others = arena_alloc(&document->arena, MAX_ALTERNATIVES, sizeof(*others));
	struct value stalls[] = { ABSENT_VALUE, ABSENT_VALUE, ABSENT_VALUE, ABSENT_VALUE };
	int length = verdict->stall_length;

	for (size_t i = 0; i < osd->alternative_count; i++)
		others[i] = value_int(osd->alternatives[i]);
	if (verdict->kind == VERDICT_STALLS) {
		stalls[0] = value_uint(stall_lengths_us[length]);
		stalls[1] = value_uint(verdict->stalls);
		stalls[2] = whole(total->stalled[length]);
		stalls[3] = cell_quotient(total->expected_stalled[length], 1);
	}
	TABLE_ADD(document, table, value_int(osd->osd->id), name_value(osd->host),
		  name_value(osd->osd->cluster), value_string(verdict_names[verdict->kind]),
		  value_string(verdict->stage),
		  osd->direction ? value_string(direction_names[osd->direction]) : ABSENT_VALUE,
		  verdict->store_stage ? value_string(verdict->store_stage) : ABSENT_VALUE,
		  whole(total->count), whole(total->peer_count),
		  cell_whole_quotient(total->observed_us, total->count),
		  cell_whole_quotient(total->expected_us, total->count),
		  cell_quotient(total->observed_us, total->expected_us),
		  whole(score_excess_us(total)), cell_quotient(osd->load, osd->load > 0),
		  cell_whole_quotient(score_excess_us(&verdict->in_stage),
				      verdict->in_stage.peer_count > 0),
		  stalls[0], stalls[1], stalls[2], stalls[3],
		  value_list(others, osd->alternative_count));
}

static void add_osd(struct document *document, struct table *table, const struct ranked_osd *osd)
{
	const struct cause_score *total = &osd->total;
	double compared = total->count > 0;
	struct table_row *row = TABLE_ADD(
		document, table, value_int(osd->osd->id), name_value(osd->host),
		name_value(osd->osd->cluster), value_string(verdict_names[osd->verdict.kind]),
		osd->verdict.kind < VERDICT_NORMAL ? value_string(osd->verdict.stage)
						   : ABSENT_VALUE,
		cell_whole_quotient(total->count, compared),
		cell_whole_quotient(total->observed_us, total->count),
		cell_whole_quotient(total->expected_us, total->count),
		cell_quotient(total->observed_us, total->expected_us),
		cell_whole_quotient(score_excess_us(total), compared),
		cell_quotient(osd->load, osd->load > 0));

	row->is_marked = verdict_accuses(&osd->verdict);
}

static void add_host(struct document *document, struct table *table, const struct ranked_host *host)
{
	const struct cause_score *total = &host->total;
	struct table_row *row = TABLE_ADD(document, table, name_value(host->name),
					  value_uint(host_is_suspect(host)), value_uint(host->osds),
					  value_uint(host->suspects), whole(total->count),
					  cell_whole_quotient(total->observed_us, total->count),
					  cell_whole_quotient(total->expected_us, total->count),
					  cell_quotient(total->observed_us, total->expected_us),
					  whole(score_excess_us(total)));

	row->is_marked = host_is_suspect(host);
}

void compose_suspects(struct document *document)
{
	const struct ranking *ranking = &document->stats->ranking;
	struct table *suspects =
		document_add_table(document, (struct table){ "suspects", FIELDS(suspect_fields) });
	struct table *osds = document_add_table(
		document,
		(struct table){ "osds", "OSDs against their peers",
				"The time spent in each, without its waits for others. Load is its "
				"traffic over a peer's.",
				FIELDS(osd_fields),
				.max_shown = max_u64(document->max_osds,
						     min_u64(ranking->suspect_count, 100)) });
	struct table *hosts = document_add_table(
		document, (struct table){ "hosts", ranking->host_count > 1 ? "Hosts" : NULL,
					  FIELDS(host_fields), .max_shown = document->max_osds });

	tell(document, ranking);
	for (size_t i = 0; i < ranking->suspect_count; i++)
		add_suspect(document, suspects, &ranking->osds[i]);
	for (size_t i = 0; i < ranking->osd_count; i++)
		add_osd(document, osds, &ranking->osds[i]);
	for (size_t i = 0; i < ranking->host_count; i++)
		add_host(document, hosts, &ranking->hosts[i]);
}
