/*
 * The tables of `struct osd_latency_stats`. A cell holds the samples of one class of ops, for one
 * OSD or for one set of OSDs. Every table has a cap. A lookup adds a missing entry, and returns
 * NULL if the table is full.
 */
#pragma once

#include "schema/base/bit_set.h"
#include "tracer/report/rates.h"
#include "tracer/request/op_record.h"
#include "tracer/summary/tally.h"

#define STORE_STAGE_COUNT (STAGE_STORE_CALLBACK - MAIN_STAGE_COUNT)
#define MAX_OSDS_IN_SET 32
#define MAX_SET_CELLS 196000

/* The pieces into which a request's latency is split. */
enum component {
	/* Time that one OSD spent */
	COMPONENT_THROTTLE,
	COMPONENT_RECEIVE,
	COMPONENT_DISPATCH,
	COMPONENT_QUEUE,
	COMPONENT_PRIMARY_OSD, /* the stage `osd` in a primary */
	COMPONENT_REPLICA_OSD, /* the same stage in a replica, which has much less to do */
	COMPONENT_STORE,
	COMPONENT_CLIENT_LINK, /* a client's latency, minus the primary's */
	COMPONENT_FIRST_STORE_STAGE,
	OSD_COMPONENT_COUNT = COMPONENT_FIRST_STORE_STAGE + STORE_STAGE_COUNT,
	/* Time that any OSD of a set may have spent */
	COMPONENT_PEER_LINK = OSD_COMPONENT_COUNT,
	COMPONENT_ROUND_TRIP, /* the whole round trip to a peer that has no row */
	COMPONENT_CLIENT,     /* the whole latency of a client's op whose OSD has no row */
	COMPONENT_COUNT,
};

/* Ops are compared only with ops of the same class. */
struct op_class {
	const struct value *cluster;
	bool write;
	uint32_t index; /* in order of appearance */
};

/* The load on an OSD, as seen from one side. */
struct osd_load {
	uint64_t sum_us;
	uint64_t busy_us, busy_until_us;      /* the time with at least one op, and its end */
	double traffic;			      /* in ops; a large op counts as several */
	struct origin_sums traffic_by_origin; /* empty in a snapshot */
	/* Only in a snapshot: the traffic if every host had been recorded for the same time. */
	double scaled_traffic;
};

struct osd_stats {
	const struct value *cluster, *host; /* from its rows */
	int32_t id;
	uint32_t index; /* in order of appearance */
	struct osd_load from_clients, from_primaries, inside;
	bool is_selected; /* it took part in an op that passed the filters */
	bool has_summaries;
	/* For writes whose peers have no rows: this OSD's store time, and the mean round trip */
	struct tally own_store, peer_trips;
	struct osd_stalls *stalls; /* NULL if it has none */
	uint64_t latest_tick;	   /* see paused_primary.h */
	/* Only in a snapshot; see device_classes.h */
	const struct value *device_class; /* NULL if it is unknown */
	uint32_t class_bit;		  /* one for each class; 0 unless there are several */
	/* Only in a snapshot; see uneven_tracing.h */
	bool is_distrusted;
	bool lacks_store_stages; /* its peers have BlueStore's stages, and it does not */
	/* The time in the stages `osd` and `store`, before they were merged for the comparison */
	uint64_t merged_osd_us, merged_store_us;
};

struct osd_cell {
	const struct op_class *class;
	struct osd_stats *osd;
	struct tally tallies[OSD_COMPONENT_COUNT];
	struct tally raw_queue, raw_store; /* of writes, before the callback is moved to `queue` */
};

struct osd_set_cell {
	const struct op_class *class;
	enum component component;
	uint16_t osd_count;
	/* The first `candidate_count` of `osds` may have spent the time. Any other measured it. */
	uint16_t candidate_count;
	struct tally all;	  /* all samples, from which the usual time is taken */
	struct tally unexplained; /* the samples that no finer component accounts for */
	/* Of COMPONENT_ROUND_TRIP; see paused_primary.h */
	uint64_t clock_ahead_us; /* of the replica, over the primary; it wraps around if behind */
	uint64_t undecided_us;
	struct osd_stats *osds[];
};

/* The moments at which each OSD was seen running, in two generations that bound the memory. */
struct running_ticks {
	struct bit_set older, newer;
	uint64_t older_from_us, newer_from_us;
};

/* A zeroed struct is empty. */
struct osd_latency_stats {
	struct hash_map classes, osds, osd_cells, set_cells;
	struct hash_map shared_stalls;			     /* see stalls.h */
	struct hash_map unjoined_links;			     /* see unjoined.h */
	struct hash_map osd_processes, distrusted_processes; /* see uneven_tracing.h */
	struct bit_set active_seconds;			     /* see osd_activity.h */
	struct running_ticks running;			     /* see paused_primary.h */
	struct hash_map sampled_devices;		     /* see device_classes.h */
	struct arena arena;				     /* holds the tables' entries */
	bool is_full;					     /* so some ops were left out */
	/* Once this is set, an op that has no row on one side may be in that side's summary. */
	bool has_summaries;
	bool has_several_classes; /* of device; only in a snapshot */
};

/* Adds a zeroed entry to MAP, which is one of the tables of STATS. */
void *cells_add_entry(struct osd_latency_stats *stats, struct hash_map *map, size_t max_count,
		      struct hash_key key, size_t bytes);

/* Also NULL for NO_OSD. */
struct osd_stats *cells_osd(struct osd_latency_stats *stats, const struct value *cluster,
			    int32_t id);
const struct op_class *cells_class(struct osd_latency_stats *stats, const struct op_record *op);
/* A primary and its peer see different ops and sizes, so a link's class has only OP's pool. */
const struct op_class *cells_peer_link_class(struct osd_latency_stats *stats,
					     const struct op_record *op, bool write);
/* Also NULL if CLASS is NULL. */
struct osd_cell *cells_of_osd(struct osd_latency_stats *stats, const struct op_class *class,
			      int32_t osd);
/* The cell for time that counts against CANDIDATE, and that FAR_END measured. */
struct osd_set_cell *cells_of_link(struct osd_latency_stats *stats, const struct op_class *class,
				   enum component component, int32_t candidate, int32_t far_end);
/* For COMPONENT_CLIENT: a client waited for the COUNT OSDS. */
struct osd_set_cell *cells_of_client(struct osd_latency_stats *stats, const struct op_class *class,
				     const int32_t *osds, size_t count);

/* A map with the same entries as MAP. */
struct hash_map cells_copy_slots(const struct hash_map *map);
/* Replaces the entry that hash_map_next has just returned with a copy, and returns the copy. */
void *cells_copy_entry(struct osd_latency_stats *copy, struct hash_map *map, size_t position,
		       size_t bytes);
/* Copies the OSDs and the cells. The copy points to the classes and the stalls of STATS. */
void cells_copy(struct osd_latency_stats *copy, const struct osd_latency_stats *stats);
/* Frees all that STATS holds, and leaves it empty. */
void osd_latency_stats_reset(struct osd_latency_stats *stats);

/* The key's `b` and `c` become a hash of a set, which does not depend on the members' order. */
static inline void set_key_add(struct hash_key *key, uint64_t member)
{
	uint64_t bits = hash_step(hash_step(1, member << 1), 1);

	key->b += bits;
	key->c ^= bits;
}

/* Each side sees only some of an OSD's ops, so the side that sees most is nearest to the truth. */
static inline const struct osd_load *osd_fullest_load(const struct osd_stats *osd)
{
	const struct osd_load *outside =
		osd->from_clients.scaled_traffic > osd->from_primaries.scaled_traffic
			? &osd->from_clients
			: &osd->from_primaries;

	return osd->inside.scaled_traffic > outside->scaled_traffic ? &osd->inside : outside;
}
