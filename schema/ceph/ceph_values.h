/* Values of Ceph's wire protocol, as rows hold them. What is unknown stays unknown. */
#pragma once

#include "schema/base/arena.h"
#include "schema/row/value.h"

#define FSID_TEXT_BYTES 36

/* "client", "osd" and so on, from the type in an entity name. */
struct value ceph_entity(const struct value *type);
/* "head", "snapdir", or the snapshot's id in decimal. */
struct value ceph_snapshot(const struct value *snap_id, struct arena *space);
/* The usual text of a UUID, from its 16 bytes. */
struct value ceph_fsid(const struct value *bytes, struct arena *space);
struct value ceph_pg(const struct value *pool, const struct value *seed);
/* A list of OSD ids, in which the shards that have no OSD are absent. */
struct value ceph_acting_set(const struct value *osds, struct arena *space);
/* Whether a request's flags say that it may write. */
struct value ceph_is_write(const struct value *flags);
