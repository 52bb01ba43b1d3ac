#include "tracer/report/heat_map.h"

#include <string.h>

#define MIN_WIDTH_BITS 10

size_t heat_row_of(uint64_t latency_us)
{
	unsigned power = 63 - (unsigned)__builtin_clzll(latency_us | 2);

	return latency_us < 2 ? latency_us : 2 * power + (latency_us >> (power - 1) & 1);
}

uint64_t heat_row_start_us(size_t row)
{
	return row < 2 ? row : (2 + row % 2) << (row / 2 - 1);
}

/* Doubles the width of the columns, by merging them in pairs. */
static void widen_columns(struct heat_map *map)
{
	size_t odd = map->first % 2;

	for (size_t from = 1; from < map->column_count; from++) {
		for (size_t row = 0; (from + odd) / 2 != from && row < HEAT_ROWS; row++) {
			map->ops[(from + odd) / 2][row] += map->ops[from][row];
			map->ops[from][row] = 0;
		}
	}
	map->column_count = (map->column_count - 1 + odd) / 2 + 1;
	map->first /= 2;
	map->width_bits++;
}

/* Adds columns, and widens them if need be, until one column holds TIME_US. */
static void extend_to(struct heat_map *map, uint64_t time_us)
{
	uint64_t column, added;

	if (!map->column_count) {
		map->width_bits = MIN_WIDTH_BITS;
		map->first = time_us >> MIN_WIDTH_BITS;
		map->column_count = 1;
	}
	for (;; widen_columns(map)) {
		column = time_us >> map->width_bits;
		if (max_u64(column, map->first + map->column_count - 1) -
			    min_u64(column, map->first) <
		    HEAT_COLUMNS)
			break;
	}
	added = map->first - min_u64(column, map->first);
	memmove(map->ops[added], map->ops[0], map->column_count * sizeof(map->ops[0]));
	memset(map->ops[0], 0, added * sizeof(map->ops[0]));
	map->first -= added;
	map->column_count = max_u64(map->column_count + added, column - map->first + 1);
}

void heat_map_add(struct heat_map *map, uint64_t time_us, uint64_t latency_us)
{
	if ((time_us >> map->width_bits) - map->first >= map->column_count)
		extend_to(map, time_us);
	map->ops[(time_us >> map->width_bits) - map->first][heat_row_of(latency_us)]++;
}

void heat_map_spread(struct heat_map *map, uint64_t first_us, uint64_t last_us, uint64_t latency_us,
		     uint64_t ops)
{
	size_t first, count;

	extend_to(map, first_us);
	extend_to(map, last_us);
	first = (first_us >> map->width_bits) - map->first;
	count = (last_us >> map->width_bits) - map->first - first + 1;
	/* The remainder starts at a different column for each latency, to avoid stripes. */
	for (size_t i = 0; i < count; i++)
		map->ops[first + (i + latency_us) % count][heat_row_of(latency_us)] +=
			ops * (i + 1) / count - ops * i / count;
}
