#include "tracer/store/write/disk_budget.h"

#include "schema/cli/output_file.h"
#include "tracer/store/write/series.h"

/* The margin is for the rows that wait in the writer and in the ring, and for the open ops. */
#define WRITES_IN_MARGIN 3
#define MARGINS_IN_RESERVE 16
/* Room for the trace's metadata, a few rows and the closing chunk. */
#define SMALLEST_TRACE_BYTES (8 << 10)

bool disk_budget_begin_file(struct disk_budget *budget, uint64_t file_bytes, struct error *err)
{
	return !budget->total_bytes ||
	       series_prune(budget->path,
			    budget->total_bytes - min_u64(budget->total_bytes, file_bytes),
			    &budget->earlier_bytes, err);
}

bool disk_budget_grow_file(struct disk_budget *budget, uint64_t file_bytes, struct error *err)
{
	return !budget->earlier_bytes ||
	       budget->earlier_bytes + file_bytes <= budget->total_bytes ||
	       disk_budget_begin_file(budget, file_bytes, err);
}

static int64_t margin_in(const struct disk_budget *budget, struct disk_space space)
{
	return (int64_t)(WRITES_IN_MARGIN * budget->largest_write_bytes +
			 space.reserve_bytes / MARGINS_IN_RESERVE);
}

static int64_t signed_room(const struct disk_budget *budget)
{
	struct disk_space space = disk_space_of(budget->fd);

	return disk_spare_bytes(space) + (int64_t)budget->earlier_bytes - margin_in(budget, space);
}

uint64_t disk_budget_room(const struct disk_budget *budget)
{
	int64_t bytes = signed_room(budget);

	return bytes > 0 ? (uint64_t)bytes : 0;
}

uint64_t disk_budget_room_for_held(const struct disk_budget *budget, uint64_t write_bytes)
{
	uint64_t room = disk_budget_room(budget);

	/* Saving raises the margin by WRITES_IN_MARGIN writes, none larger than the total saved. */
	return (room - WRITES_IN_MARGIN * min_u64(write_bytes, room / (WRITES_IN_MARGIN + 2))) / 2;
}

bool disk_budget_error(const struct disk_budget *budget, struct error *err)
{
	return disk_reserve_error(disk_space_of(budget->fd), output_name(budget->path), err);
}

bool disk_budget_check(const struct disk_budget *budget, uint64_t freed_bytes, struct error *err)
{
	if (signed_room(budget) + (int64_t)freed_bytes >= SMALLEST_TRACE_BYTES)
		return true;
	disk_budget_error(budget, err);
	err->remedy[0] = '\0';
	return error_remedy(err, "Make room, or record to another file system.");
}

bool disk_budget_spend(struct disk_budget *budget, size_t bytes, struct error *err)
{
	struct disk_space space = disk_space_of(budget->fd);
	int64_t spare_bytes = disk_spare_bytes(space) - (int64_t)bytes, lacking_bytes;

	budget->largest_write_bytes = max_u64(budget->largest_write_bytes, bytes);
	lacking_bytes = margin_in(budget, space) - spare_bytes;
	/* Old files are deleted only if that frees enough for the recording to go on. */
	if (lacking_bytes <= (int64_t)budget->earlier_bytes) {
		budget->margin_bytes = (uint64_t)margin_in(budget, space);
		return lacking_bytes <= 0 ||
		       series_prune(budget->path, budget->earlier_bytes - (uint64_t)lacking_bytes,
				    &budget->earlier_bytes, err);
	}
	budget->is_spent = true;
	/* The margin may be used to close the file, even if another program has filled the disk. */
	if (spare_bytes < 0 && bytes > budget->margin_bytes)
		return disk_budget_error(budget, err);
	budget->margin_bytes -= min_u64(budget->margin_bytes, bytes);
	return true;
}
