/*
 * Keeps a recording within --max-total, and leaves the disk's reserve (disk_reserve.h) free.
 *
 * A trace needs room for its last rows and its closing chunk, so `is_spent` is set early, while a
 * margin above the reserve is still free. The recording must then end, and may use that margin.
 */
#pragma once

#include "schema/base/disk_reserve.h"

/* Fill in the first three, and zero the others. */
struct disk_budget {
	const char *path;     /* of the trace or the series */
	int fd;		      /* of the trace, or of the series' folder; not owned */
	uint64_t total_bytes; /* for a series that may delete its old files, or else 0 */

	/* The size of the series' files, without the one being written. */
	uint64_t earlier_bytes;
	uint64_t largest_write_bytes;
	uint64_t margin_bytes; /* the margin that was last seen free, less later writes */
	bool is_spent;
};

/* Deletes old files until a new one of FILE_BYTES fits in the total. Sets `earlier_bytes`. */
bool disk_budget_begin_file(struct disk_budget *budget, uint64_t file_bytes, struct error *err);
/* The same for a file that has grown. It reads the folder only if there is something to delete. */
bool disk_budget_grow_file(struct disk_budget *budget, uint64_t file_bytes, struct error *err);

/* What could still be written if all old files were deleted. */
uint64_t disk_budget_room(const struct disk_budget *budget);
/*
 * How many bytes a flight recorder may save, in writes of up to WRITE_BYTES. It is about half of
 * the room, and the other half is for the rows that follow.
 */
uint64_t disk_budget_room_for_held(const struct disk_budget *budget, uint64_t write_bytes);
/* Fails unless there is room to begin a trace. FREED_BYTES are those of a file it replaces. */
bool disk_budget_check(const struct disk_budget *budget, uint64_t freed_bytes, struct error *err);
/*
 * Call it before each write. It deletes old files or sets `is_spent` if the reserve is near, and
 * fails only if the write would reach into it.
 */
bool disk_budget_spend(struct disk_budget *budget, size_t bytes, struct error *err);
/* Sets ERR to say why the budget is spent. Returns false. */
bool disk_budget_error(const struct disk_budget *budget, struct error *err);
