#include "tracer/input/read_ahead.h"

#include <sched.h>

#include "schema/cli/thread.h"
#include "tracer/store/read/row_chunk.h"

#define BATCH_COUNT 16
#define BATCH_ROWS 64
/* A batch ends early once its lists and its newly referenced chunks take this much memory. */
#define BATCH_MAX_BYTES (1u << 20)

/*
 * Copies of rows. Texts are not copied: the batch holds a reference to each row's chunk. Only
 * whoever owns the reader changes those references.
 */
struct decoded_batch {
	struct row rows[BATCH_ROWS];
	struct row_chunk *chunks[BATCH_ROWS];
	size_t count;
	struct arena lists;
	size_t bytes;
	int progress;
	bool is_last;
};

struct read_ahead {
	struct trace_reader *reader;
	bool has_second_cpu;

	/* The reader's latest result, not yet in a batch. The thread owns these while it runs. */
	enum read_result result;
	const struct row *row;
	struct error err;

	/* The queue. Batch number N is batches[N % BATCH_COUNT]. */
	struct decoded_batch *batches;
	pthread_mutex_t lock; /* guards the next three */
	size_t filled_count, emptied_count;
	bool is_stopping;
	pthread_cond_t changed;

	/* The caller's side */
	pthread_t thread;
	const struct decoded_batch *batch; /* the one being read; NULL if no thread runs */
	size_t next_row;
};

struct read_ahead *read_ahead_create(struct trace_reader *reader)
{
	struct read_ahead *ahead = NEW(struct read_ahead);
	cpu_set_t cpus;

	ahead->reader = reader;
	ahead->has_second_cpu =
		sched_getaffinity(0, sizeof(cpus), &cpus) != 0 || CPU_COUNT(&cpus) > 1;
	ahead->batches = memory_alloc(BATCH_COUNT, sizeof(*ahead->batches));
	pthread_mutex_init(&ahead->lock, NULL);
	pthread_cond_init(&ahead->changed, NULL);
	return ahead;
}

static void empty_batch(struct decoded_batch *batch)
{
	while (batch->count)
		row_chunk_unref(batch->chunks[--batch->count]);
	arena_reset(&batch->lists);
	batch->bytes = 0;
}

void read_ahead_destroy(struct read_ahead *ahead)
{
	if (ahead->batch) {
		pthread_mutex_lock(&ahead->lock);
		ahead->is_stopping = true;
		pthread_cond_signal(&ahead->changed);
		pthread_mutex_unlock(&ahead->lock);
		pthread_join(ahead->thread, NULL);
	}
	for (size_t i = 0; i < BATCH_COUNT; i++) {
		empty_batch(&ahead->batches[i]);
		arena_release(&ahead->batches[i].lists);
	}
	pthread_cond_destroy(&ahead->changed);
	pthread_mutex_destroy(&ahead->lock);
	free(ahead->batches);
	free(ahead);
}

static void add_row(struct decoded_batch *batch, const struct row *row, struct row_chunk *chunk)
{
	struct row *copy = &batch->rows[batch->count];

	if (!row_chunk_is_shared(chunk))
		batch->bytes += row_chunk_memory_bytes(chunk);
	row_chunk_ref(chunk);
	batch->chunks[batch->count++] = chunk;
	*copy = *row;
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		size_t bytes =
			row->values[id].length * columns[id].member_count * sizeof(struct value);

		if (!bytes)
			continue;
		copy->values[id].items =
			memcpy(arena_take(&batch->lists, bytes), row->values[id].items, bytes);
		batch->bytes += bytes;
	}
}

/* The reader's latest result must be a row. */
static void fill_batch(struct read_ahead *ahead, struct decoded_batch *batch)
{
	empty_batch(batch);
	do {
		add_row(batch, ahead->row, trace_reader_row_chunk(ahead->reader));
		ahead->result = trace_reader_next(ahead->reader, &ahead->row, &ahead->err);
		batch->is_last = ahead->result != READ_ROW;
	} while (!batch->is_last && batch->count < BATCH_ROWS && batch->bytes < BATCH_MAX_BYTES);
	batch->progress = trace_reader_progress(ahead->reader);
}

/* Once the queue is full, the thread sleeps until it is half empty, since wake-ups are costly. */
static bool is_half_empty(const struct read_ahead *ahead)
{
	return ahead->filled_count - ahead->emptied_count <= BATCH_COUNT / 2;
}

static void *fill_batches(void *context)
{
	struct read_ahead *ahead = context;
	bool goes_on = true, is_full;

	for (size_t number = 0; goes_on; number++) {
		struct decoded_batch *batch = &ahead->batches[number % BATCH_COUNT];

		fill_batch(ahead, batch);
		pthread_mutex_lock(&ahead->lock);
		ahead->filled_count++;
		pthread_cond_signal(&ahead->changed);
		is_full = ahead->filled_count - ahead->emptied_count == BATCH_COUNT;
		while (is_full && !is_half_empty(ahead) && !ahead->is_stopping)
			pthread_cond_wait(&ahead->changed, &ahead->lock);
		goes_on = !batch->is_last && !ahead->is_stopping;
		pthread_mutex_unlock(&ahead->lock);
	}
	return NULL;
}

/* Hands the current batch, if any, back to the thread, and waits for the next one. */
static void take_next_batch(struct read_ahead *ahead)
{
	pthread_mutex_lock(&ahead->lock);
	if (ahead->batch)
		ahead->emptied_count++;
	if (is_half_empty(ahead))
		pthread_cond_signal(&ahead->changed);
	while (ahead->filled_count == ahead->emptied_count)
		pthread_cond_wait(&ahead->changed, &ahead->lock);
	ahead->batch = &ahead->batches[ahead->emptied_count % BATCH_COUNT];
	ahead->next_row = 0;
	pthread_mutex_unlock(&ahead->lock);
}

/* If no thread is started, the caller reads the rows itself. */
static void start_thread(struct read_ahead *ahead)
{
	ahead->filled_count = ahead->emptied_count = 0;
	if (thread_start(&ahead->thread, fill_batches, ahead))
		take_next_batch(ahead);
	else
		ahead->has_second_cpu = false;
}

enum read_result read_ahead_next(struct read_ahead *ahead, const struct row **row,
				 struct error *err)
{
	if (!ahead->batch) {
		ahead->result = trace_reader_next(ahead->reader, &ahead->row, &ahead->err);
		if (ahead->has_second_cpu && ahead->result == READ_ROW)
			start_thread(ahead);
	} else if (ahead->next_row == ahead->batch->count && ahead->batch->is_last) {
		pthread_join(ahead->thread, NULL);
		ahead->batch = NULL;
	} else if (ahead->next_row == ahead->batch->count) {
		take_next_batch(ahead);
	}
	if (ahead->batch) {
		*row = &ahead->batch->rows[ahead->next_row++];
		return READ_ROW;
	}
	*row = ahead->row;
	if (ahead->result == READ_FAILED)
		*err = ahead->err;
	return ahead->result;
}

int read_ahead_progress(const struct read_ahead *ahead)
{
	return ahead->batch ? ahead->batch->progress : trace_reader_progress(ahead->reader);
}
