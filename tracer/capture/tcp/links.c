#include "tracer/capture/tcp/links.h"

#include <arpa/inet.h>

#include "schema/base/clock.h"
#include "tracer/capture/host/procfs.h"

#define MAX_LINKS 8
/* A socket that stays without a name is looked up again after 1, 2, 4 ... samples, up to this. */
#define MAX_NAMING_WAIT 256
/* After Ceph's lists were read, they are left alone for this many times the CPU time it took. */
#define NAMING_REST 1000

struct cached_peer {
	uint64_t inode;
	struct peer_name name;
	uint64_t wait, due; /* in samples */
};

struct socket_naming {
	struct peer_cache *cache;
	uint32_t pid;
};

/* The sums of one period for one peer. */
struct link_sums {
	struct peer_name peer;
	struct in6_addr address;
	uint64_t connections, segments, retransmits, unread_bytes;
	uint64_t segments_rtt_us; /* the sum of each connection's round trip times its segments */
};

void peer_cache_release(struct peer_cache *cache)
{
	hash_map_release_with_values(&cache->by_fd);
}

static struct hash_key key_of(int fd)
{
	return (struct hash_key){ (uint64_t)fd, 0, 0 };
}

static struct cached_peer *peer_of(struct peer_cache *cache, const struct sampled_socket *socket)
{
	struct cached_peer *peer = hash_map_get(&cache->by_fd, key_of(socket->fd));

	if (!peer) {
		peer = NEW(struct cached_peer);
		hash_map_put(&cache->by_fd, key_of(socket->fd), peer);
	}
	if (peer->inode != socket->figures.inode)
		*peer = (struct cached_peer){ .inode = socket->figures.inode };
	return peer;
}

/* The descriptor was this socket before Ceph's lists were read, and must still be it after. */
static void name_socket(void *context, int fd, struct peer_name name)
{
	const struct socket_naming *naming = context;
	struct cached_peer *peer = hash_map_get(&naming->cache->by_fd, key_of(fd));

	if (peer && !peer->name.entity && procfs_socket_inode(naming->pid, fd) == peer->inode)
		peer->name = name;
}

static void name_sockets(const struct socket_sample *sample, struct peer_cache *cache,
			 const struct peer_source *source)
{
	struct socket_naming naming = { cache, source->pid };
	bool may_read = monotonic_ns() >= cache->next_reading_ns && peer_source_is_usable(source);
	bool is_due = false;
	uint64_t started_ns;

	cache->samples++;
	for (size_t i = 0; i < sample->count; i++) {
		struct cached_peer *peer = peer_of(cache, &sample->items[i]);

		if (!may_read || peer->name.entity || peer->due > cache->samples)
			continue;
		peer->wait = min_u64(2 * peer->wait ?: 1, MAX_NAMING_WAIT);
		peer->due = cache->samples + peer->wait;
		is_due = true;
	}
	if (!is_due)
		return;
	started_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	peer_names_read(source, (struct peer_sink){ name_socket, &naming });
	cache->next_reading_ns =
		monotonic_ns() + NAMING_REST * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - started_ns);
}

/* Peers without a name are told apart by their address. */
static struct link_sums *sums_of_peer(struct hash_map *by_peer, struct peer_name peer,
				      const struct in6_addr *address, struct arena *arena)
{
	struct hash_key key = { (uintptr_t)peer.entity, (uint64_t)peer.id, 0 };
	struct link_sums *sums;

	if (!peer.entity) {
		memcpy(&key.b, address->s6_addr, sizeof(key.b));
		memcpy(&key.c, address->s6_addr + sizeof(key.b), sizeof(key.c));
	}
	sums = hash_map_get(by_peer, key);
	if (!sums) {
		sums = arena_alloc(arena, 1, sizeof(*sums));
		*sums = (struct link_sums){ .peer = peer, .address = *address };
		hash_map_put(by_peer, key, sums);
	}
	return sums;
}

static uint64_t rtt_us(const struct link_sums *sums)
{
	return sums->segments ? sums->segments_rtt_us / sums->segments : 0;
}

static int compare_worst_first(const void *left, const void *right)
{
	const struct link_sums *a = *(void *const *)left, *b = *(void *const *)right;
	int order = COMPARE(b->retransmits, a->retransmits);

	return order ?: COMPARE(b->unread_bytes, a->unread_bytes) ?: COMPARE(rtt_us(b), rtt_us(a));
}

static struct value address_value(const struct in6_addr *address, struct arena *arena)
{
	char *text = arena_take(arena, INET6_ADDRSTRLEN);

	if (IN6_IS_ADDR_V4MAPPED(address))
		return value_string(
			inet_ntop(AF_INET, &address->s6_addr32[3], text, INET6_ADDRSTRLEN));
	return value_string(inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN));
}

static void fill_record(struct value *record, const struct link_sums *sums, struct arena *arena)
{
	record[LINK_ENTITY] = value_string(sums->peer.entity);
	record[LINK_ID] = sums->peer.entity ? value_int(sums->peer.id) : UNKNOWN_VALUE;
	record[LINK_ADDRESS] = address_value(&sums->address, arena);
	record[LINK_CONNECTIONS] = value_uint(sums->connections);
	record[LINK_SEGMENTS] = value_uint(sums->segments);
	record[LINK_RETRANSMITS] = value_uint(sums->retransmits);
	record[LINK_RTT] = sums->segments ? value_uint(rtt_us(sums)) : UNKNOWN_VALUE;
	record[LINK_UNREAD] = value_uint(sums->unread_bytes);
}

struct value links_sum(const struct socket_sample *sample, struct peer_cache *cache,
		       const struct peer_source *source, struct arena *arena)
{
	RELEASED_BY(hash_map_release) struct hash_map by_peer = { 0 };
	SCOPED_FREE void **sorted = NULL;
	struct value links = { .state = sample->state };
	struct value *records;

	name_sockets(sample, cache, source);
	for (size_t i = 0; i < sample->count; i++) {
		const struct tcp_socket *figures = &sample->items[i].figures;
		struct link_sums *sums;

		if (!figures->segments && !figures->retransmits && !figures->unread_bytes)
			continue;
		sums = sums_of_peer(&by_peer, peer_of(cache, &sample->items[i])->name,
				    &figures->peer, arena);
		sums->connections++;
		sums->segments += figures->segments;
		sums->segments_rtt_us += (uint64_t)figures->segments * figures->rtt_us;
		sums->retransmits += figures->retransmits;
		sums->unread_bytes += figures->unread_bytes;
	}
	if (!by_peer.count)
		return links;
	sorted = hash_map_sorted(&by_peer, compare_worst_first);
	records = arena_alloc(arena, MAX_LINKS, LINK_MEMBER_COUNT * sizeof(*records));
	links.items = records;
	links.length = (uint32_t)min_u64(by_peer.count, MAX_LINKS);
	if (by_peer.count > MAX_LINKS)
		links.state = VALUE_CUT;
	for (size_t i = 0; i < links.length; i++)
		fill_record(&records[i * LINK_MEMBER_COUNT], sorted[i], arena);
	return links;
}
