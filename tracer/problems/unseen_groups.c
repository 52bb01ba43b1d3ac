#include "tracer/problems/unseen_groups.h"

/* LIST has names with commas between them. */
static bool is_listed(const struct value *list, const char *name)
{
	for (size_t start = 0; start < list->length;) {
		const char *comma = memchr(list->text + start, ',', list->length - start);
		size_t end = comma ? (size_t)(comma - list->text) : list->length;
		const struct value item = value_text(list->text + start, end - start);

		if (value_is_text(&item, name))
			return true;
		start = end + 1;
	}
	return false;
}

static enum group_presence presence_in_segment(const struct trace_segment *segment,
					       const char *group)
{
	bool has_osd = false, is_off = false, is_unavailable = false;

	for (size_t i = 0; i < segment->metadata_count; i++) {
		const struct metadata *metadata = &segment->metadata[i];
		struct value value;

		if (!strcmp(metadata->kind, "targets")) {
			value = metadata_value(metadata, "osd", TYPE_INT);
			has_osd |= value_present(&value);
		} else if (!strcmp(metadata->kind, "recording")) {
			value = metadata_value(metadata, "groups", TYPE_TEXT);
			is_off = value_present(&value) && !is_listed(&value, group);
		} else if (!strcmp(metadata->kind, "unavailable_groups")) {
			value = metadata_value(metadata, "group", TYPE_TEXT);
			is_unavailable |= value_is_text(&value, group);
		}
	}
	if (!has_osd)
		return GROUP_RECORDED;
	if (is_unavailable)
		return GROUP_UNAVAILABLE;
	return is_off ? GROUP_OFF : GROUP_RECORDED;
}

enum group_presence group_presence_in(const struct trace_summary *summary, const char *group)
{
	enum group_presence worst = GROUP_RECORDED;

	for (size_t i = 0; i < summary->segment_count; i++) {
		enum group_presence presence = presence_in_segment(summary->segments[i], group);

		if (presence > worst)
			worst = presence;
	}
	return worst;
}
