#include "tracer/assemble/osd/fields.h"

#include "tracer/assemble/field_layout.h"

_Static_assert(OSD_FIELD_COUNT <= 64, "NEEDS() has a bit for each field");

#define FIELD_NEED(id, name, shape) { name, SHAPE_##shape },
static const struct field_need known[OSD_FIELD_COUNT] = { OSD_FIELDS(FIELD_NEED) };

/* Of the list with this name, only the first record is used; it is flattened into the hit. */
#define FIRST_READ "reads"

struct field_slot {
	int id; /* or -1 */
	const struct field_map *inner;
};

static int id_of(const char *name)
{
	for (int id = 0; id < OSD_FIELD_COUNT; id++) {
		if (!strcmp(known[id].name, name))
			return id;
	}
	return -1;
}

static struct field_map *map_list(const struct field_list *fields, struct arena *arena,
				  struct error *err);

static bool map_inner(struct field_map *map, struct field_slot *slot, const struct field *field,
		      struct arena *arena, struct error *err)
{
	struct field_map *inner = map_list(&field->fields, arena, err);

	if (!inner || (slot->id == F_OPS && !op_list_bind(field, &inner->ops, err)) ||
	    (slot->id == F_TRANSACTION && !field_layout_check_single(field, SHAPE_TEXT, err)))
		return false;
	slot->inner = inner;
	map->found |= inner->found;
	return true;
}

static struct field_map *map_list(const struct field_list *fields, struct arena *arena,
				  struct error *err)
{
	struct field_map *map = arena_alloc(arena, 1, sizeof(*map));

	map->width = fields->count;
	map->slots = arena_alloc(arena, fields->count, sizeof(*map->slots));
	memset(map->index_of, -1, sizeof(map->index_of));
	for (size_t i = 0; i < fields->count; i++) {
		const struct field *field = &fields->items[i];
		int id = map->slots[i].id = id_of(field->name);
		bool has_inner = field->kind == FIELD_CASE || !strcmp(field->name, FIRST_READ);
		size_t index;

		if (id >= 0) {
			if (!field_layout_find(fields, &known[id], 1, &index, err))
				return NULL;
			map->index_of[id] = (int)i;
			map->found |= 1ull << id;
			has_inner = id < RECORD_FIELD_COUNT;
		}
		if (has_inner && !map_inner(map, &map->slots[i], field, arena, err))
			return NULL;
	}
	return map;
}

const struct field_map *field_map_create(const struct field_list *fields, uint64_t needed,
					 struct arena *arena, struct error *err)
{
	const struct field_map *map = map_list(fields, arena, err);

	if (!map || !(needed & ~map->found))
		return map;
	error_set(err, "field %s is missing", known[__builtin_ctzll(needed & ~map->found)].name);
	return NULL;
}

static void flatten(struct osd_fields *fields, const struct field_map *map,
		    const struct value *values)
{
	for (size_t i = 0; i < map->width; i++) {
		const struct field_slot *slot = &map->slots[i];

		if (slot->id >= 0)
			fields->at[slot->id] = values[i];
		if (slot->id >= 0 && slot->id < RECORD_FIELD_COUNT)
			fields->maps[slot->id] = slot->inner;
		else if (slot->inner && value_present(&values[i]) && values[i].length)
			flatten(fields, slot->inner, values[i].items);
	}
}

void osd_fields_decode(struct osd_fields *fields, const struct field_map *map,
		       const struct value *values)
{
	memset(fields, 0, sizeof(*fields));
	flatten(fields, map, values);
}

void osd_fields_keep_numbers(struct osd_fields *fields)
{
	for (size_t id = 0; id < OSD_FIELD_COUNT; id++) {
		if (known[id].shape != SHAPE_NUMBER)
			fields->at[id] = UNKNOWN_VALUE;
	}
}

void osd_fields_decode_record(struct osd_fields *record, const struct osd_fields *fields,
			      enum osd_field records, size_t index)
{
	const struct field_map *map = fields->maps[records];

	osd_fields_decode(record, map, fields->at[records].items + index * map->width);
}

const struct value *osd_fields_member(const struct osd_fields *fields, enum osd_field records,
				      size_t index, enum osd_field member)
{
	static const struct value unknown;
	const struct field_map *map = fields->maps[records];

	if (map->index_of[member] < 0)
		return &unknown;
	return &fields->at[records].items[index * map->width + (size_t)map->index_of[member]];
}

uint64_t stamp_ns(const struct value *seconds, const struct value *nanoseconds)
{
	if (!value_present(seconds) || !value_present(nanoseconds) || seconds->u > UINT32_MAX ||
	    nanoseconds->u >= 1000000000)
		return 0;
	return seconds->u * 1000000000 + nanoseconds->u;
}
