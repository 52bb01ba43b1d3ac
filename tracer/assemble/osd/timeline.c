#include "tracer/assemble/osd/timeline.h"

#include <stdlib.h>

#define MAX_REASONS 256
#define SENT_TO_REPLICAS "waiting for subops from "

static const struct {
	const char *name;
	enum mark_kind kind;
} events[] = {
	{ "queued_for_pg", MARK_QUEUED },
	{ "reached_pg", MARK_REACHED },
	{ "started", MARK_STARTED },
	{ "sub_op_started", MARK_SHARD_STARTED },
	{ "op_commit", MARK_COMMITTED },
	{ "sub_op_committed", MARK_COMMITTED },
	{ "sub_op_commit_rec", MARK_PEER_ANSWERED },
	{ "commit_sent", MARK_REPLIED },
	{ "done", MARK_DONE },
};

void reasons_release(struct delay_reasons *reasons)
{
	hash_map_release(&reasons->by_hash);
	arena_release(&reasons->text);
}

static const char *keep_reason(struct delay_reasons *reasons, const struct value *name)
{
	struct hash_key key = { name->length, hash_bytes(0, name->text, name->length), 0 };
	char *kept = hash_map_get(&reasons->by_hash, key);

	if (!kept && reasons->by_hash.count < MAX_REASONS) {
		kept = arena_copy(&reasons->text, name->text, name->length);
		hash_map_put(&reasons->by_hash, key, kept);
	}
	return kept;
}

void timeline_release(struct request_timeline *timeline)
{
	free(timeline->marks);
	*timeline = (struct request_timeline){ 0 };
}

void timeline_copy(struct request_timeline *copy, const struct request_timeline *timeline)
{
	*copy = *timeline;
	copy->marks = NULL;
	copy->count = 0;
	for (size_t i = 0; i < timeline->count; i++)
		*APPEND(copy->marks, copy->count) = timeline->marks[i];
}

static void insert_at(struct request_timeline *timeline, size_t index, struct timeline_mark mark)
{
	if (timeline->count == MAX_MARKS) {
		timeline->is_cut = true;
		return;
	}
	*APPEND(timeline->marks, timeline->count) = mark;
	memmove(timeline->marks + index + 1, timeline->marks + index,
		(timeline->count - 1 - index) * sizeof(mark));
	timeline->marks[index] = mark;
}

void timeline_append(struct request_timeline *timeline, struct timeline_mark mark)
{
	insert_at(timeline, timeline->count, mark);
}

void timeline_add(struct request_timeline *timeline, uint64_t time_ns, enum mark_kind kind)
{
	timeline_append(timeline, (struct timeline_mark){ time_ns, kind, 0, NULL });
}

void timeline_insert(struct request_timeline *timeline, struct timeline_mark mark)
{
	size_t index = 0;

	while (index < timeline->count && timeline->marks[index].time_ns <= mark.time_ns)
		index++;
	insert_at(timeline, index, mark);
}

void timeline_insert_after(struct request_timeline *timeline, const struct timeline_mark *earlier,
			   struct timeline_mark mark)
{
	insert_at(timeline, (size_t)(earlier - timeline->marks) + 1, mark);
}

static bool starts_with(const struct value *name, const char *start)
{
	return name->length >= strlen(start) && !memcmp(name->text, start, strlen(start));
}

/* The list is like "0,2". If the text is cut, its last id may be incomplete, and is left out. */
static void parse_replicas(struct request_timeline *timeline, const struct value *name)
{
	size_t end = name->state == VALUE_CUT ? name->length : name->length + 1;
	int64_t id = -1;

	timeline->replica_count = 0;
	timeline->has_more_replicas = name->state == VALUE_CUT;
	for (size_t i = strlen(SENT_TO_REPLICAS); i < end; i++) {
		if (i < name->length && name->text[i] >= '0' && name->text[i] <= '9') {
			id = (int64_t)min_u64(id < 0 ? 0 : (uint64_t)id, INT32_MAX) * 10 +
			     (name->text[i] - '0');
			continue;
		}
		if (id > INT32_MAX || (id >= 0 && timeline->replica_count == MAX_REPLICAS))
			timeline->has_more_replicas = true;
		else if (id >= 0)
			timeline->replicas[timeline->replica_count++] = (int32_t)id;
		id = -1;
	}
}

void timeline_append_event(struct request_timeline *timeline, const struct value *name,
			   uint64_t time_ns, struct delay_reasons *reasons)
{
	struct timeline_mark mark = { .time_ns = time_ns };

	if (timeline->is_cut || !value_present(name)) {
		timeline->is_cut = true;
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (name->length == strlen(events[i].name) && starts_with(name, events[i].name)) {
			timeline_add(timeline, time_ns, events[i].kind);
			return;
		}
	}
	if (starts_with(name, SENT_TO_REPLICAS)) {
		parse_replicas(timeline, name);
		mark.kind = MARK_WRITES_SENT;
		mark.count = timeline->has_more_replicas ? UINT32_MAX : timeline->replica_count;
		timeline_append(timeline, mark);
	} else if (starts_with(name, "waiting") || starts_with(name, "op must wait")) {
		mark.kind = MARK_DELAYED;
		mark.reason = keep_reason(reasons, name);
		timeline_append(timeline, mark);
	}
}

const struct timeline_mark *timeline_first(const struct request_timeline *timeline, unsigned kinds)
{
	for (size_t i = 0; i < timeline->count; i++) {
		if (kinds & 1u << timeline->marks[i].kind)
			return &timeline->marks[i];
	}
	return NULL;
}

const struct timeline_mark *timeline_last(const struct request_timeline *timeline, unsigned kinds)
{
	for (size_t i = timeline->count; i-- > 0;) {
		if (kinds & 1u << timeline->marks[i].kind)
			return &timeline->marks[i];
	}
	return NULL;
}
