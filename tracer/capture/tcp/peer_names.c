#include "tracer/capture/tcp/peer_names.h"

#include "schema/base/clock.h"
#include "schema/ceph/ceph_values.h"
#include "tracer/assemble/field_layout.h"
#include "tracer/capture/poll/list_walk.h"

#define LIST_PREFIX "peers."
#define MAX_READING_NS (200 * NS_PER_MS)

enum {
	FD,
	MSGR2,
	TYPE,
	GLOBAL_ID,
	NAME,
	FIELD_COUNT
};
enum {
	NAME_TYPE,
	NAME_ID,
	NAME_FIELD_COUNT
};

static const struct field_need needs[FIELD_COUNT] = {
	[FD] = { "fd", SHAPE_NUMBER },	   [MSGR2] = { "msgr2", SHAPE_NUMBER },
	[TYPE] = { "type", SHAPE_NUMBER }, [GLOBAL_ID] = { "global_id", SHAPE_NUMBER },
	[NAME] = { "name", SHAPE_CASE },
};
static const struct field_need name_needs[NAME_FIELD_COUNT] = {
	[NAME_TYPE] = { "type", SHAPE_NUMBER },
	[NAME_ID] = { "id", SHAPE_NUMBER },
};

struct peer_reading {
	struct peer_sink sink;
	size_t at[FIELD_COUNT], name_at[NAME_FIELD_COUNT];
	uint64_t pointer_vaddr, variable; /* the last global variable that was looked for */
	bool has_read_objecters;	  /* several files of a process may describe them */
};

/* msgr1's handshake has no names, but a client's id is the global id that it authenticated with. */
static struct peer_name name_of(const struct peer_reading *reading, const struct value *fields)
{
	const struct value *name = &fields[reading->at[NAME]];
	struct value entity = ceph_entity(&fields[reading->at[TYPE]]);
	struct value id = fields[reading->at[GLOBAL_ID]];

	if (value_present(name) && name->length) {
		entity = ceph_entity(&name->items[reading->name_at[NAME_TYPE]]);
		id = name->items[reading->name_at[NAME_ID]];
	} else if (fields[reading->at[MSGR2]].u || !value_is_text(&entity, "client") || !id.u) {
		return (struct peer_name){ 0 };
	}
	if (!value_present(&entity) || !value_present(&id) || id.i < 0)
		return (struct peer_name){ 0 };
	return (struct peer_name){ entity.text, id.i };
}

static bool visit_connection(void *context, const struct value *fields)
{
	struct peer_reading *reading = context;
	const struct value *fd = &fields[reading->at[FD]];
	struct peer_name peer = name_of(reading, fields);

	if (peer.entity && value_present(fd))
		reading->sink.add(reading->sink.context, (int)fd->i, peer);
	return true;
}

static bool can_walk(const struct peer_source *source, const struct polled_list *list)
{
	return !strncmp(list->element.name, LIST_PREFIX, strlen(LIST_PREFIX)) &&
	       (list->pointer_vaddr || source->objecters->count);
}

static const struct profile *profile_of(const struct ceph_file *file)
{
	return ceph_file_is_traceable(file) ? file->stored->profile : NULL;
}

bool peer_source_is_usable(const struct peer_source *source)
{
	for (size_t i = 0; source->files && i < source->files->count; i++) {
		const struct profile *profile = profile_of(source->files->items[i]);

		for (size_t j = 0; profile && j < profile->list_count; j++) {
			if (can_walk(source, &profile->lists[j]))
				return true;
		}
	}
	return false;
}

static void read_list(const struct peer_source *source, const struct ceph_file *file,
		      struct list_walk *walk)
{
	struct peer_reading *reading = walk->context;
	const struct field_list *fields = &walk->list->element.fields;
	struct error ignored;

	if (!field_layout_find(fields, needs, FIELD_COUNT, reading->at, &ignored) ||
	    !field_layout_find(&fields->items[reading->at[NAME]].fields, name_needs,
			       NAME_FIELD_COUNT, reading->name_at, &ignored))
		return;
	if (walk->list->pointer_vaddr) {
		if (reading->pointer_vaddr != walk->list->pointer_vaddr)
			reading->variable = list_root_variable(walk->pid, file->elf, walk->list);
		reading->pointer_vaddr = walk->list->pointer_vaddr;
		walk->root = reading->variable;
		if (walk->root)
			list_walk(source->reader, walk);
		return;
	}
	for (size_t i = 0; !reading->has_read_objecters && i < source->objecters->count; i++) {
		walk->root = source->objecters->items[i];
		list_walk(source->reader, walk);
	}
	reading->has_read_objecters = true;
}

void peer_names_read(const struct peer_source *source, struct peer_sink sink)
{
	struct peer_reading reading = { .sink = sink };
	struct list_walk walk = { source->pid, .deadline_ns = monotonic_ns() + MAX_READING_NS,
				  .visit = visit_connection, .context = &reading };

	for (size_t i = 0; source->files && i < source->files->count; i++) {
		walk.profile = profile_of(source->files->items[i]);
		for (size_t j = 0; walk.profile && j < walk.profile->list_count; j++) {
			walk.list = &walk.profile->lists[j];
			if (can_walk(source, walk.list))
				read_list(source, source->files->items[i], &walk);
		}
	}
}
