#include "tracer/store/read/merge.h"

#include "schema/base/memory.h"
#include "tracer/store/read/serial_index.h"

/* The format lets the rows of one op differ this much in time. */
#define SERIAL_SPREAD_US 60000000
#define OPEN_MAX_BYTES (1u << 30)
/* How much of streams' chunks is kept in memory. The rest goes to a temporary file. */
#define MAX_KEPT_BYTES (2u << 20)
/* If the open chunks take more than this, a chunk is closed during a long gap between its rows. */
#define PAUSE_ABOVE_BYTES (8u << 20)
#define MAX_PAUSES 4 /* of one chunk */
#define MAX_EVENTS_IN_CHUNK 256

struct merge_entry {
	struct chunk chunk;  /* owns its `stored` */
	bool indexed;	     /* its serials have been read, and so it is marked as read */
	bool dropped;	     /* it has no row that is still needed */
	uint8_t *superseded; /* a bit for each row that a later row replaces, or NULL */
	uint32_t superseded_count;
	uint32_t position; /* of the row after `row` */
	/* While it is open */
	struct row_chunk *rows;
	const struct row *row;
	size_t memory_bytes;
};

/* An open or paused chunk, with the time of its next row. */
struct merge_head {
	uint64_t time_us;
	struct merge_entry *entry;
};

struct merge {
	struct chunk_index *index;
	struct time_range range;
	bool columns[COLUMN_COUNT]; /* those to decode */
	struct merge_entry *entries;
	size_t entry_count, next_entry;
	bool started;
	struct merge_head *heap; /* the top is the row that was given last */
	size_t heap_count;
	size_t open_bytes, kept_bytes;
};

struct merge *merge_create(struct chunk_index *index, struct time_range range)
{
	struct merge *merge = NEW(struct merge);

	merge->index = index;
	merge->range = range;
	for (enum column_id id = 0; id < COLUMN_COUNT; id++)
		merge->columns[id] = id != COLUMN_SERIAL;
	return merge;
}

void merge_destroy(struct merge *merge)
{
	if (!merge)
		return;
	for (size_t i = 0; i < merge->heap_count; i++)
		row_chunk_unref(merge->heap[i].entry->rows);
	for (size_t i = 0; i < merge->entry_count; i++) {
		free((char *)merge->entries[i].chunk.stored);
		free(merge->entries[i].superseded);
	}
	free(merge->heap);
	free(merge->entries);
	free(merge);
}

void merge_decode_serials(struct merge *merge)
{
	merge->columns[COLUMN_SERIAL] = true;
}

static bool is_late(const struct merge_entry *entry)
{
	return entry->chunk.header.kind == CHUNK_LATE_ROWS;
}

/* A CHUNK_LATE_ROWS with no row in the range may still replace rows of other chunks. */
static bool may_matter(const struct merge *merge, const struct chunk_header *header)
{
	if (header->kind != CHUNK_LATE_ROWS)
		return chunk_header_meets(header, merge->range);
	return header->first_us - min_u64(header->first_us, SERIAL_SPREAD_US) <=
	       merge->range.last_us;
}

bool merge_add(struct merge *merge, const struct chunk *chunk, struct error *err)
{
	size_t bytes = chunk->header.stored_bytes;
	struct chunk kept = *chunk;
	struct merge_entry *entry;

	if (!may_matter(merge, &chunk->header)) {
		chunk_index_mark_read(merge->index, chunk);
		return true;
	}
	if (!chunk_scanner_is_stream(chunk->scanner))
		kept.stored = NULL;
	else if (merge->kept_bytes + bytes > MAX_KEPT_BYTES && !chunk_spool(&kept, err))
		return false;
	entry = APPEND(merge->entries, merge->entry_count);
	entry->chunk = kept;
	entry->chunk.stored = NULL;
	if (kept.stored) {
		entry->chunk.stored = memcpy(memory_resize(NULL, bytes, 1), kept.stored, bytes);
		merge->kept_bytes += bytes;
	}
	return true;
}

/*
 * Estimates reach_us for an old header that lacks it. The chunk's ops had ended by WRITTEN_BY_US,
 * unless it is a late chunk. Events may last longer. A header does not name its table, so any small
 * chunk is taken to hold events.
 */
static uint64_t guess_reach_us(const struct merge *merge, const struct merge_entry *entry,
			       uint64_t written_by_us)
{
	if (is_late(entry) || written_by_us >= merge->range.first_us ||
	    (entry->chunk.header.rows <= MAX_EVENTS_IN_CHUNK && chunk_is_intact(&entry->chunk)))
		return UINT64_MAX;
	return max_u64(written_by_us, 1);
}

void merge_note_time(struct merge *merge, const struct chunk *chunk)
{
	for (size_t i = merge->entry_count; i--;) {
		struct chunk_header *header = &merge->entries[i].chunk.header;

		if (header->reach_us || header->recording != chunk->header.recording ||
		    header->segment != chunk->header.segment ||
		    header->sequence > chunk->header.sequence)
			break;
		header->reach_us = guess_reach_us(merge, &merge->entries[i], chunk->header.last_us);
	}
}

static int compare_as_written(const void *left, const void *right)
{
	const struct chunk_header *a = &((const struct merge_entry *)left)->chunk.header;
	const struct chunk_header *b = &((const struct merge_entry *)right)->chunk.header;
	int order = COMPARE(a->recording, b->recording);

	order = order ?: COMPARE(a->segment, b->segment);
	return order ?: COMPARE(a->sequence, b->sequence);
}

static int compare_by_time(const void *left, const void *right)
{
	const struct merge_entry *a = left, *b = right;

	return COMPARE(a->chunk.header.first_us, b->chunk.header.first_us)
		       ?: compare_as_written(a, b);
}

static bool is_final(const struct row *row)
{
	const struct value *state = &row->values[COLUMN_STATE];

	return !row_types[row->table].may_repeat_when_done &&
	       (value_is_text(state, STATE_DONE) || value_is_text(state, STATE_DROPPED));
}

static bool is_superseded(const struct merge_entry *entry, uint32_t position)
{
	return entry->superseded && entry->superseded[position / 8] >> position % 8 & 1;
}

static void supersede(struct merge_entry *entry, uint32_t position)
{
	if (entry->dropped || is_superseded(entry, position))
		return;
	if (!entry->superseded)
		entry->superseded = memory_alloc(entry->chunk.header.rows / 8 + 1, 1);
	entry->superseded[position / 8] |= 1u << position % 8;
	entry->dropped = ++entry->superseded_count == entry->chunk.header.rows;
	if (entry->dropped)
		free(TAKE(entry->superseded));
}

struct serial_row {
	uint64_t serial;
	struct row_place place;
};

static void index_entry(struct merge *merge, uint32_t number, struct serial_index *serials)
{
	static const bool wanted[COLUMN_COUNT] = { [COLUMN_TIME] = true,
						   [COLUMN_SEEN_AT] = true,
						   [COLUMN_SERIAL] = true,
						   [COLUMN_STATE] = true };
	struct merge_entry *entry = &merge->entries[number];
	SCOPED(row_chunk)
	rows = chunk_index_open_rows(merge->index, &entry->chunk, entry->indexed, wanted);
	SCOPED_FREE struct serial_row *found =
		memory_resize(NULL, entry->chunk.header.rows + 1, sizeof(*found));
	const struct row *row;
	size_t count = 0;

	for (uint32_t position = 0; rows && (row = row_chunk_next(rows)); position++) {
		if (value_present(&row->values[COLUMN_SERIAL]))
			found[count++] = (struct serial_row){ row->values[COLUMN_SERIAL].u,
							      { number, (uint16_t)position,
								is_final(row) } };
	}
	if (rows && row_chunk_failed(rows))
		chunk_mark_corrupt(&entry->chunk);
	entry->indexed = true;
	entry->dropped = !rows || row_chunk_failed(rows);
	for (size_t i = 0; i < count && !entry->dropped; i++) {
		struct row_place replaced;

		if (serial_index_add(serials, found[i].serial, found[i].place, &replaced))
			supersede(&merge->entries[replaced.chunk], replaced.row);
	}
}

/* The entries from FIRST up to END are those of one recording, as they were written. */
static void index_recording(struct merge *merge, size_t first, size_t end)
{
	SCOPED(serial_index) serials = serial_index_create(MAX_SERIAL_SLOTS);

	/* A row replaces only earlier rows, so start at the first late chunk in the range. */
	while (first < end &&
	       !(is_late(&merge->entries[first]) &&
		 chunk_header_meets(&merge->entries[first].chunk.header, merge->range)))
		first++;
	do {
		for (size_t i = first; i < end; i++) {
			if (is_late(&merge->entries[i]) && !merge->entries[i].dropped)
				index_entry(merge, (uint32_t)i, serials);
		}
	} while (serial_index_next_pass(serials));
}

static void prepare_entries(struct merge *merge)
{
	struct merge_entry *entries = merge->entries;

	merge->started = true;
	if (!merge->entry_count)
		return;
	qsort(entries, merge->entry_count, sizeof(*entries), compare_as_written);
	for (size_t first = 0, end = 1; end <= merge->entry_count; end++) {
		if (end < merge->entry_count &&
		    entries[end].chunk.header.recording == entries[first].chunk.header.recording)
			continue;
		index_recording(merge, first, end);
		first = end;
	}
	for (size_t i = 0; i < merge->entry_count; i++) {
		if (chunk_header_meets(&entries[i].chunk.header, merge->range))
			continue;
		entries[i].dropped = true;
		if (!entries[i].indexed)
			chunk_index_mark_read(merge->index, &entries[i].chunk);
	}
	qsort(entries, merge->entry_count, sizeof(*entries), compare_by_time);
}

static void close_rows(struct merge *merge, struct merge_entry *entry)
{
	merge->open_bytes -= entry->memory_bytes;
	entry->memory_bytes = 0;
	row_chunk_unref(TAKE(entry->rows));
}

/* Moves ENTRY to its next row that is not superseded. At the end, closes it and returns false. */
static bool advance(struct merge *merge, struct merge_entry *entry)
{
	do {
		entry->row = row_chunk_next(entry->rows);
	} while (entry->row && is_superseded(entry, entry->position++));
	if (!entry->row) {
		if (row_chunk_failed(entry->rows))
			chunk_mark_corrupt(&entry->chunk);
		close_rows(merge, entry);
		return false;
	}
	merge->open_bytes -= entry->memory_bytes;
	entry->memory_bytes = row_chunk_memory_bytes(entry->rows);
	merge->open_bytes += entry->memory_bytes;
	return true;
}

/*
 * Returns the head of ENTRY. If memory is short and its row comes after PAUSE_AFTER_US, closes the
 * chunk until then. An op that is stuck for an hour is in hundreds of chunks, which would otherwise
 * all be open from the op's start until their other rows are due.
 */
static struct merge_head head_or_pause(struct merge *merge, struct merge_entry *entry,
				       uint64_t pause_after_us)
{
	struct merge_head head = { row_time_us(entry->row), entry };

	if (merge->open_bytes > PAUSE_ABOVE_BYTES && head.time_us > pause_after_us)
		close_rows(merge, entry);
	return head;
}

/* Opens a paused chunk again, at the row where it was paused. */
static bool resume(struct merge *merge, struct merge_entry *entry)
{
	entry->rows = chunk_index_open_rows(merge->index, &entry->chunk, true, merge->columns);
	if (!entry->rows)
		return false;
	entry->position--;
	for (uint32_t i = 0; i < entry->position; i++)
		row_chunk_next(entry->rows);
	return advance(merge, entry);
}

/* Rows of the same time come in the order of `entries`. */
static bool comes_before(struct merge_head a, struct merge_head b)
{
	return a.time_us != b.time_us ? a.time_us < b.time_us : a.entry < b.entry;
}

static void heap_push(struct merge *merge, struct merge_head head)
{
	size_t hole = merge->heap_count;

	APPEND(merge->heap, merge->heap_count)->entry = NULL;
	for (; hole && comes_before(head, merge->heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		merge->heap[hole] = merge->heap[(hole - 1) / 2];
	merge->heap[hole] = head;
}

/* Replaces the top of the heap with HEAD. If HEAD has no entry, only removes the top. */
static void replace_top(struct merge *merge, struct merge_head head)
{
	struct merge_head *heap = merge->heap;
	size_t hole = 0, count;

	if (!head.entry)
		head = heap[--merge->heap_count];
	count = merge->heap_count;
	for (size_t child = 1; child < count; hole = child, child = 2 * child + 1) {
		if (child + 1 < count && comes_before(heap[child + 1], heap[child]))
			child++;
		if (!comes_before(heap[child], head))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = head;
}

static void advance_top(struct merge *merge)
{
	struct merge_head top = merge->heap[0], next = { 0 };
	const struct chunk_header *header = &top.entry->chunk.header;

	if (advance(merge, top.entry))
		next = head_or_pause(merge, top.entry,
				     top.time_us +
					     (header->last_us - header->first_us) / MAX_PAUSES);
	replace_top(merge, next);
}

static bool next_entry_is_due(const struct merge *merge)
{
	return merge->next_entry < merge->entry_count &&
	       (!merge->heap_count ||
		merge->entries[merge->next_entry].chunk.header.first_us <= merge->heap[0].time_us);
}

static bool top_is_paused(const struct merge *merge)
{
	return merge->heap_count && !merge->heap[0].entry->rows;
}

static void open_next_entry(struct merge *merge)
{
	struct merge_entry *entry = &merge->entries[merge->next_entry++];

	if (!entry->dropped)
		entry->rows = chunk_index_open_rows(merge->index, &entry->chunk, entry->indexed,
						    merge->columns);
	if (entry->rows && advance(merge, entry))
		heap_push(merge, head_or_pause(merge, entry, entry->chunk.header.first_us));
}

static bool open_due_entries(struct merge *merge, struct error *err)
{
	if (!merge->started)
		prepare_entries(merge);
	while (merge->open_bytes <= OPEN_MAX_BYTES) {
		if (next_entry_is_due(merge))
			open_next_entry(merge);
		else if (!top_is_paused(merge))
			break;
		else if (!resume(merge, merge->heap[0].entry))
			replace_top(merge, (struct merge_head){ 0 });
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
	if (!open_due_entries(merge, err))
		return false;
	*row = merge->heap_count ? merge->heap[0].entry->row : NULL;
	*chunk = merge->heap_count ? &merge->heap[0].entry->chunk : NULL;
	return true;
}

struct row_chunk *merge_current_rows(const struct merge *merge)
{
	return merge->heap[0].entry->rows;
}

int merge_progress(const struct merge *merge)
{
	return (int)(100 * merge->next_entry / max_u64(merge->entry_count, 1));
}
