/* The TCP connections of one process, and what each did since the last sample. */
#pragma once

#include "schema/row/host_sample.h"
#include "tracer/capture/tcp/tcp_table.h"

struct sampled_socket {
	int fd;
	struct tcp_socket figures; /* its counts are the increases in the period */
};

/* The connections that were active in one period, or are new. Release it with free(items). */
struct socket_sample {
	struct sampled_socket *items;
	size_t count;
	enum value_state state; /* known, cut or unknown */
};

/* Set the first two members, and zero the rest. */
struct socket_set {
	uint32_t pid;
	size_t max_descriptors; /* a process with more has no figures */
	struct tcp_table *table;
	struct hash_map by_fd;
	uint64_t fingerprint; /* the table's, when the descriptors were listed */
	uint64_t read_ns;     /* the last reading, or 0 */
	bool has_asked, has_skipped;
};

void socket_set_release(struct socket_set *set, struct tcp_table **tables);

/*
 * Sets the TCP MEASURES and a zeroed SAMPLE. The first reading only notes the counters. Processes
 * that are sampled together pass the same ROUND_NS, and share one reading of their table.
 */
void socket_set_sample(struct socket_set *set, struct tcp_table **tables, uint64_t round_ns,
		       struct value measures[HOST_MEASURE_COUNT], struct socket_sample *sample);
