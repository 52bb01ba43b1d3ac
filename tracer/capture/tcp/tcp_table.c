#include "tracer/capture/tcp/tcp_table.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>

#include "schema/base/clock.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/cli/log.h"
#include "schema/cli/thread.h"

#define MAX_SOCKETS 250000
/* The kernel sends at most this much at once. */
#define DATAGRAM_BYTES 32768
/* Readings may use 0.05% of a core for each process, and 0.5% if there are fewer than ten. */
#define CREDIT_DIVISOR 2000
#define MIN_CREDITED_USERS 10
#define MAX_CREDIT_NS (100 * (int64_t)NS_PER_MS)
/* One reading can seem very costly, as in a VM whose CPU was stolen. */
#define MAX_SKIPPED_NS (30 * NS_PER_S)
/* The bits of ESTABLISHED, SYN_SENT and CLOSE_WAIT. netinet/tcp.h clashes with linux/tcp.h. */
#define OPEN_STATES (1u << 1 | 1u << 2 | 1u << 8)

struct netlink_opening {
	int namespace; /* a descriptor, or -1 for our own namespace */
	int netlink, code;
};

static void *open_netlink_here(void *context)
{
	struct netlink_opening *opening = context;

	if (opening->namespace < 0 || setns(opening->namespace, CLONE_NEWNET) == 0)
		opening->netlink = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
					  NETLINK_SOCK_DIAG);
	opening->code = errno;
	return NULL;
}

/* A socket stays in the namespace that it was made in, so only a short-lived thread enters it. */
static int open_netlink(int namespace, ino_t inode, uint32_t pid)
{
	struct stat own;
	bool is_own = stat("/proc/self/ns/net", &own) == 0 && own.st_ino == inode;
	struct netlink_opening opening = { is_own ? -1 : namespace, -1, EAGAIN };
	pthread_t thread;

	if (thread_start(&thread, open_netlink_here, &opening))
		pthread_join(thread, NULL);
	if (opening.netlink < 0)
		log_debug("the TCP figures of pid %u are unknown: cannot open sock_diag%s: %s", pid,
			  is_own ? "" : " in its network namespace, which needs CAP_SYS_ADMIN",
			  strerror(opening.code));
	return opening.netlink;
}

struct tcp_table *tcp_table_open(struct tcp_table **tables, uint32_t pid)
{
	SCOPED_FREE char *path = memory_printf("/proc/%u/ns/net", pid);
	SCOPED_FD namespace = open(path, O_RDONLY | O_CLOEXEC);
	struct tcp_table *table = *tables;
	struct stat status;

	if (namespace < 0 || fstat(namespace, &status) != 0)
		return NULL;
	while (table && table->namespace_inode != status.st_ino)
		table = table->next;
	if (!table) {
		int netlink = open_netlink(namespace, status.st_ino, pid);

		if (netlink < 0)
			return NULL;
		table = NEW(struct tcp_table);
		*table = (struct tcp_table){ *tables, status.st_ino, .netlink = netlink,
					     .credit_ns = MAX_CREDIT_NS };
		*tables = table;
	}
	return table;
}

void tcp_table_close(struct tcp_table **tables, struct tcp_table *table)
{
	while (*tables != table)
		tables = &(*tables)->next;
	*tables = table->next;
	close(table->netlink);
	hash_map_release(&table->by_inode);
	free(table->sockets);
	free(table);
}

void tcp_tables_release(struct tcp_table **tables)
{
	while (*tables)
		tcp_table_close(tables, *tables);
}

/* False if the message has no tcp_info with the members that we use. */
static bool find_info(const struct nlmsghdr *header, struct tcp_info *info)
{
	const size_t start = NLMSG_SPACE(sizeof(struct inet_diag_msg));
	const struct rtattr *attribute = (const void *)((const char *)header + start);
	ssize_t left = (ssize_t)header->nlmsg_len - (ssize_t)start;

	for (; RTA_OK(attribute, left); attribute = RTA_NEXT(attribute, left)) {
		if (attribute->rta_type != INET_DIAG_INFO)
			continue;
		memcpy(info, RTA_DATA(attribute), min_u64(RTA_PAYLOAD(attribute), sizeof(*info)));
		return RTA_PAYLOAD(attribute) > offsetof(struct tcp_info, tcpi_dsack_dups);
	}
	return false;
}

static void add_socket(struct tcp_table *table, const struct nlmsghdr *header)
{
	const struct inet_diag_msg *message = NLMSG_DATA(header);
	struct tcp_info info = { 0 };
	struct tcp_socket *socket;

	/* A connection that nobody has accepted has no inode. */
	if (!find_info(header, &info) || !message->idiag_inode)
		return;
	socket = APPEND(table->sockets, table->count);
	*socket = (struct tcp_socket){
		.inode = message->idiag_inode,
		.segments = info.tcpi_data_segs_out,
		.retransmits = info.tcpi_total_retrans - info.tcpi_dsack_dups - info.tcpi_retrans,
		.rtt_us = info.tcpi_rtt,
		.unread_bytes = message->idiag_rqueue,
	};
	if (message->idiag_family == AF_INET6) {
		memcpy(&socket->peer, message->id.idiag_dst, sizeof(socket->peer));
	} else {
		socket->peer.s6_addr16[5] = 0xffff;
		socket->peer.s6_addr32[3] = message->id.idiag_dst[0];
	}
}

/* Each read makes the kernel prepare the next datagram, so none has to be waited for. */
static bool dump_family(struct tcp_table *table, uint8_t family)
{
	const struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = {
		{ .nlmsg_len = sizeof(request),
		  .nlmsg_type = SOCK_DIAG_BY_FAMILY,
		  .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
		{ .sdiag_family = family,
		  .sdiag_protocol = IPPROTO_TCP,
		  .idiag_ext = 1 << (INET_DIAG_INFO - 1),
		  .idiag_states = OPEN_STATES },
	};
	uint32_t datagram[DATAGRAM_BYTES / sizeof(uint32_t)];
	bool is_whole = false;
	ssize_t left;

	if (write(table->netlink, &request, sizeof(request)) < 0)
		return false;
	while ((left = read(table->netlink, datagram, sizeof(datagram))) > 0) {
		for (const struct nlmsghdr *header = (const void *)datagram; NLMSG_OK(header, left);
		     header = NLMSG_NEXT(header, left)) {
			if (header->nlmsg_type == NLMSG_DONE)
				is_whole = !*(const int *)NLMSG_DATA(header);
			if (header->nlmsg_type == SOCK_DIAG_BY_FAMILY && table->count < MAX_SOCKETS)
				add_socket(table, header);
		}
	}
	return is_whole && table->count < MAX_SOCKETS;
}

static bool read_table(struct tcp_table *table)
{
	table->count = 0;
	table->fingerprint = 0;
	hash_map_clear(&table->by_inode);
	if (!dump_family(table, AF_INET) || !dump_family(table, AF_INET6))
		return false;
	for (size_t i = 0; i < table->count; i++) {
		const struct hash_key key = { table->sockets[i].inode, 0, 0 };

		hash_map_put(&table->by_inode, key, &table->sockets[i]);
		table->fingerprint += hash_key_mix(key);
	}
	return true;
}

void tcp_table_charge(struct tcp_table *table, uint64_t cpu_ns)
{
	table->credit_ns -= (int64_t)cpu_ns;
}

bool tcp_table_refresh(struct tcp_table *table, uint64_t now_ns)
{
	uint64_t earned_ns = (now_ns - table->asked_ns) / CREDIT_DIVISOR *
			     max_u64(table->users, MIN_CREDITED_USERS);

	if (now_ns == table->asked_ns)
		return table->is_fresh;
	table->asked_ns = now_ns;
	table->credit_ns +=
		(int64_t)min_u64(earned_ns, (uint64_t)(MAX_CREDIT_NS - table->credit_ns));
	if (now_ns - table->tried_ns >= MAX_SKIPPED_NS && table->credit_ns <= 0)
		table->credit_ns = 1;
	table->is_fresh = false;
	if (table->credit_ns <= 0)
		return false;
	table->tried_ns = now_ns;
	table->is_fresh = read_table(table);
	return table->is_fresh;
}
