#include "tracer/summary/size_summary.h"

#include <stdlib.h>

#include "schema/base/memory.h"

#define SMALLEST_BLOCK_BYTES 4096
#define UNKNOWN_BAND (SIZE_BAND_COUNT - 1)

const char *const size_band_names[SIZE_BAND_COUNT] = {
	"0",	     "(0,4K)",	   "[4K,8K)",	  "[8K,16K)",	 "[16K,32K)",
	"[32K,64K)", "[64K,128K)", "[128K,256K)", "[256K,512K)", "[512K,1M)",
	"[1M,2M)",   "[2M,4M)",	   ">=4M",	  "-",
};

size_t size_band_of(const struct value *size)
{
	uint64_t blocks = size->u / SMALLEST_BLOCK_BYTES;

	if (!value_present(size))
		return UNKNOWN_BAND;
	return size->u ? min_u64(64 - __builtin_clzll(2 * blocks + 1), UNKNOWN_BAND - 1) : 0;
}

static size_t cluster_of(struct size_summary *summary, const struct value *fsid)
{
	size_t length = value_present(fsid) ? fsid->length : 0;
	struct value copy = UNKNOWN_VALUE;

	for (size_t i = 0; i < summary->fsid_count; i++) {
		if (summary->fsids[i].length == length &&
		    (!length || !memcmp(summary->fsids[i].text, fsid->text, length)))
			return i;
	}
	if (length)
		copy = value_text(memcpy(memory_alloc(length, 1), fsid->text, length), length);
	*APPEND(summary->fsids, summary->fsid_count) = copy;
	return summary->fsid_count - 1;
}

/* The key's members also give the order of the cells. */
static struct hash_key key_of(const struct size_cell *cell)
{
	return (struct hash_key){ cell->cluster,
				  value_present(&cell->osd) ? cell->osd.u : UINT64_MAX,
				  (cell->write ? SIZE_BAND_COUNT : 0) + cell->band };
}

static struct size_cell *cell_of(struct size_summary *summary, const struct row *row)
{
	const struct size_cell wanted = {
		.cluster = cluster_of(summary, &row->values[COLUMN_FSID]),
		.osd = row->values[COLUMN_OSD],
		.write = value_is_text(&row->values[COLUMN_KIND], KIND_WRITE),
		.band = size_band_of(&row->values[COLUMN_SIZE]),
	};
	struct size_cell *cell = hash_map_get(&summary->cells, key_of(&wanted));

	if (!cell) {
		cell = NEW(struct size_cell);
		*cell = wanted;
		hash_map_put(&summary->cells, key_of(cell), cell);
	}
	return cell;
}

void size_summary_add(struct size_summary *summary, const struct row *row)
{
	const struct value *kind = &row->values[COLUMN_KIND];
	const struct value *latency = &row->values[COLUMN_LATENCY];

	if (value_is_text(kind, KIND_SUB_READ) || value_is_text(kind, KIND_SUB_WRITE))
		summary->subops++;
	else if (value_is_text(&row->values[COLUMN_STATE], STATE_DROPPED))
		summary->dropped++;
	else if (value_present(latency) &&
		 (value_is_text(kind, KIND_READ) || value_is_text(kind, KIND_WRITE)))
		histogram_add(&cell_of(summary, row)->latency_us, latency->u);
	else
		summary->unmeasured++;
}

static int compare_cells(const void *left, const void *right)
{
	struct hash_key a = key_of(*(const struct size_cell *const *)left);
	struct hash_key b = key_of(*(const struct size_cell *const *)right);
	int order = COMPARE(a.a, b.a) ?: COMPARE(a.b, b.b);

	return order ?: COMPARE(a.c, b.c);
}

const struct size_cell **size_summary_sorted(const struct size_summary *summary)
{
	return (const struct size_cell **)hash_map_sorted(&summary->cells, compare_cells);
}

void size_summary_release(struct size_summary *summary)
{
	size_t position = 0;
	struct size_cell *cell;

	while ((cell = hash_map_next(&summary->cells, &position))) {
		histogram_release(&cell->latency_us);
		free(cell);
	}
	hash_map_release(&summary->cells);
	for (size_t i = 0; i < summary->fsid_count; i++)
		free((char *)summary->fsids[i].text);
	free(summary->fsids);
	*summary = (struct size_summary){ 0 };
}
