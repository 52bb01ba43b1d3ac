#include "tracer/assemble/osd/timeline.h"

#include <stdlib.h>

#define MAX_REASONS 256
#define SENT_TO_REPLICAS "waiting for subops from "

#define TEXT(literal) literal, sizeof(literal) - 1

static const struct {
	const char *name;
	size_t length;
	enum mark_kind kind;
} events[] = {
	{ TEXT("queued_for_pg"), MARK_QUEUED },
	{ TEXT("reached_pg"), MARK_REACHED },
	{ TEXT("started"), MARK_STARTED },
	{ TEXT("sub_op_started"), MARK_SHARD_STARTED },
	{ TEXT("op_commit"), MARK_COMMITTED },
	{ TEXT("sub_op_committed"), MARK_COMMITTED },
	{ TEXT("sub_op_commit_rec"), MARK_PEER_ANSWERED },
	{ TEXT("commit_sent"), MARK_REPLIED },
	{ TEXT("done"), MARK_DONE },
};

void reasons_release(struct reasons *reasons)
{
	hash_map_release(&reasons->by_hash);
	arena_release(&reasons->text);
}

static const char *keep_reason(struct reasons *reasons, const struct value *name)
{
	struct hash_key key = { name->length, hash_bytes(0, name->text, name->length), 0 };
	char *kept = hash_map_get(&reasons->by_hash, key);

	if (!kept && reasons->by_hash.count < MAX_REASONS) {
		kept = arena_copy(&reasons->text, name->text, name->length);
		hash_map_put(&reasons->by_hash, key, kept);
	}
	return kept;
}

void timeline_release(struct timeline *timeline)
{
	free(timeline->marks);
	timeline->marks = NULL;
	timeline->count = timeline->replica_count = 0;
	timeline->is_cut = timeline->has_more_replicas = false;
}

void timeline_copy(struct timeline *copy, const struct timeline *timeline)
{
	*copy = *timeline;
	copy->marks = NULL;
	copy->count = 0;
	for (size_t i = 0; i < timeline->count; i++)
		*APPEND(copy->marks, copy->count) = timeline->marks[i];
}

static void insert_at(struct timeline *timeline, size_t index, struct mark mark)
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

void timeline_append(struct timeline *timeline, struct mark mark)
{
	insert_at(timeline, timeline->count, mark);
}

void timeline_insert(struct timeline *timeline, struct mark mark)
{
	size_t index = 0;

	while (index < timeline->count && timeline->marks[index].time_ns <= mark.time_ns)
		index++;
	insert_at(timeline, index, mark);
}

void timeline_insert_after(struct timeline *timeline, const struct mark *earlier, struct mark mark)
{
	insert_at(timeline, (size_t)(earlier - timeline->marks) + 1, mark);
}

static bool starts_with(const struct value *name, const char *start, size_t length)
{
	return name->length >= length && !memcmp(name->text, start, length);
}

/* The list is like "0,2". An id that the cut may have shortened is left out. */
static void parse_replicas(struct timeline *timeline, const struct value *name)
{
	int64_t id = -1;

	timeline->replica_count = 0;
	timeline->has_more_replicas = name->state == VALUE_CUT;
	for (size_t i = strlen(SENT_TO_REPLICAS); i < name->length + (name->state != VALUE_CUT);
	     i++) {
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

void timeline_append_event(struct timeline *timeline, const struct value *name, uint64_t time_ns,
			   struct reasons *reasons)
{
	if (timeline->is_cut || !value_present(name)) {
		timeline->is_cut = true;
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (name->length == events[i].length &&
		    !memcmp(name->text, events[i].name, name->length)) {
			timeline_append(timeline,
					(struct mark){ time_ns, events[i].kind, 0, NULL });
			return;
		}
	}
	if (starts_with(name, TEXT(SENT_TO_REPLICAS))) {
		parse_replicas(timeline, name);
		timeline_append(timeline, (struct mark){ time_ns, MARK_WRITES_SENT,
							 timeline->has_more_replicas
								 ? UINT32_MAX
								 : timeline->replica_count,
							 NULL });
	} else if (starts_with(name, TEXT("waiting")) || starts_with(name, TEXT("op must wait"))) {
		timeline_append(timeline, (struct mark){ time_ns, MARK_DELAYED, 0,
							 keep_reason(reasons, name) });
	}
}

const struct mark *timeline_first(const struct timeline *timeline, unsigned kinds)
{
	for (size_t i = 0; i < timeline->count; i++) {
		if (kinds & 1u << timeline->marks[i].kind)
			return &timeline->marks[i];
	}
	return NULL;
}

const struct mark *timeline_last(const struct timeline *timeline, unsigned kinds)
{
	for (size_t i = timeline->count; i-- > 0;) {
		if (kinds & 1u << timeline->marks[i].kind)
			return &timeline->marks[i];
	}
	return NULL;
}
