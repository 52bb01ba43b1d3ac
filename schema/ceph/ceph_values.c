#include "schema/ceph/ceph_values.h"

#include <inttypes.h>

#include "schema/row/row.h"

#define SNAP_HEAD ((uint64_t)-2)
#define SNAP_DIRECTORY ((uint64_t)-1)
#define CRUSH_NO_ITEM 0x7fffffff
#define REQUEST_MAY_WRITE 0x20
#define UUID_BYTES 16

struct value ceph_entity(const struct value *type)
{
	static const char *const names[] = {
		[0x01] = "mon",	   [0x02] = "mds", [0x04] = "osd",
		[0x08] = "client", [0x10] = "mgr", [0x20] = "auth",
	};

	return value_string(value_present(type) && type->u < ARRAY_SIZE(names) ? names[type->u]
									       : NULL);
}

struct value ceph_snapshot(const struct value *snap_id, struct arena *space)
{
	if (!value_present(snap_id))
		return UNKNOWN_VALUE;
	if (snap_id->u == SNAP_HEAD)
		return value_string("head");
	if (snap_id->u == SNAP_DIRECTORY)
		return value_string("snapdir");
	return value_string(arena_printf(space, "%" PRIu64, snap_id->u));
}

struct value ceph_fsid(const struct value *bytes, struct arena *space)
{
	static const char digits[] = "0123456789abcdef";
	char *text, *next;

	if (bytes->state != VALUE_KNOWN || bytes->length != UUID_BYTES)
		return UNKNOWN_VALUE;
	next = text = arena_alloc(space, FSID_TEXT_BYTES, 1);
	for (size_t i = 0; i < UUID_BYTES; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			*next++ = '-';
		*next++ = digits[(uint8_t)bytes->text[i] >> 4];
		*next++ = digits[bytes->text[i] & 15];
	}
	return value_text(text, FSID_TEXT_BYTES);
}

struct value ceph_pg(const struct value *pool, const struct value *seed)
{
	if (!value_present(pool) || !value_present(seed) || pool->u > INT32_MAX)
		return UNKNOWN_VALUE;
	return value_uint(pg_pack((uint32_t)pool->u, (uint32_t)seed->u));
}

struct value ceph_acting_set(const struct value *osds, struct arena *space)
{
	struct value set = *osds, *items;

	if (!value_present(osds))
		return UNKNOWN_VALUE;
	set.items = items = arena_alloc(space, osds->length, sizeof(*items));
	for (size_t i = 0; i < osds->length; i++)
		items[i] = osds->items[i].i == CRUSH_NO_ITEM ? ABSENT_VALUE : osds->items[i];
	return set;
}

struct value ceph_is_write(const struct value *flags)
{
	return value_present(flags) ? value_uint((flags->u & REQUEST_MAY_WRITE) != 0)
				    : UNKNOWN_VALUE;
}
