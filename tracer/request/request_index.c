#include "tracer/request/request_index.h"

#define BUCKET_COUNT (1u << 16)
#define BUCKETS_AHEAD 8

struct request_index {
	struct request *buckets[BUCKET_COUNT];
};

struct shard_read {
	const struct value *cluster;
	int32_t primary;
	uint64_t pg, backend_tid;
};

struct request_index *request_index_create(void)
{
	return NEW(struct request_index);
}

void request_index_destroy(struct request_index *index)
{
	free(index);
}

/* A sender's next request gets the next bucket, which is then in the cache. */
static uint64_t hash_of(const struct value *cluster, uint64_t sender, uint64_t tid)
{
	return hash_key_mix((struct hash_key){ name_serial(cluster), sender, tid >> 10 }) + tid;
}

static uint64_t hash_of_read(const struct shard_read *read)
{
	return hash_of(read->cluster, ~(uint64_t)read->primary, read->backend_tid);
}

static bool is_nameless_read(const struct op_record *part)
{
	return !part->id.entity && part->side->is_replica && part->has_backend_tid;
}

/* The kernel numbers its requests to the MDS apart from those to OSDs. */
static bool has_id(const struct op_record *part, const void *other_part)
{
	const struct op_record *other = other_part;

	return part->id.tid == other->id.tid && part->id.client == other->id.client &&
	       part->id.entity == other->id.entity && part->id.cluster == other->id.cluster &&
	       part->id.incarnation == other->id.incarnation &&
	       side_outermost(part->side) == side_outermost(other->side);
}

static bool is_of_read(const struct op_record *part, const void *shard_read)
{
	const struct shard_read *read = shard_read;

	return is_nameless_read(part) && part->backend_tid == read->backend_tid &&
	       part->primary == read->primary && part->pg.u == read->pg &&
	       part->id.cluster == read->cluster;
}

static inline struct request *find(const struct request_index *index, uint64_t hash,
				   bool (*matches)(const struct op_record *part, const void *key),
				   const void *key)
{
	struct request *request = index->buckets[hash % BUCKET_COUNT];

	while (request && (request->hash != hash || !matches(request->parts, key)))
		request = request->next_in_bucket;
	return request;
}

struct request *request_index_find_reads(const struct request_index *index,
					 const struct op_record *primary,
					 const struct op_record_peer *peer)
{
	const struct shard_read read = { primary->id.cluster, primary->osd, primary->pg.u,
					 peer->backend_tid };

	return find(index, hash_of_read(&read), is_of_read, &read);
}

void request_index_remove(struct request *request)
{
	if (!request->link)
		return;
	*request->link = request->next_in_bucket;
	if (request->next_in_bucket)
		request->next_in_bucket->link = request->link;
	request->link = NULL;
}

struct request *request_index_get(struct request_index *index, const struct op_record *part)
{
	const struct shard_read read = { part->id.cluster, part->primary, part->pg.u,
					 part->backend_tid };
	bool nameless = is_nameless_read(part);
	uint64_t hash =
		nameless ? hash_of_read(&read)
			 : hash_of(part->id.cluster, (uint64_t)part->id.client, part->id.tid);
	struct request **bucket = &index->buckets[hash % BUCKET_COUNT];
	struct request *request =
		nameless ? find(index, hash, is_of_read, &read) : find(index, hash, has_id, part);

	if (request && request->part_count < REQUEST_MAX_RECORDS)
		return request;
	if (request)
		request_index_remove(request);
	request = spares_take(part->spares, sizeof(*request));
	*request = (struct request){ .spares = part->spares, .hash = hash };
	if (!nameless && !part->id.entity)
		return request;
	__builtin_prefetch(&index->buckets[(hash + BUCKETS_AHEAD) % BUCKET_COUNT]);
	request->link = bucket;
	request->next_in_bucket = *bucket;
	if (*bucket)
		(*bucket)->link = &request->next_in_bucket;
	return *bucket = request;
}
