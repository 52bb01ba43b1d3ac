#include "tracer/capture/tcp/sockets.h"

#include <dirent.h>

#include "schema/base/bit_set.h"
#include "schema/base/clock.h"
#include "schema/base/scoped.h"
#include "tracer/capture/host/procfs.h"

/* Beyond this many, a sample takes only sockets that have retransmits or unread bytes. */
#define MAX_SAMPLED_SOCKETS 2048

/* Any socket among the process's descriptors. Only TCP connections are in the table. */
struct owned_socket {
	uint64_t inode;
	int fd;
	bool has_baseline, was_in_sample;
	uint32_t segments, retransmits; /* as far as they have been reported */
};

void socket_set_release(struct socket_set *set, struct tcp_table **tables)
{
	if (set->table && !--set->table->users)
		tcp_table_close(tables, set->table);
	hash_map_release_with_values(&set->by_fd);
}

static struct hash_key key_of(int fd)
{
	return (struct hash_key){ (uint64_t)fd, 0, 0 };
}

/* The socket that FD is now, or NULL. Takes it out of the set if it is there. */
static struct owned_socket *take_socket(struct socket_set *set, int fd)
{
	SCOPED_FREE struct owned_socket *known = hash_map_remove(&set->by_fd, key_of(fd));
	struct owned_socket *added;
	uint64_t inode;

	if (known && tcp_table_find(set->table, known->inode))
		return TAKE(known);
	inode = procfs_socket_inode(set->pid, fd);
	if (known && known->inode == inode)
		return TAKE(known);
	if (!inode)
		return NULL;
	added = NEW(struct owned_socket);
	/* All that a socket has counted is new, unless it is older than the first reading. */
	*added = (struct owned_socket){ inode, fd, .has_baseline = set->read_ns != 0 };
	return added;
}

static bool list_sockets(struct socket_set *set)
{
	SCOPED_FREE char *path = memory_printf("/proc/%u/fd", set->pid);
	DIR *descriptors = opendir(path);
	RELEASED_BY(bit_set_release) struct bit_set known_inodes = { 0 };
	struct hash_map found = { 0 };
	struct owned_socket *socket;
	const struct dirent *entry;
	size_t listed = 0;

	if (!descriptors)
		return false;
	for (size_t at = 0; (socket = hash_map_next(&set->by_fd, &at));)
		bit_set_add(&known_inodes, (struct hash_key){ .c = socket->inode });
	while ((entry = readdir(descriptors)) && listed++ < set->max_descriptors) {
		int fd = (int)strtol(entry->d_name, NULL, 10);
		const struct owned_socket *known = hash_map_get(&set->by_fd, key_of(fd));
		uint64_t old_inode = known ? known->inode : 0;

		socket = entry->d_name[0] == '.' ? NULL : take_socket(set, fd);
		/* A second descriptor of one socket must not count it again. */
		if (socket && socket->inode != old_inode &&
		    !bit_set_add(&known_inodes, (struct hash_key){ .c = socket->inode }))
			free(TAKE(socket));
		if (socket)
			hash_map_put(&found, key_of(fd), socket);
	}
	closedir(descriptors);
	hash_map_release_with_values(&set->by_fd);
	set->by_fd = found;
	set->fingerprint = set->table->fingerprint;
	if (!entry)
		return true;
	/* The next reading is a first one again, so that no socket's past counts as new. */
	hash_map_release_with_values(&set->by_fd);
	set->read_ns = 0;
	return false;
}

/* A count can fall, when a retransmit turns out to be spurious. It then has to catch up. */
static uint32_t take_increase(uint32_t *reported, uint32_t count)
{
	uint32_t increase = count - *reported;

	if (increase > INT32_MAX)
		return 0;
	*reported = count;
	return increase;
}

static struct tcp_socket take_increases(struct owned_socket *socket, struct tcp_socket now)
{
	if (!socket->has_baseline) {
		socket->has_baseline = true;
		socket->segments = now.segments;
		socket->retransmits = now.retransmits;
	}
	now.segments = take_increase(&socket->segments, now.segments);
	now.retransmits = take_increase(&socket->retransmits, now.retransmits);
	return now;
}

/* An idle socket is listed once, so that its peer is named together with the others. */
static void add_to_sample(struct value *measures, struct socket_sample *sample,
			  struct owned_socket *socket, const struct tcp_socket *figures)
{
	bool is_troubled = figures->retransmits || figures->unread_bytes;

	measures[HOST_SEGMENTS].u += figures->segments;
	measures[HOST_RETRANSMITS].u += figures->retransmits;
	measures[HOST_UNREAD].u += figures->unread_bytes;
	if (!is_troubled && !figures->segments && socket->was_in_sample)
		return;
	if (!is_troubled && sample->count >= MAX_SAMPLED_SOCKETS) {
		sample->state = VALUE_CUT;
		return;
	}
	socket->was_in_sample = true;
	*APPEND(sample->items, sample->count) = (struct sampled_socket){ socket->fd, *figures };
}

static bool refresh(struct socket_set *set, uint64_t round_ns)
{
	uint64_t started_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	bool ok = tcp_table_refresh(set->table, round_ns);

	if (ok && (!set->read_ns || set->fingerprint != set->table->fingerprint))
		ok = list_sockets(set);
	/* The first reading looks at every descriptor, and may load a kernel module. */
	if (set->read_ns || !ok)
		tcp_table_charge(set->table, clock_ns(CLOCK_THREAD_CPUTIME_ID) - started_ns);
	return ok;
}

void socket_set_sample(struct socket_set *set, struct tcp_table **tables, uint64_t round_ns,
		       struct value measures[HOST_MEASURE_COUNT], struct socket_sample *sample)
{
	bool had_skipped = set->has_skipped;
	struct owned_socket *socket;

	if (!set->has_asked) {
		set->has_asked = true;
		set->table = tcp_table_open(tables, set->pid);
		if (set->table)
			set->table->users++;
	}
	set->has_skipped = !set->table || !refresh(set, round_ns);
	if (set->has_skipped)
		return;
	if (set->read_ns) {
		sample->state = VALUE_KNOWN;
		measures[HOST_SEGMENTS] = value_uint(0);
		measures[HOST_RETRANSMITS] = value_uint(0);
		measures[HOST_UNREAD] = value_uint(0);
	}
	if (set->read_ns && had_skipped)
		measures[HOST_TCP_PERIOD] = value_uint((round_ns - set->read_ns) / 1000);
	for (size_t at = 0; (socket = hash_map_next(&set->by_fd, &at));) {
		const struct tcp_socket *now = tcp_table_find(set->table, socket->inode);
		struct tcp_socket figures;

		if (!now)
			continue;
		figures = take_increases(socket, *now);
		if (set->read_ns)
			add_to_sample(measures, sample, socket, &figures);
	}
	set->read_ns = round_ns;
}
