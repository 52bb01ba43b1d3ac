/*
 * The reading end of a BPF ring buffer.
 *
 * libbpf's reader continues for as long as records keep coming, and stops early at one that is
 * still being written. This reader takes exactly the records that were there at a given moment, so
 * the caller knows that it has seen every hit up to then.
 */
#pragma once

#include "schema/base/error.h"

struct ring {
	uint64_t *consumer;
	const uint64_t *producer;
	const uint8_t *data; /* its start is mapped again after its end, so that no record wraps */
	size_t size_bytes;
	int epoll_fd;
};

typedef bool (*ring_handler)(void *context, const void *record, size_t length, struct error *err);

/* A zeroed struct may be released too. */
bool ring_init(struct ring *ring, int map_fd, size_t size_bytes, struct error *err);
void ring_release(struct ring *ring);

/* Returns sooner if a signal comes, or if the ring is filling. */
void ring_wait(const struct ring *ring, int max_ms);
size_t ring_used_bytes(const struct ring *ring);
/* Takes USED_BYTES, an earlier result of ring_used_bytes. Stops at the handler's first failure. */
bool ring_drain(struct ring *ring, size_t used_bytes, ring_handler handle, void *context,
		struct error *err);
