#include "tracer/store/merge.h"

#include "schema/base/memory.h"
#include "tracer/store/bit_set.h"

/* The format lets the rows of one op differ this much in time. */
#define SERIAL_SPREAD_US 60000000
#define OPEN_MAX_BYTES (1u << 30)

struct entry {
	struct chunk chunk;  /* owns its `stored` */
	bool indexed;	     /* and so claimed */
	bool dropped;	     /* there is nothing more in it for us */
	uint8_t *superseded; /* a bit for each row that a later row replaces, or NULL */
	/* While it is open */
	struct row_chunk *rows;
	const struct row *row;
	uint32_t position; /* of the row after it */
	size_t memory_bytes;
};

/* An open chunk, at the next row that it has to give. */
struct head {
	uint64_t time_us;
	struct entry *entry;
};

struct merge {
	struct ledger *ledger;
	struct time_range range;
	struct entry *entries;
	size_t entry_count, next_entry;
	bool started;
	struct head *heap; /* the top is the row that was given last */
	size_t heap_count;
	size_t open_bytes;
};

struct merge *merge_create(struct ledger *ledger, struct time_range range)
{
	struct merge *merge = NEW(struct merge);

	merge->ledger = ledger;
	merge->range = range;
	return merge;
}

void merge_destroy(struct merge *merge)
{
	if (!merge)
		return;
	for (size_t i = 0; i < merge->heap_count; i++)
		row_chunk_destroy(merge->heap[i].entry->rows);
	for (size_t i = 0; i < merge->entry_count; i++) {
		free((char *)merge->entries[i].chunk.stored);
		free(merge->entries[i].superseded);
	}
	free(merge->heap);
	free(merge->entries);
	free(merge);
}

void merge_add(struct merge *merge, const struct chunk *chunk)
{
	const struct label *label = &chunk->label;
	uint64_t margin_us = label->kind == CHUNK_LATE_ROWS ? SERIAL_SPREAD_US : 0;
	struct entry *entry;

	if (!time_range_meets(merge->range, label->first_us - min_u64(label->first_us, margin_us),
			      label->last_us + min_u64(~label->last_us, margin_us))) {
		ledger_claim(merge->ledger, chunk);
		return;
	}
	entry = APPEND(merge->entries, merge->entry_count);
	entry->chunk = *chunk;
	entry->chunk.stored = NULL;
	if (source_is_stream(chunk->source))
		entry->chunk.stored = memcpy(memory_resize(NULL, label->stored_bytes, 1),
					     chunk->stored, label->stored_bytes);
}

static int compare_as_written(const void *left, const void *right)
{
	const struct label *a = &((const struct entry *)left)->chunk.label;
	const struct label *b = &((const struct entry *)right)->chunk.label;
	int order = COMPARE(a->recording, b->recording);

	order = order ?: COMPARE(a->part, b->part);
	return order ?: COMPARE(a->sequence, b->sequence);
}

static int compare_by_time(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->chunk.label.first_us, b->chunk.label.first_us)
		       ?: compare_as_written(a, b);
}

/* LATER holds the serials of all that was written after this chunk, and gains those in it. */
static void index_entry(struct merge *merge, struct entry *entry, struct bit_set *later)
{
	const struct label *label = &entry->chunk.label;
	SCOPED(row_chunk) rows = ledger_open_rows(merge->ledger, &entry->chunk, false);
	SCOPED_FREE struct value *serials = NULL;
	size_t count = 0;
	bool wanted = false;

	for (const struct row *row; rows && (row = row_chunk_next(rows));)
		*APPEND(serials, count) = row->values[COLUMN_SERIAL];
	if (rows && row_chunk_failed(rows)) {
		chunk_condemn(&entry->chunk);
		count = 0;
	}
	while (count--) {
		if (!value_present(&serials[count]) ||
		    bit_set_add(later,
				(struct hash_key){ label->recording, 0, serials[count].u })) {
			wanted = true;
			continue;
		}
		if (!entry->superseded)
			entry->superseded = memory_alloc(label->rows / 8 + 1, 1);
		entry->superseded[count / 8] |= 1u << count % 8;
	}
	entry->indexed = true;
	entry->dropped =
		!wanted || !time_range_meets(merge->range, label->first_us, label->last_us);
}

/* Going from the newest row to the oldest takes one bit for each op, however many there are. */
static void start(struct merge *merge)
{
	RELEASED_BY(bit_set_release) struct bit_set later = { 0 };

	merge->started = true;
	if (!merge->entry_count)
		return;
	qsort(merge->entries, merge->entry_count, sizeof(struct entry), compare_as_written);
	for (size_t i = merge->entry_count; i--;) {
		if (merge->entries[i].chunk.label.kind == CHUNK_LATE_ROWS)
			index_entry(merge, &merge->entries[i], &later);
	}
	qsort(merge->entries, merge->entry_count, sizeof(struct entry), compare_by_time);
}

/* Moves ENTRY to its next row that holds. If it has none, frees its rows and returns false. */
static inline bool advance(struct merge *merge, struct entry *entry)
{
	const uint8_t *superseded = entry->superseded;
	uint32_t position;

	do {
		entry->row = row_chunk_next(entry->rows);
		position = entry->position++;
	} while (superseded && entry->row && superseded[position / 8] >> position % 8 & 1);
	merge->open_bytes -= entry->memory_bytes;
	if (!entry->row) {
		if (row_chunk_failed(entry->rows))
			chunk_condemn(&entry->chunk);
		row_chunk_destroy(TAKE(entry->rows));
		return false;
	}
	entry->memory_bytes = row_chunk_memory_bytes(entry->rows);
	merge->open_bytes += entry->memory_bytes;
	return true;
}

/* Without a branch: which of several files is next is too random for one. */
static inline bool comes_before(struct head a, struct head b)
{
	return ((unsigned __int128)a.time_us << 64 | (uintptr_t)a.entry) <
	       ((unsigned __int128)b.time_us << 64 | (uintptr_t)b.entry);
}

static void heap_push(struct merge *merge, struct head head)
{
	size_t hole = merge->heap_count;

	APPEND(merge->heap, merge->heap_count)->entry = NULL;
	for (; hole && comes_before(head, merge->heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		merge->heap[hole] = merge->heap[(hole - 1) / 2];
	merge->heap[hole] = head;
}

static inline void advance_top(struct merge *merge)
{
	struct head *heap = merge->heap, head = heap[0];
	size_t hole = 0, count;

	if (advance(merge, head.entry))
		head.time_us = row_time_us(head.entry->row);
	else
		head = heap[--merge->heap_count];
	count = merge->heap_count;
	for (size_t child = 1; child < count; hole = child, child = 2 * child + 1) {
		if (child + 1 < count)
			child += comes_before(heap[child + 1], heap[child]);
		if (!comes_before(heap[child], head))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = head;
}

static inline bool next_entry_is_due(const struct merge *merge)
{
	return merge->next_entry < merge->entry_count &&
	       (!merge->heap_count ||
		merge->entries[merge->next_entry].chunk.label.first_us <= merge->heap[0].time_us);
}

/* Out of line, so that merge_next has few registers to save for each row. */
static __attribute__((noinline)) bool open_due_entries(struct merge *merge, struct error *err)
{
	if (!merge->started)
		start(merge);
	while (merge->open_bytes <= OPEN_MAX_BYTES && next_entry_is_due(merge)) {
		struct entry *entry = &merge->entries[merge->next_entry++];

		if (!entry->dropped)
			entry->rows =
				ledger_open_rows(merge->ledger, &entry->chunk, entry->indexed);
		if (entry->rows && advance(merge, entry))
			heap_push(merge, (struct head){ row_time_us(entry->row), entry });
	}
	if (merge->open_bytes <= OPEN_MAX_BYTES)
		return true;
	error_set(err, "merging the chunks that overlap in time would take over %u MiB",
		  OPEN_MAX_BYTES >> 20);
	return error_remedy(err, "Read fewer files at once.");
}

bool merge_next(struct merge *merge, const struct row **row, const struct chunk **chunk,
		struct error *err)
{
	if (merge->heap_count)
		advance_top(merge);
	if ((next_entry_is_due(merge) || merge->open_bytes > OPEN_MAX_BYTES) &&
	    !open_due_entries(merge, err))
		return false;
	*row = merge->heap_count ? merge->heap[0].entry->row : NULL;
	*chunk = merge->heap_count ? &merge->heap[0].entry->chunk : NULL;
	return true;
}

int merge_progress(const struct merge *merge)
{
	return (int)(100 * merge->next_entry / max_u64(merge->entry_count, 1));
}
