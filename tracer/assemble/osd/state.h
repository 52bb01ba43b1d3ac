/* The state of the OSD source, which the modules of this folder share. */
#pragma once

#include "schema/ceph/ceph_values.h"
#include "tracer/assemble/osd/held_rows.h"
#include "tracer/assemble/osd/layout.h"
#include "tracer/assemble/source.h"

/* One bit for each probe from whose lack of hits conclusions are drawn, if it is attached. */
enum probe_bit {
	PROBED_STARTS = 1 << 0,
	PROBED_STORE = 1 << 1,
	PROBED_REPLIES = 1 << 2,
	PROBED_ANSWERED = 1 << 3,
	PROBED_LOGGED = 1 << 4,
	PROBED_PROXIED = 1 << 5,
	PROBED_PROXIED_CHUNKS = 1 << 6,
	PROBED_REDIRECTED = 1 << 7,
	PROBED_ANSWERS = PROBED_ANSWERED | PROBED_LOGGED | PROBED_PROXIED | PROBED_PROXIED_CHUNKS |
			 PROBED_REDIRECTED,
	PROBED_SHARDS = 1 << 8,
};

/* Which probes of one profile are attached. OSDs of different builds can differ. */
struct osd_build {
	const struct profile *profile;
	unsigned probes;	     /* PROBED_ bits */
	unsigned unavailable_probes; /* wanted, but could not be attached */
	struct osd_build *next;
};

/* One OSD process. Each value is unknown until a hit provides it. */
struct osd_daemon {
	uint64_t missed_until_ns; /* the end of the last loss or gap of this OSD alone */
	struct value pid, osd, fsid;
	char fsid_text[FSID_TEXT_BYTES];
	const struct osd_layout *layout; /* any of its layouts whose `done` is set, or NULL */
	const struct osd_build *build;	 /* or NULL */
	/* The first tick with all of osd.event attached, or 0; the tick before its first hit. */
	uint64_t events_live_ns, first_event_tick_ns;
	bool has_had_event;
	bool has_misread_stamps; /* the last request that ended had implausible timestamps */
	bool is_untracked;	 /* its op tracker has been found to be off */
};

struct osd_state {
	struct assembly *assembly;
	struct osd_build *builds;
	uint64_t missed_until_ns; /* the end of the last loss that may have been any OSD's */
	uint64_t tick_ns;
	unsigned remote_reads_left; /* in this tick */
	struct lru_table daemons;
	struct delay_reasons reasons;
	struct store_tracker store;
	struct peer_tracker peers;
	struct held_rows held;
	struct row *scratch_row; /* owns the last row that was made without a remote read */
};

static inline struct osd_daemon *daemon_of(struct osd_state *state, uint32_t process)
{
	return lru_table_get(&state->daemons, (struct hash_key){ process, 0, 0 });
}

/* Unlike daemon_of, it adds no entry, and may return NULL. */
static inline const struct osd_daemon *find_daemon(const struct osd_state *state, uint32_t process)
{
	return lru_table_find(&state->daemons, (struct hash_key){ process, 0, 0 });
}

/* Whether all of PROBES are attached in the OSD. */
static inline bool is_probed(const struct osd_state *state, uint32_t process, unsigned probes)
{
	const struct osd_daemon *daemon = find_daemon(state, process);

	return daemon && daemon->build && (daemon->build->probes & probes) == probes;
}

/* Whether any of PROBES was wanted for the OSD, and could not be attached. */
static inline bool is_unavailable(const struct osd_state *state, uint32_t process, unsigned probes)
{
	const struct osd_daemon *daemon = find_daemon(state, process);

	return daemon && daemon->build && (daemon->build->unavailable_probes & probes);
}

/* The end of the last loss or gap that affected the OSD. */
static inline uint64_t missed_until_ns(const struct osd_state *state, uint32_t process)
{
	const struct osd_daemon *daemon = find_daemon(state, process);

	return max_u64(state->missed_until_ns, daemon ? daemon->missed_until_ns : 0);
}

static inline uint64_t monotonic_of(const struct osd_state *state, uint64_t stamp_ns,
				    uint64_t seen_ns)
{
	return wall_clock_to_monotonic(&state->assembly->open.clock, stamp_ns, 0, seen_ns);
}
