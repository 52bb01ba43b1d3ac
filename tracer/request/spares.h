/*
 * Blocks of memory that are kept for their next use. Parts and requests come and go by the million,
 * and in bursts that malloc's own cache is too small for. A zeroed struct is empty.
 */
#pragma once

#include <stdlib.h>

#include "schema/base/fetch.h"
#include "schema/base/memory.h"

#define SPARE_STEP_BYTES 32
#define SPARE_SIZES 32
#define SPARES_OF_A_SIZE 512
#define USUAL_SPARE_LINES 6

struct spares {
	struct spare_list {
		void *first; /* each starts with the address of the next */
		size_t count;
	} by_steps[SPARE_SIZES];
};

static inline size_t spare_steps(size_t bytes)
{
	return (bytes + SPARE_STEP_BYTES - 1) / SPARE_STEP_BYTES;
}

/* Not zeroed. BYTES is not 0. */
static inline void *spares_take(struct spares *spares, size_t bytes)
{
	size_t steps = spare_steps(bytes);
	void *block = steps < SPARE_SIZES ? spares->by_steps[steps].first : NULL;

	if (!block)
		return memory_resize(NULL, steps, SPARE_STEP_BYTES);
	spares->by_steps[steps].first = *(void **)block;
	spares->by_steps[steps].count--;
	fetch_lines(*(void **)block, 0, USUAL_SPARE_LINES);
	return block;
}

/* BYTES is what BLOCK was taken for. */
static inline void spares_give(struct spares *spares, void *block, size_t bytes)
{
	size_t steps = spare_steps(bytes);

	if (steps >= SPARE_SIZES || spares->by_steps[steps].count == SPARES_OF_A_SIZE) {
		free(block);
		return;
	}
	*(void **)block = spares->by_steps[steps].first;
	spares->by_steps[steps].first = block;
	spares->by_steps[steps].count++;
}

static inline void spares_release(struct spares *spares)
{
	for (size_t steps = 0; steps < SPARE_SIZES; steps++) {
		while (spares->by_steps[steps].first)
			free(spares_take(spares, steps * SPARE_STEP_BYTES));
	}
}
