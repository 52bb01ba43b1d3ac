#include "tracer/cmd/recording_facts.h"

#include <inttypes.h>

#include "schema/base/version.h"
#include "tracer/capture/clock.h"

#define SET_FACT(writer, kind, id, items) \
	trace_writer_set_fact(writer, &(struct fact){ kind, id, items, ARRAY_SIZE(items) })

static void describe_numbers(const char *one, const char *many, const struct number_list *list,
			     struct buffer *out)
{
	for (size_t i = 0; i < list->count; i++)
		buffer_printf(out, "%s%" PRIu64,
			      i			? ","
			      : list->count > 1 ? many
						: one,
			      list->items[i]);
}

void selection_describe(const struct selection *selection, struct buffer *out)
{
	if (selection->command)
		buffer_printf(out, "the command %s", selection->command[0]);
	else if (!selection_is_of_processes(selection))
		buffer_append_string(out, "the whole host");
	describe_numbers("process ", "processes ", &selection->pids, out);
	if (selection->pids.count && selection->osds.count)
		buffer_append_string(out, " and ");
	describe_numbers("OSD ", "OSDs ", &selection->osds, out);
}

void facts_set_recording(struct trace_writer *writer, const struct utsname *system,
			 const struct selection *selection, unsigned kernel_sources)
{
	unsigned in_user_space = SOURCE_CLIENT | SOURCE_OSD;
	struct probe_choice traced = { .sources = ((selection->probes.sources ?: in_user_space) &
						   in_user_space) |
						  kernel_sources };
	RELEASED_BY(buffer_release) struct buffer selected = { 0 }, sources = { 0 }, groups = { 0 };
	uint64_t now_ns = monotonic_ns();

	selection_describe(selection, &selected);
	probe_choice_describe_sources(&traced, &sources);
	probe_choice_describe(&selection->probes, &groups);
	const struct fact_item items[] = {
		{ "host", TYPE_TEXT, value_string(system->nodename) },
		{ "kernel", TYPE_TEXT, value_string(system->release) },
		{ "architecture", TYPE_TEXT, value_string(system->machine) },
		{ "version", TYPE_TEXT, value_string(CEPHTRACE_VERSION) },
		{ "selection", TYPE_TEXT, value_text(selected.bytes, selected.length) },
		{ "sources", TYPE_TEXT, value_text(sources.bytes, sources.length) },
		{ "groups", TYPE_TEXT, value_text(groups.bytes, groups.length) },
		{ "started", TYPE_TIME, value_uint((now_ns + (uint64_t)wall_offset_ns()) / 1000) },
		{ "started_monotonic_us", TYPE_UINT, value_uint(now_ns / 1000) },
	};

	SET_FACT(writer, "recording", NULL, items);
}

void facts_set_file(struct trace_writer *writer, const struct ceph_file *file)
{
	const struct fact_item items[] = {
		{ "build_id", TYPE_TEXT, value_string(file->elf->build_id) },
		{ "path", TYPE_TEXT, value_string(file->elf->path) },
		{ "ceph_version", TYPE_TEXT, value_string(file->stored->profile->ceph_version) },
		{ "profile", TYPE_TEXT, value_string(file->stored->path) },
	};

	SET_FACT(writer, "files", file->elf->build_id, items);
}

struct value facts_target_osd(const struct row *row)
{
	/* A client's row has the OSD that it sent to. */
	return IN_CLIENTS & 1u << row->table ? ABSENT_VALUE : row->values[COLUMN_OSD];
}

void facts_set_target(struct trace_writer *writer, const struct row *row)
{
	const struct value *pid = &row->values[COLUMN_PID], *fsid = &row->values[COLUMN_FSID];
	const struct value osd = facts_target_osd(row);
	RELEASED_BY(buffer_release) struct buffer id = { 0 };
	const struct fact_item items[] = {
		{ "pid", TYPE_UINT, *pid },
		{ "comm", TYPE_TEXT,
		  table_has(row->table, COLUMN_COMM) ? row->values[COLUMN_COMM] : ABSENT_VALUE },
		{ "fsid", TYPE_TEXT, *fsid },
		{ "osd", TYPE_INT, osd },
	};

	buffer_printf(&id, "%" PRIu64 "/%.*s", pid->u, (int)fsid->length,
		      value_present(fsid) ? fsid->text : "");
	/* An OSD can be a client too, and neither fact may replace the other. */
	if (osd.state != VALUE_ABSENT)
		buffer_printf(&id, "/osd.%" PRId64, value_present(&osd) ? osd.i : -1);
	SET_FACT(writer, "targets", buffer_string(&id), items);
}

void facts_set_counters(struct trace_writer *writer, struct capture_totals totals)
{
	const struct fact_item items[] = {
		{ "hits", TYPE_UINT, value_uint(totals.hits) },
		{ "filtered_hits", TYPE_UINT, value_uint(totals.filtered) },
		{ "lost_hits", TYPE_UINT, value_uint(totals.lost) },
		{ "truncated_hits", TYPE_UINT, value_uint(totals.truncated) },
		{ "failed_reads", TYPE_UINT, value_uint(totals.unreadable) },
	};

	SET_FACT(writer, "counters", NULL, items);
}
