#include "tests/unit/fake_osd.h"

#include <inttypes.h>
#include <stdio.h>

#include "schema/base/buffer.h"
#include "tests/unit/assert_text.h"

#define ENTITY_CLIENT 8
#define FLAG_READ 0x10
#define FLAG_WRITE 0x20
#define ACCESS_READ 0x2
#define ACCESS_WRITE 0x4
#define OBJECT_BYTES 4096
#define SHARDS_SENT_TO 2

/* The record that is being filled. */
struct scene {
	struct fake_osd *osd;
	const struct fake_hit *hit;
	struct fake_request request;
	size_t event_count; /* so far */
	const char *list;   /* the name of the list that the record is in, or "" */
	size_t index;
};

struct named_value {
	const char *name;
	struct value value;
};

static uint64_t stamp_of(const struct fake_osd *osd, uint64_t at_us)
{
	return RIG_EPOCH_US * 1000 + FAKE_NS(at_us) +
	       (at_us > osd->step_at_us ? (uint64_t)osd->step_ns : 0);
}

static uint64_t point_of(const struct profile *profile, const char *event)
{
	static const char *const points[][2] = {
		{ "waiting for subops", "point_sent_to_peers" },
		{ "waiting", "point_delayed" },
		{ "started", "point_started" },
		{ "commit_sent", "point_commit_sent" },
	};
	int64_t point;

	if (!strcmp(event, "queued_for_pg"))
		return 1;
	if (!strcmp(event, "reached_pg"))
		return 2;
	for (size_t i = 0; i < ARRAY_SIZE(points); i++) {
		if (strncmp(event, points[i][0], strlen(points[i][0])) != 0)
			continue;
		assert_true(profile_find_constant(profile, points[i][1], &point));
		return (uint64_t)point;
	}
	return 0;
}

static struct value look_up(const struct named_value *values, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		if (values[i].name[0] == name[0] && !strcmp(values[i].name, name))
			return values[i].value;
	}
	return UNKNOWN_VALUE;
}

#define STAMP(seconds, nanoseconds, stamp)                    \
	{ seconds, value_uint((stamp) / 1000000000) },        \
	{                                                     \
		nanoseconds, value_uint((stamp) % 1000000000) \
	}

/* What changes as the request goes along. */
static struct value progress_of(const struct scene *scene, const char *name)
{
	const struct fake_request *request = &scene->request;
	uint64_t points = 0, last_point = 0, dequeued = 0;

	for (size_t i = 0; i < scene->event_count; i++) {
		last_point =
			point_of(scene->osd->rig->profile, request->events[i].name) ?: last_point;
		points |= last_point;
		if (!strcmp(request->events[i].name, "reached_pg"))
			dequeued = stamp_of(scene->osd, request->events[i].at_us);
	}
	const struct named_value values[] = {
		{ "points", value_uint(points) },
		{ "last_point", value_uint(last_point) },
		STAMP("dequeued_s", "dequeued_ns", dequeued),
	};
	return look_up(values, ARRAY_SIZE(values), name);
}

static struct value event_member(const struct scene *scene, const char *name)
{
	const struct fake_event *event = &scene->request.events[scene->index];
	const struct named_value values[] = {
		STAMP("seconds", "nanoseconds", stamp_of(scene->osd, event->at_us)),
		{ "name", value_string(event->name) },
	};

	return look_up(values, ARRAY_SIZE(values), name);
}

static struct value value_of(const struct scene *scene, const char *name)
{
	/* One transaction op: write, at offset 0, of 4096 bytes. */
	static const char encoded_write[72] = { [0] = 10, [21] = 0x10 };
	const struct fake_request *request = &scene->request;
	bool is_op = !strcmp(scene->list, "ops"), is_sent = !strcmp(scene->list, "messages");
	bool writes = request->opcode == OPCODE_WRITE;
	const struct named_value values[] = {
		{ "request", value_uint(request->address) },
		STAMP("received_s", "received_ns", stamp_of(scene->osd, request->received_us)),
		STAMP("throttled_s", "throttled_ns",
		      stamp_of(scene->osd, request->received_us + 10)),
		STAMP("all_read_s", "all_read_ns", stamp_of(scene->osd, request->received_us + 30)),
		{ "tracked", value_uint(!scene->osd->is_untracked) },
		{ "entity", value_uint(ENTITY_CLIENT) },
		{ "client", value_int(FAKE_CLIENT) },
		{ "incarnation", value_int(0) },
		{ "tid", value_uint(request->tid) },
		{ "message_tid", value_uint(request->tid) },
		{ "type", value_int(is_sent ? scene->hit->number : request->type) },
		{ "sender", value_int(request->sender) },
		/* The shards 1 and 2 are on the OSDs 2 and 3. */
		{ "osd", value_int(is_sent ? 2 + (int)scene->index : FAKE_OSD) },
		{ "shard", value_int(is_sent			 ? 1 + (int)scene->index
				     : request->is_erasure_coded ? request->shard
								 : -1) },
		{ "fsid", value_string("0123456789abcdef") },
		{ "connection", value_uint(0xc000) },
		{ "access", value_uint(!request->opcode ? 0
				       : writes		? ACCESS_WRITE
							: ACCESS_READ) },
		{ "flags",
		  value_uint(is_op ? 0 : request->flags | (writes ? FLAG_WRITE : FLAG_READ)) },
		{ "attempt", value_int(0) },
		{ "pool", value_int(7) },
		{ "seed", value_uint(0x1f) },
		{ "encoded", value_uint(request->type == MESSAGE_CLIENT_OP && !request->opcode) },
		{ "object", value_string("an object") },
		{ "namespace", value_string("") },
		{ "snapshot", value_int(-2) },
		{ "object_hash", value_uint(0xabcd) },
		{ "code", value_uint(request->opcode) },
		{ "offset", value_uint(0) },
		{ "length", value_uint(OBJECT_BYTES) },
		{ "result", value_int(is_op ? request->op_result : scene->hit->number) },
		{ "output_bytes", value_uint(request->has_no_output ? 0 : OBJECT_BYTES) },
		{ "front_bytes", value_uint(100) },
		{ "data_bytes", value_uint(OBJECT_BYTES) },
		/* A write's round comes after that of its reads. */
		{ "backend_tid",
		  value_uint(request->backend_tid +
			     (is_sent && scene->hit->number == MESSAGE_SHARD_WRITE)) },
		{ "version", value_uint(!request->only_rolls_forward) },
		{ "context", value_int(scene->hit->number) },
		{ "sequencer", value_uint(0x5e00) },
		{ "name", value_string(scene->hit->event) },
		{ "bytes", value_text(encoded_write, sizeof(encoded_write)) },
	};
	struct value value = look_up(values, ARRAY_SIZE(values), name);

	return value_present(&value) ? value : progress_of(scene, name);
}

static struct value *new_records(struct scene scene, const struct field_list *fields, size_t count);

static bool is_misread(const struct scene *scene, const struct field *field)
{
	return scene->osd->misread_field && !strcmp(field->name, scene->osd->misread_field) &&
	       (!scene->hit->probe || !strcmp(scene->hit->probe, "osd.done"));
}

static struct value list_of(struct scene scene, const struct field *field)
{
	size_t count = 1;
	struct value list;

	if (!strcmp(field->name, "events"))
		count = scene.osd->is_untracked || is_misread(&scene, field) ? 0
									     : scene.event_count;
	else if (!strcmp(field->name, "messages"))
		count = SHARDS_SENT_TO;
	scene.list = field->name;
	list = value_list(NULL, min_u64(count, field->max));
	list.items = new_records(scene, &field->fields, list.length);
	if (count > field->max)
		list.state = VALUE_CUT;
	return list;
}

static struct value field_of(struct scene scene, const struct field *field)
{
	struct value value;

	if (field->kind == FIELD_ARRAY || field->kind == FIELD_LIST)
		return list_of(scene, field);
	if (field->kind == FIELD_CASE) {
		value = value_of(&scene, field->selector);
		for (size_t i = 0; i < field->match_count; i++) {
			if (field->matches[i] == value.i)
				return value_list(new_records(scene, &field->fields, 1), 1);
		}
		return ABSENT_VALUE;
	}
	value = (strcmp(scene.list, "events") ? value_of : event_member)(&scene, field->name);
	if (is_misread(&scene, field))
		value.i += scene.osd->misread_by;
	if (field->kind == FIELD_SCALAR || !value_present(&value))
		return value;
	if (field->max && value.length > field->max) {
		value.length = field->max;
		value.state = VALUE_CUT;
	}
	value.text = arena_copy(&scene.osd->rig->space, value.text, value.length);
	return value;
}

static struct value *new_records(struct scene scene, const struct field_list *fields, size_t count)
{
	struct value *records =
		arena_alloc(&scene.osd->rig->space, count * fields->count, sizeof(*records));

	for (size_t i = 0; i < count; i++, scene.index++) {
		for (size_t j = 0; j < fields->count; j++)
			records[i * fields->count + j] = field_of(scene, &fields->items[j]);
	}
	return records;
}

static const struct value *capture(struct fake_osd *osd, const struct probe *probe,
				   const struct fake_hit *hit)
{
	struct scene scene = { .osd = osd, .hit = hit, .list = "" };

	if (hit->request)
		scene.request = *hit->request;
	for (const struct fake_event *event = scene.request.events;
	     event && event->name && event->at_us <= hit->at_us; event++)
		scene.event_count++;
	return new_records(scene, &probe->fields, 1);
}

static const struct value *remote_read(void *context, uint32_t process,
				       const struct profile *profile, const struct probe *probe,
				       uint64_t address)
{
	struct fake_osd *osd = context;
	const struct fake_request *found = osd->in_memory;

	assert_int_equal(process, RIG_PID);
	assert_ptr_equal(profile, osd->rig->profile);
	if (found && found->address != address)
		found = osd->also_in_memory;
	if (!found || found->address != address)
		return NULL;
	return capture(osd, probe, &(struct fake_hit){ .at_us = osd->now_us, .request = found });
}

static void note_untracked(void *context, uint32_t process)
{
	assert_int_equal(process, RIG_PID);
	((struct fake_osd *)context)->untracked_notes++;
}

int fake_osd_setup(void **state)
{
	struct fake_osd *osd = *state = NEW(struct fake_osd);

	osd->rig = rig_create("osd.done", 1 << 20);
	osd->rig->options.access =
		(struct target_access){ remote_read, note_untracked, .context = osd };
	fake_osd_start(osd, DEFAULT_GROUPS);
	return 0;
}

int fake_osd_teardown(void **state)
{
	rig_destroy(((struct fake_osd *)*state)->rig);
	free(*state);
	return 0;
}

void fake_osd_start(struct fake_osd *osd, const char *groups)
{
	const struct profile *profile = osd->rig->profile;

	*osd = (struct fake_osd){ .rig = osd->rig, .is_untracked = strstr(groups, "untracked") };
	rig_restart(osd->rig);
	for (size_t i = 0; i < profile->probe_count; i++) {
		if (strstr(groups, profile->probes[i].group))
			rig_bind(osd->rig, &profile->probes[i]);
	}
	assembler_note_loss(osd->rig->assembler, 0, 0, FAKE_START_NS);
}

void fake_osd_feed(struct fake_osd *osd, const struct fake_hit *hit)
{
	struct rig *rig = osd->rig;
	struct draft draft = rig_draft(rig, hit->probe, FAKE_NS(hit->at_us), hit->thread);

	if (rig->bindings[draft.probe - rig->profile->probes]) {
		draft.hit.fields = capture(osd, draft.probe, hit);
		rig_feed(rig, &draft);
	}
	/* The sanitizer then catches whatever still points into the hit. */
	arena_release(&rig->space);
}

void fake_osd_list(struct fake_osd *osd, const struct fake_request *request, uint64_t at_us)
{
	struct rig *rig = osd->rig;
	const struct polled_list *list = profile_find_list(rig->profile, "osd.requests");
	struct hit hit = { FAKE_NS(at_us), RIG_PID, .pid = value_uint(RIG_PID) };
	const struct binding *binding;
	struct error err;

	assert_non_null(list);
	binding = assembler_bind(rig->assembler, rig->profile, &list->element, &err);
	assert_non_null(binding);
	osd->now_us = at_us;
	hit.fields = capture(osd, &list->element,
			     &(struct fake_hit){ .at_us = at_us, .request = request });
	assert_true(assembler_feed(rig->assembler, binding, &hit, &err));
	arena_release(&rig->space);
}

void fake_osd_play(struct fake_osd *osd, const struct fake_hit *hits)
{
	for (; hits->probe; hits++)
		fake_osd_feed(osd, hits);
}

void fake_osd_tick(struct fake_osd *osd, uint64_t at_us)
{
	struct error err;

	osd->now_us = at_us;
	assert_true(assembler_tick(osd->rig->assembler, FAKE_NS(at_us), &err));
	arena_release(&osd->rig->space);
}

void fake_osd_finish(struct fake_osd *osd, uint64_t at_us)
{
	struct error err;

	osd->now_us = at_us;
	assert_true(assembler_finish(osd->rig->assembler, FAKE_NS(at_us), &err));
}

static void print_text(struct buffer *out, const char *before, const struct value *text)
{
	if (value_present(text))
		buffer_printf(out, "%s%.*s", before, (int)text->length, text->text);
	else
		buffer_printf(out, "%s?", before);
}

static void print_number(struct buffer *out, const char *before, const struct value *number)
{
	if (value_present(number))
		buffer_printf(out, "%s%" PRId64, before, number->i);
	else
		buffer_printf(out, "%s?", before);
}

static void print_list(struct buffer *out, const char *title, const struct value *list,
		       size_t width)
{
	if (list->state == VALUE_KNOWN && !list->length)
		return;
	buffer_printf(out, "%s%s", title, value_present(list) ? "" : " ?");
	for (size_t i = 0; value_present(list) && i < list->length; i++) {
		const struct value *item = list->items + i * width;

		if (width == PEER_MEMBER_COUNT)
			print_number(out, " ", &item[0]);
		else
			print_text(out, " ", &item[0]);
		print_number(out, " ", &item[1]);
		if (width == PEER_MEMBER_COUNT)
			print_number(out, "/", &item[PEER_QUEUE]);
		buffer_printf(out, ",");
	}
	buffer_printf(out, "%s", list->state == VALUE_CUT ? " ..." : "");
}

const char *fake_osd_text(struct fake_osd *osd, size_t row)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };
	const struct value *values;

	assert_true(row < osd->rig->row_count);
	values = osd->rig->rows[row]->values;
	print_text(&out, "", &values[COLUMN_KIND]);
	print_text(&out, " ", &values[COLUMN_STATE]);
	print_number(&out, " ", &values[COLUMN_RESULT]);
	print_number(&out, " ", &values[COLUMN_LATENCY]);
	print_list(&out, ":", &values[COLUMN_STAGES], SPAN_MEMBER_COUNT);
	print_list(&out, " peers", &values[COLUMN_PEERS], PEER_MEMBER_COUNT);
	print_list(&out, " delays", &values[COLUMN_DELAYS], SPAN_MEMBER_COUNT);
	if (values[COLUMN_STAGE].state != VALUE_ABSENT)
		print_text(&out, " at ", &values[COLUMN_STAGE]);
	snprintf(osd->text, sizeof(osd->text), "%s", buffer_string(&out));
	return osd->text;
}
