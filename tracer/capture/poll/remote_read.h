/*
 * Reads a traced process's memory from user space, at no cost to that process. This needs
 * CAP_SYS_PTRACE; without it, every read fails.
 */
#pragma once

#include "tracer/capture/plan/hit_decoder.h"

/* A zeroed struct is ready for use. */
struct remote_reader {
	struct plan **plans;
	size_t plan_count;
	struct scratch *scratches[2];
	struct hit_decoder decoder;
	bool was_refused;
};

void remote_reader_release(struct remote_reader *remote_reader);

/*
 * Returns the fields that PROBE would read now if its only argument were ADDRESS. They are valid
 * until the next call. Returns NULL if the memory cannot be read, or keeps changing.
 */
const struct value *remote_read_fields(struct remote_reader *remote_reader, uint32_t pid,
				       const struct profile *profile, const struct probe *probe,
				       uint64_t address);

/*
 * The same for an element of LIST. ADDRESSES has those of the root and of each step. IS_LINKED is
 * called between the readings that must agree, and if it fails the result is NULL.
 */
const struct value *remote_read_element(struct remote_reader *remote_reader, uint32_t pid,
					const struct profile *profile,
					const struct polled_list *list, const uint64_t *addresses,
					bool (*is_linked)(void *context), void *context);
