#include "tracer/report/sections/busiest.h"

#include "schema/ceph/rbd_name.h"

/* There are usually too many in any case, and this many stay in the CPU's cache. */
#define COUNTED_OBJECTS 2048
#define STREAM_COUNT 1024

/* Ops that share their client, pool and image. Counting one here, and not in three, saves time. */
struct stream {
	struct counted client;
	struct value namespace; /* its text is in `namespace_text` */
	uint64_t namespace_hash;
	uint32_t pool;
	bool has_pool;
	uint16_t stem_bytes;
	char stem[NAME_MAX_BYTES], namespace_text[NAME_MAX_BYTES];
};

void busiest_init(struct busiest *busiest)
{
	*busiest = (struct busiest){ .kinds[BUSY_OBJECTS].capacity = COUNTED_OBJECTS };
	busiest->streams = memory_alloc(STREAM_COUNT, sizeof(*busiest->streams));
}

static inline void add_part(struct counted *item, const struct op_record *part)
{
	bool is_timed = part->is_measured;

	item->ops++;
	item->bytes += op_record_size_bytes(part);
	item->timed_ops += is_timed;
	item->latency_us += is_timed ? part->latency_us : 0;
}

/* A kernel client serves many processes, and must not pass for one of them. */
static inline void add_comm(struct counted *client, const struct value *comm)
{
	if (client->comm != comm)
		client->comm = NULL;
}

static void add_ops(struct top_counts *counts, const struct counted_key *key,
		    const struct counted *ops)
{
	uint64_t hash = counted_hash(key);
	struct counted *item = top_counts_find(counts, hash);

	if (!item) {
		item = top_counts_insert(counts, hash, key);
		item->comm = ops->comm;
		item->host = ops->host;
	}
	add_comm(item, ops->comm);
	item->ops += ops->ops;
	item->bytes += ops->bytes;
	item->timed_ops += ops->timed_ops;
	item->latency_us += ops->latency_us;
}

static void share_out(struct busiest *busiest, const struct stream *stream)
{
	const struct counted *ops = &stream->client;
	const struct value stem = value_text(stream->stem, stream->stem_bytes);
	struct counted_key key = { ops->key.cluster, .number = stream->pool };

	if (ops->key.name)
		add_ops(&busiest->kinds[BUSY_CLIENTS], &ops->key, ops);
	if (!stream->has_pool)
		return;
	add_ops(&busiest->kinds[BUSY_POOLS], &key, ops);
	key.namespace = stream->namespace;
	key.namespace_hash = stream->namespace_hash;
	if (rbd_image_in(&stem, &key.text))
		add_ops(&busiest->kinds[BUSY_IMAGES], &key, ops);
}

static void begin_stream(struct stream *stream, const struct op_record *part, size_t stem_bytes)
{
	stream->client = (struct counted){
		.key = { part->id.cluster, part->id.entity, .number = (uint64_t)part->id.client },
		.comm = part->comm,
		.host = part->host,
	};
	stream->namespace = part->namespace;
	stream->namespace_hash = part->namespace_hash;
	if (part->namespace.length)
		stream->namespace.text = memcpy(stream->namespace_text, part->namespace.text,
						part->namespace.length);
	stream->pool = pg_pool(part->pg.u);
	stream->has_pool = value_present(&part->pg);
	stream->stem_bytes = (uint16_t)stem_bytes;
	if (stem_bytes)
		memcpy(stream->stem, part->object.text, stem_bytes);
}

static inline bool is_of_stream(const struct stream *stream, const struct op_record *part,
				size_t stem_bytes)
{
	const struct counted_key *key = &stream->client.key;

	return key->number == (uint64_t)part->id.client && key->cluster == part->id.cluster &&
	       key->name == part->id.entity && stream->namespace_hash == part->namespace_hash &&
	       stream->pool == pg_pool(part->pg.u) &&
	       stream->has_pool == value_present(&part->pg) && stream->stem_bytes == stem_bytes &&
	       (!stem_bytes || !memcmp(stream->stem, part->object.text, stem_bytes));
}

static inline struct stream *stream_of(struct busiest *busiest, const struct op_record *part)
{
	size_t stem_bytes = rbd_stem_of(&part->object).length;
	uint64_t id_end = 0, bits;
	struct stream *stream;

	if (stem_bytes)
		memcpy(&id_end, part->object.text + stem_bytes - sizeof(id_end), sizeof(id_end));
	bits = hash_key_mix(
		(struct hash_key){ (uint64_t)part->id.client, pg_pool(part->pg.u), id_end });
	stream = &busiest->streams[bits % STREAM_COUNT];
	if (!is_of_stream(stream, part, stem_bytes)) {
		share_out(busiest, stream);
		begin_stream(stream, part, stem_bytes);
	}
	return stream;
}

static inline struct counted_key key_of(const struct op_record *part, enum busy_kind kind)
{
	if (kind == BUSY_PGS)
		return (struct counted_key){ part->id.cluster, .number = part->pg.u };
	return (struct counted_key){
		.cluster = part->id.cluster,
		.number = pg_pool(part->pg.u),
		.text = part->object,
		.namespace = part->namespace,
		.namespace_hash = part->namespace_hash,
		.cut_hash = part->cut_hash,
	};
}

static ALWAYS_INLINE uint64_t expect(const struct busiest *busiest, enum busy_kind kind,
				     const struct op_record *part)
{
	const struct counted_key key = key_of(part, kind);
	uint64_t hash = counted_hash(&key);

	top_counts_expect_slot(&busiest->kinds[kind], hash);
	return hash;
}

static ALWAYS_INLINE void count_part(struct busiest *busiest, enum busy_kind kind, uint64_t hash,
				     const struct op_record *part)
{
	struct top_counts *counts = &busiest->kinds[kind];
	struct counted *item = top_counts_find(counts, hash);

	if (!item) {
		const struct counted_key key = key_of(part, kind);

		item = top_counts_insert(counts, hash, &key);
	}
	add_part(item, part);
}

void busiest_add(struct busiest sides[static SIDE_COUNT], const struct op_record *const *parts,
		 size_t count)
{
	uint64_t pgs[BUSIEST_BATCH], objects[BUSIEST_BATCH];

	for (size_t i = 0; i < count; i++) {
		pgs[i] = expect(&sides[parts[i]->side->id], BUSY_PGS, parts[i]);
		objects[i] = expect(&sides[parts[i]->side->id], BUSY_OBJECTS, parts[i]);
	}
	for (size_t i = 0; i < count; i++)
		top_counts_expect_item(&sides[parts[i]->side->id].kinds[BUSY_PGS], pgs[i]);
	for (size_t i = 0; i < count; i++) {
		const struct op_record *part = parts[i];
		struct busiest *busiest = &sides[part->side->id];
		struct counted *client = &stream_of(busiest, part)->client;

		add_part(client, part);
		add_comm(client, part->comm);
		if (!value_present(&part->pg))
			continue;
		count_part(busiest, BUSY_PGS, pgs[i], part);
		if (value_present(&part->object))
			count_part(busiest, BUSY_OBJECTS, objects[i], part);
	}
}

void busiest_finish(struct busiest *busiest)
{
	for (size_t i = 0; i < STREAM_COUNT; i++)
		share_out(busiest, &busiest->streams[i]);
	for (size_t i = 0; i < BUSY_KIND_COUNT; i++)
		top_counts_sort(&busiest->kinds[i]);
}

void busiest_release(struct busiest *busiest)
{
	for (size_t i = 0; i < BUSY_KIND_COUNT; i++)
		top_counts_release(&busiest->kinds[i]);
	free(busiest->streams);
}
