/*
 * The evidence for and against each OSD: every request's time, shared out among its causes.
 *
 * Time goes to the OSD in which it was spent, and never to one that waited for another. Where the
 * traces cannot tell which OSD that was, it goes to the set of those that it may have been.
 */
#pragma once

#include "schema/base/bit_set.h"
#include "tracer/report/rates.h"
#include "tracer/summary/op_summary.h"

#define STORE_PART_COUNT (STAGE_STORE_CALLBACK - MAIN_STAGE_COUNT)

enum cause {
	/* Of one OSD */
	CAUSE_THROTTLE,
	CAUSE_RECEIVE,
	CAUSE_DISPATCH,
	CAUSE_QUEUE,
	CAUSE_PRIMARY_OSD,
	CAUSE_REPLICA_OSD, /* the same stage, with much less to do */
	CAUSE_STORE,
	CAUSE_CLIENT_LINK, /* the remainder */
	CAUSE_FIRST_STORE_PART,
	OWN_CAUSE_COUNT = CAUSE_FIRST_STORE_PART + STORE_PART_COUNT,
	/* Of a set */
	CAUSE_PEER_LINK = OWN_CAUSE_COUNT,
	CAUSE_ROUND_TRIP, /* all of it, to a peer that has no row */
	CAUSE_CLIENT,	  /* all the latency of a client's op whose OSD has no row */
	CAUSE_COUNT,
};

/* Only like is compared with like. */
struct op_class {
	const struct value *cluster;
	const struct value *op; /* NULL for one that moves data */
	uint32_t pool;
	uint8_t size;
	bool write;
	uint32_t index; /* in order of appearance */
};

/* Ops in an OSD, as one side sees them. */
struct occupancy {
	uint64_t sum_us;
	uint64_t busy_us, busy_until_us; /* with at least one op */
	double traffic;			 /* ops, with a large one counting for several */
	struct origin_sums traffic_by_origin;
	double even_traffic; /* had every host been recorded for as long; from evidence_finish on */
};

struct osd_record {
	const struct value *cluster, *host; /* as its rows say */
	int32_t id;
	uint32_t index;			  /* in order of appearance */
	struct own_cell *recent_cells[4]; /* by the index of the class */
	struct occupancy for_clients, for_primaries, inside;
	bool is_selected; /* it has a part in a row that passed the filters */
	bool has_summaries;
	bool has_process;
	uint32_t pid;		/* of its latest row, with `has_process` */
	uint64_t traced_second; /* the latest that is in `traced_seconds`, plus one */
	/* Of its writes to peers that have no rows: its own store, and their mean round trip */
	struct tally own_store, peer_trips;
	struct osd_stalls *stalls; /* NULL if it has none */
	/* From evidence_finish on; see uneven_tracing.h */
	bool is_distrusted;
	bool lacks_store_stages;		     /* which its peers have */
	uint64_t levelled_osd_us, levelled_store_us; /* its two stages, where they count as one */
};

/* Each side sees only some of an OSD's ops, so the one that sees most is nearest. */
static inline const struct occupancy *osd_fullest_view(const struct osd_record *osd)
{
	const struct occupancy *outside =
		osd->for_clients.even_traffic > osd->for_primaries.even_traffic
			? &osd->for_clients
			: &osd->for_primaries;

	return osd->inside.even_traffic > outside->even_traffic ? &osd->inside : outside;
}

struct own_cell {
	const struct op_class *class;
	struct osd_record *osd;
	struct tally tallies[OWN_CAUSE_COUNT];
	struct tally bare_queue, whole_store; /* of writes: the stages as their rows have them */
};

struct set_cell {
	const struct op_class *class;
	enum cause cause;
	uint16_t osd_count;
	uint16_t accused_count; /* the others are only the far end of a link */
	struct tally all;	/* what is usual */
	struct tally open;	/* those of them that no finer cause accounts for */
	struct osd_record *osds[];
};

/* A time for a set. Its cell is seldom in the CPU's cache, so several are looked up together. */
struct set_charge {
	struct hash_key key;
	const struct op_class *class;
	enum cause cause;
	const int32_t *ids; /* NULL for those of `ends` */
	int32_t ends[2];
	uint16_t count, accused_count;
	bool is_open;
	uint64_t time_us;
};

#define MAX_PENDING_CHARGES 64

/* A zeroed struct is empty. */
struct evidence {
	struct hash_map classes, osds, own_cells, set_cells;
	struct hash_map shared_stalls; /* by an OSD and its set of sharers */
	struct hash_map osd_processes, distrusted_processes;
	struct osd_record *recent_osds[1024]; /* by id */
	struct set_charge pending[MAX_PENDING_CHARGES];
	size_t pending_count;
	struct arena arena;
	bool is_full; /* so some ops were left out */
	/* From the first summary on, a row that finds no partner may have it in one. */
	bool has_summaries;
	struct hash_map unjoined_links;
	/* At level 0, those in which an OSD has rows or summaries; above, writes of that stall
	 * level */
	struct bit_set traced_seconds;
};

/*
 * Each part must come here in order of time, before its request does. One that a filter has left
 * out is not SELECTED, but is still a load on its OSDs.
 */
void evidence_add_part(struct evidence *evidence, const struct op_record *part, bool selected);
void evidence_add_request(struct evidence *evidence, const struct request *request,
			  const struct op_record *head);
/* Completes what was added. The requests must live until this has been called. */
void evidence_settle(struct evidence *evidence);
/*
 * The same for the ops of a SUMMARY, of which PART is an example. Their times should wait until all
 * that began in their second has been added as a load.
 */
void evidence_add_summary_load(struct evidence *evidence, const struct op_record *part,
			       const struct op_summary *summary, bool selected);
void evidence_add_summary_times(struct evidence *evidence, const struct op_record *part,
				const struct op_summary *summary);
/* After all has been added and settled. */
void evidence_finish(struct evidence *evidence, const struct origin_times *times);
void evidence_release(struct evidence *evidence);
