#include "tracer/assemble/osd/store.h"

#define MAX_THREADS 4096
#define MAX_CONTEXTS 32768
#define MAX_SEQUENCERS 32768

/* BlueStore commits a sequencer's transactions in order, so each may wait for the previous one. */
struct sequencer {
	uint64_t in_order_ns; /* of the previous transaction; its commit time unless `is_exact` */
	bool is_exact;
};

static void count_eviction(void *evictions, const void *transaction)
{
	(void)transaction;
	++*(uint64_t *)evictions;
}

void store_tracker_init(struct store_tracker *tracker, uint64_t *evictions)
{
	*tracker = (struct store_tracker){
		.threads = { .entry_bytes = sizeof(struct store_transaction),
			     .max_entries = MAX_THREADS },
		.contexts = { .entry_bytes = sizeof(struct store_transaction),
			      .max_entries = MAX_CONTEXTS,
			      .note_evicted = count_eviction,
			      .context = evictions },
		.sequencers = { .entry_bytes = sizeof(struct sequencer),
				.max_entries = MAX_SEQUENCERS },
	};
}

void store_tracker_release(struct store_tracker *tracker)
{
	lru_table_release(&tracker->threads);
	lru_table_release(&tracker->contexts);
	lru_table_release(&tracker->sequencers);
}

void store_tracker_forget_process(struct store_tracker *tracker, uint32_t process)
{
	lru_table_remove_all(&tracker->threads, process);
	lru_table_remove_all(&tracker->contexts, process);
	lru_table_remove_all(&tracker->sequencers, process);
}

static struct hash_key key_of(const struct hit *hit, uint64_t number)
{
	return (struct hash_key){ hit->process, number, 0 };
}

void store_note_submit(struct store_tracker *tracker, const struct hit *hit,
		       struct op_identity request)
{
	struct store_transaction *next = lru_table_get(&tracker->threads, key_of(hit, hit->thread));

	*next = (struct store_transaction){ request, { .submitted_ns = hit->time_ns } };
}

/* Links CONTEXT to the transaction that the hit's thread has just submitted, if there is one. */
static struct store_transaction *link_context(struct store_tracker *tracker, const struct hit *hit,
					      uint64_t context)
{
	struct store_transaction *next =
		lru_table_find(&tracker->threads, key_of(hit, hit->thread));
	struct store_transaction *transaction;

	if (!next || !next->times.submitted_ns)
		return NULL;
	transaction = lru_table_get(&tracker->contexts, key_of(hit, context));
	*transaction = *next;
	transaction->times.prepared_ns = hit->time_ns;
	next->times.submitted_ns = 0;
	return transaction;
}

void store_note_io_submitted(struct store_tracker *tracker, const struct hit *hit, uint64_t context)
{
	if (!link_context(tracker, hit, context))
		lru_table_remove(&tracker->contexts, key_of(hit, context));
}

/* A transaction with no I/O of its own comes here at once, on the thread that submitted it. */
void store_note_io_done(struct store_tracker *tracker, const struct hit *hit, uint64_t context)
{
	struct store_transaction *transaction =
		link_context(tracker, hit, context)
			?: lru_table_find(&tracker->contexts, key_of(hit, context));

	if (transaction && transaction->times.io_done_ns)
		lru_table_remove(&tracker->contexts, key_of(hit, context));
	else if (transaction)
		transaction->times.io_done_ns = hit->time_ns;
}

struct store_transaction store_note_commit(struct store_tracker *tracker, const struct hit *hit,
					   uint64_t context, uint64_t sequencer)
{
	const struct store_transaction *found =
		lru_table_find(&tracker->contexts, key_of(hit, context));
	struct sequencer *last = lru_table_get(&tracker->sequencers, key_of(hit, sequencer));
	struct store_transaction transaction = found ? *found : (struct store_transaction){ 0 };
	struct store_times *times = &transaction.times;

	times->committed_ns = hit->time_ns;
	if (sequencer && times->io_done_ns >= last->in_order_ns)
		times->in_order_ns = times->io_done_ns;
	else if (sequencer && times->io_done_ns && last->is_exact)
		times->in_order_ns = last->in_order_ns;
	*last = (struct sequencer){ times->in_order_ns ?: hit->time_ns, times->in_order_ns != 0 };
	lru_table_remove(&tracker->contexts, key_of(hit, context));
	return transaction;
}
