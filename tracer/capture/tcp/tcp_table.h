/*
 * The TCP connections of a network namespace, from the kernel's sock_diag. One reading serves all
 * the processes in the namespace. It touches neither them nor the network.
 */
#pragma once

#include <netinet/in.h>

#include "schema/base/hash_map.h"

struct tcp_socket {
	struct in6_addr peer; /* an IPv4 address is mapped */
	uint32_t inode;
	uint32_t segments; /* those with data, since the connection began; it wraps */
	/* Likewise. It omits those that the peer reported as duplicates, or may yet report. */
	uint32_t retransmits;
	uint32_t rtt_us;
	uint32_t unread_bytes;
};

struct tcp_table {
	struct tcp_table *next;
	uint64_t namespace_inode;
	size_t users; /* processes; the caller counts them */
	int netlink;
	uint64_t asked_ns, tried_ns; /* the last refresh, and the last that was not skipped */
	bool is_fresh;		     /* it was read at `asked_ns` */
	int64_t credit_ns;	     /* the CPU time that readings may still use */
	struct tcp_socket *sockets;
	size_t count;
	struct hash_map by_inode;
	uint64_t fingerprint; /* changes when a connection is added or removed */
};

/*
 * Finds or adds the table of PID's namespace in the list at *TABLES. NULL if it cannot be read.
 * Adding one for another namespace than ours needs CAP_SYS_ADMIN, and reading it needs nothing.
 */
struct tcp_table *tcp_table_open(struct tcp_table **tables, uint32_t pid);
/* Call it when the last user ends, since a table keeps its namespace from being destroyed. */
void tcp_table_close(struct tcp_table **tables, struct tcp_table *table);
void tcp_tables_release(struct tcp_table **tables);

/*
 * Reads the table, once for each NOW_NS. False if that fails, or if it is skipped because earlier
 * readings have used too much CPU time.
 */
bool tcp_table_refresh(struct tcp_table *table, uint64_t now_ns);
/* The caller reports the CPU time of each reading, together with its own work on the result. */
void tcp_table_charge(struct tcp_table *table, uint64_t cpu_ns);

static inline const struct tcp_socket *tcp_table_find(const struct tcp_table *table, uint64_t inode)
{
	return hash_map_get(&table->by_inode, (struct hash_key){ inode, 0, 0 });
}
