/* All that is remembered about the traced OSDs, for the files of this folder. */
#pragma once

#include "schema/ceph/ceph_values.h"
#include "tracer/assemble/osd/held_rows.h"
#include "tracer/assemble/osd/layout.h"
#include "tracer/assemble/source.h"

/* The probes whose silence means something. */
enum watch {
	WATCH_STARTS = 1 << 0,
	WATCH_STORE = 1 << 1,
	WATCH_REPLIES = 1 << 2,
	WATCH_ANSWERED = 1 << 3,
	WATCH_LOGGED = 1 << 4,
	WATCH_PROXIED = 1 << 5,
	WATCH_PROXIED_CHUNKS = 1 << 6,
	WATCH_REDIRECTED = 1 << 7,
	WATCH_ANSWERS = WATCH_ANSWERED | WATCH_LOGGED | WATCH_PROXIED | WATCH_PROXIED_CHUNKS |
			WATCH_REDIRECTED,
	WATCH_SHARDS = 1 << 8,
};

/* The probes of one profile. Each OSD is judged by those of its own. */
struct build {
	const struct profile *profile;
	unsigned watches;	      /* that are live */
	unsigned unavailable_watches; /* that were wanted, and are not */
	struct build *next;
};

/* One process. Each value is unknown until a hit has it. */
struct daemon {
	uint64_t missed_until_ns; /* the end of its own last gap */
	struct value pid, osd, fsid;
	char fsid_text[FSID_TEXT_BYTES];
	const struct osd_layout *layout; /* one that has `done`, or NULL */
	const struct build *build;	 /* or NULL */
	/* The first tick by which osd.event was live, or 0; and the tick before its first hit. */
	uint64_t events_live_ns, first_event_tick_ns;
	bool has_had_event;
	bool has_misread_stamps; /* in its last request */
	bool is_untracked;	 /* its op tracker has been found to be off */
};

struct osd_state {
	struct assembly *assembly;
	struct build *builds;
	uint64_t missed_until_ns; /* the end of the last loss that may have been any OSD's */
	uint64_t tick_ns;
	unsigned peeks_left; /* in this tick */
	struct recent_table daemons;
	struct reasons reasons;
	struct store_tracker store;
	struct peer_tracker peers;
	struct held_rows held;
	struct row *unkept_row; /* the last of an open request that could not be read, or NULL */
};

static inline struct daemon *daemon_of(struct osd_state *state, uint32_t process)
{
	return recent_table_get(&state->daemons, (struct hash_key){ process, 0, 0 });
}

/* NULL if PROCESS has none. */
static inline const struct daemon *find_daemon(const struct osd_state *state, uint32_t process)
{
	return recent_table_find(&state->daemons, (struct hash_key){ process, 0, 0 });
}

/* Whether all of WATCHES are live in the OSD. */
static inline bool is_watched(const struct osd_state *state, uint32_t process, unsigned watches)
{
	const struct daemon *daemon = find_daemon(state, process);

	return daemon && daemon->build && (daemon->build->watches & watches) == watches;
}

/* Whether the OSD lacks any of WATCHES, though the recording asked for it. */
static inline bool is_unavailable(const struct osd_state *state, uint32_t process, unsigned watches)
{
	const struct daemon *daemon = find_daemon(state, process);

	return daemon && daemon->build && (daemon->build->unavailable_watches & watches);
}

/* Every hit of the OSD since then has been fed. */
static inline uint64_t missed_until_ns(const struct osd_state *state, uint32_t process)
{
	const struct daemon *daemon = find_daemon(state, process);

	return max_u64(state->missed_until_ns, daemon ? daemon->missed_until_ns : 0);
}

static inline uint64_t monotonic_of(const struct osd_state *state, uint64_t stamp_ns,
				    uint64_t seen_ns)
{
	return wall_clock_to_monotonic(&state->assembly->open.clock, stamp_ns, 0, seen_ns);
}
