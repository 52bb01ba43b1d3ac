/*
 * Sums a sample's sockets by their peers, into the column `links`. This is not for the sampler's
 * thread, since the peers' names are read with the profiles.
 */
#pragma once

#include "tracer/capture/tcp/peer_names.h"
#include "tracer/capture/tcp/sockets.h"

/* The peers of one process's sockets. A zeroed struct knows none. */
struct peer_cache {
	struct hash_map by_fd;
	uint64_t next_reading_ns;
	uint64_t samples;
};

void peer_cache_release(struct peer_cache *cache);

/* The column is in ARENA. SOURCE is read only for sockets whose peers CACHE lacks. */
struct value links_sum(const struct socket_sample *sample, struct peer_cache *cache,
		       const struct peer_source *source, struct arena *arena);
