#include "tracer/request/join.h"

#include "tracer/request/request_index.h"

#define ALLOCATION_OVERHEAD_BYTES 32
#define LEAST_SLACK_US 5000
/* A request that takes longer than this does not hold up the queue. */
#define SLOW_US 20000
/* How long after its end a slow request awaits its parts when there is no room for others. */
#define LINGER_US 1000000
/* An op whose end is not known may have gone on, and OSDs may have seen that. */
#define OPEN_FOR_US 60000000
#define RELEARN_AFTER_WINDOWS 64
#define ONE_CLOCK_SHRINKS_BY 8

struct queue {
	struct request *oldest, *newest;
	size_t count;
};

struct join {
	struct request_sink sink;
	struct request_index *index;
	size_t window_bytes, bytes;
	struct queue recent;
	struct queue lingering; /* slow ones that were still under way when they left `recent` */
	uint64_t now_us;
	uint64_t lateness_us; /* the longest that a part has come after its request's end */
	uint64_t added_bytes, learning_until_bytes;
	bool has_one_clock;
	bool seen_hosts[NAMES_MAX + 1];
};

struct join *join_create(struct request_sink sink, size_t window_bytes)
{
	struct join *join = NEW(struct join);

	join->sink = sink;
	join->index = request_index_create();
	join->window_bytes = window_bytes;
	return join;
}

void join_expect_one_clock(struct join *join)
{
	join->has_one_clock = true;
}

static void push(struct queue *queue, struct request *request)
{
	request->next_in_queue = NULL;
	*(queue->count++ ? &queue->newest->next_in_queue : &queue->oldest) = request;
	queue->newest = request;
}

static struct request *pop(struct queue *queue)
{
	struct request *request = queue->oldest;

	queue->oldest = request->next_in_queue;
	queue->count--;
	if (queue->oldest) {
		fetch_lines(queue->oldest->next_in_queue, 0, 1);
		fetch_lines(queue->oldest->parts, 0, 3);
	}
	return request;
}

void join_destroy(struct join *join)
{
	while (join->recent.oldest)
		request_destroy(pop(&join->recent));
	while (join->lingering.oldest)
		request_destroy(pop(&join->lingering));
	request_index_destroy(join->index);
	free(join);
}

static void append(struct join *join, struct request *request, struct op_record *parts)
{
	struct op_record **link = &request->parts;

	if (*link && parts->time_us > request->until_us)
		join->lateness_us = max_u64(join->lateness_us, parts->time_us - request->until_us);
	while (*link)
		link = &(*link)->next;
	*link = parts;
}

/* A request that gives up its parts stays in its queue, empty. */
static void claim_shard_reads(struct join *join, struct request *request,
			      const struct op_record *primary)
{
	for (size_t i = 0; i < primary->peer_count && request->part_count < REQUEST_MAX_RECORDS;
	     i++) {
		struct request *shards =
			primary->peers[i].reads
				? request_index_find_reads(join->index, primary, &primary->peers[i])
				: NULL;

		if (!shards || shards == request)
			continue;
		join->lateness_us =
			max_u64(join->lateness_us,
				primary->time_us - min_u64(primary->time_us, shards->until_us));
		request_index_remove(shards);
		append(join, request, TAKE(shards->parts));
		request->part_count += shards->part_count;
		request->bytes += shards->bytes - sizeof(*shards);
		shards->bytes = sizeof(*shards);
	}
}

static void hand_on(struct join *join, struct request *request)
{
	request_index_remove(request);
	FOR_EACH_PART(part, request) {
		if (part->asks_shards)
			claim_shard_reads(join, request, part);
	}
	join->bytes -= request->bytes;
	request_match_peers(request);
	if (request->parts)
		join->sink.take(join->sink.context, request);
	else
		request_destroy(request);
}

static bool is_slow(const struct request *request)
{
	return request->parts && request->until_us > request->parts->time_us + SLOW_US;
}

static void make_room(struct join *join)
{
	while (join->bytes > join->window_bytes) {
		const struct request *lingerer = join->lingering.oldest,
				     *oldest = join->recent.oldest;

		if (lingerer && (!oldest || lingerer->until_us + LINGER_US < join->now_us ||
				 join->lingering.count > join->window_bytes / 4096))
			hand_on(join, pop(&join->lingering));
		else if (is_slow(oldest) && oldest->until_us + LINGER_US >= join->now_us)
			push(&join->lingering, pop(&join->recent));
		else
			hand_on(join, pop(&join->recent));
	}
}

/* A full window is far larger than the CPU's cache, and so slower than a short one. */
static void hand_on_ended(struct join *join)
{
	uint64_t slack_us = 2 * join->lateness_us + LEAST_SLACK_US;
	const struct request *oldest;

	while ((oldest = join->lingering.oldest) && oldest->until_us + slack_us < join->now_us)
		hand_on(join, pop(&join->lingering));
	while ((oldest = join->recent.oldest)) {
		if (oldest->until_us + slack_us < join->now_us)
			hand_on(join, pop(&join->recent));
		else if (is_slow(oldest) &&
			 oldest->parts->time_us + SLOW_US + slack_us < join->now_us)
			push(&join->lingering, pop(&join->recent));
		else
			break;
	}
}

/* Each new host has a clock of its own, and any clock may be set. Rows from pipes are out of order.
 */
static bool is_learning(struct join *join, const struct op_record *part)
{
	bool *seen = &join->seen_hosts[name_serial(part->host)];

	if (join->added_bytes && (!*seen || part->time_us < join->now_us))
		join->has_one_clock = false;
	if (!*seen || part->time_us < join->now_us ||
	    join->added_bytes >
		    join->learning_until_bytes + RELEARN_AFTER_WINDOWS * join->window_bytes)
		join->learning_until_bytes =
			join->added_bytes +
			join->window_bytes / (join->has_one_clock ? ONE_CLOCK_SHRINKS_BY : 1);
	*seen = true;
	return join->added_bytes < join->learning_until_bytes;
}

void join_add(struct join *join, struct op_record *part)
{
	struct request *request = request_index_get(join->index, part);
	uint32_t bytes = part->bytes + ALLOCATION_OVERHEAD_BYTES;
	bool learning = is_learning(join, part);

	if (!request->parts) {
		bytes += sizeof(*request);
		push(&join->recent, request);
	}
	append(join, request, part);
	request->part_count++;
	request->until_us = max_u64(request->until_us,
				    duration_known(part->latency_us) && !op_record_is_open(part)
					    ? op_record_end_us(part)
					    : op_record_end_us(part) + OPEN_FOR_US);
	request->bytes += bytes;
	join->bytes += bytes;
	join->added_bytes += bytes;
	join->now_us = part->time_us;
	if (part->asks_shards)
		claim_shard_reads(join, request, part);
	if (!learning)
		hand_on_ended(join);
	make_room(join);
}

void join_finish(struct join *join)
{
	while (join->lingering.oldest)
		hand_on(join, pop(&join->lingering));
	while (join->recent.oldest)
		hand_on(join, pop(&join->recent));
}
