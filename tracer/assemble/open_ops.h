/*
 * The ops that have started and not ended, and the way out for every row.
 *
 * This is where a row gets its time, latency, state and serial. An op that stays open is written as
 * in flight, at ever longer intervals.
 *
 * The table has a cap. The oldest ops, which are the slowest, always stay. Of the others the oldest
 * is evicted: it is written, and its end makes a row with the same serial that takes its place.
 * Its start is remembered for that row, for as long as there is room for that too.
 */
#pragma once

#include "schema/base/hash_map.h"
#include "tracer/assemble/evicted_ops.h"
#include "tracer/assemble/inputs.h"
#include "tracer/assemble/live_ops.h"
#include "tracer/assemble/overflow.h"
#include "tracer/assemble/wall_clock.h"

/* Which op a hit is about. */
struct op_identity {
	struct hash_key key; /* no two open ops share it, but a later op may reuse it */
	uint64_t number;     /* tells apart the ops that had the key in turn */
	/* If not 0: tells apart counters of which `number` is a reading that no other op has. */
	uint64_t counter;
};

/* Hits that were missed between two times. */
struct loss {
	uint64_t from_ns, to_ns;
	bool is_general;  /* of any process and source. If not: */
	uint32_t process; /* 0 for the kernel */
	unsigned tables;  /* IN() bits, of the rows that the hits would have made */
};

struct open_op;

/* For ops whose rows are made only when they are needed. */
struct open_op_class {
	enum table_id table;
	enum overflow eviction_overflow; /* counts its evictions */
	/*
	 * The row as of the op's `doubt_ns`, or else NOW_NS; NULL if too little is known. With
	 * MAY_LOOK it may ask the process, and clear the doubt.
	 */
	struct row *(*describe)(struct open_op *op, uint64_t now_ns, bool may_look);
	void (*release)(void *detail);
};

struct open_op {
	struct live_link live; /* first, so that it leads back to the op */
	struct op_identity identity;
	struct row *row; /* as last seen; NULL if it has a class */
	const struct open_op_class *class;
	void *detail;

	struct open_op *older, *newer;
	size_t bytes;
	uint32_t process;
	bool start_known;
	bool written;
	bool is_protected; /* from eviction */
	enum table_id table;
	uint64_t serial;
	uint64_t first_seen_ns;
	struct value first_seen_time;
	uint64_t last_seen_ns;
	uint64_t due_ns;   /* when it is next written as in flight */
	uint64_t doubt_ns; /* from when on it may have ended unseen, or 0 */
	/* When its caller went on, if before its end. Its start stands for an unknown time. */
	uint64_t answered_ns;
};

struct open_ops {
	struct assembler_options options;
	struct wall_clock clock;
	struct hash_map by_key;
	struct open_op *oldest, *newest;
	struct open_op *last_protected; /* as are all older ones; or NULL */
	size_t bytes, protected_bytes;
	struct live_ops live; /* those without a doubt */
	struct evicted_ops evicted;
	uint64_t evicted_ns[TABLE_COUNT]; /* when an op last had to make room, or 0 */
	uint64_t overflows[OVERFLOW_COUNT];
	bool evicts_for_good; /* since an end could not tell which op it replaces */
};

void open_ops_init(struct open_ops *table, const struct assembler_options *options);
void open_ops_release(struct open_ops *table);

struct value open_ops_wall_time(const struct open_ops *table, uint64_t time_ns);
/* Writes a row as it is, but for its host. */
bool open_ops_emit(struct open_ops *table, struct row *row, struct error *err);
/* As above, and sets the row's time too. */
bool open_ops_emit_at(struct open_ops *table, struct row *row, uint64_t time_ns, struct error *err);

struct open_op *open_ops_find(const struct open_ops *table, struct hash_key key);

/* Opens an op whose key is free, or an evicted one again. IS_START: HIT is the very start of it. */
bool open_ops_add(struct open_ops *table, struct op_identity identity, const struct hit *hit,
		  bool is_start, const struct row *row, struct error *err);
/* The same in two steps, for an op of a class. START_NS is 0 if it is not known. */
bool open_ops_make_room(struct open_ops *table, uint64_t now_ns, struct error *err);
void open_ops_add_detailed(struct open_ops *table, struct op_identity identity,
			   const struct hit *hit, uint64_t start_ns,
			   const struct open_op_class *class, void *detail, size_t detail_bytes);
/* For an op that knows when it started. */
void open_ops_set_start(struct open_ops *table, struct open_op *op, uint64_t start_ns);
void open_ops_resize(struct open_ops *table, struct open_op *op, size_t detail_bytes);
/* A hit shows that the op has not ended, whatever was lost before. */
void open_ops_note_alive(struct open_ops *table, struct open_op *op, const struct hit *hit);
/* The same, for a sign that is no hit. */
void open_ops_clear_doubt(struct open_ops *table, struct open_op *op);
/* An open op was seen again, and may have a new number. */
void open_ops_update(struct open_ops *table, struct open_op *op, uint64_t number,
		     const struct hit *hit, const struct row *row);
/* Writes ROW as the end of OP, which is NULL if the op is not open. */
bool open_ops_end(struct open_ops *table, struct open_op *op, struct op_identity identity,
		  const struct hit *hit, struct row *row, struct error *err);
bool open_ops_end_as(struct open_ops *table, struct open_op *op, const char *state,
		     const struct hit *hit, struct row *row, struct error *err);
/* For a source that writes the last row itself. OP is NULL if the op may have been forgotten. */
struct value open_ops_last_serial(const struct open_op *op, struct op_identity identity);
void open_ops_forget(struct open_ops *table, struct open_op *op);
/* For an op that must have ended, since another has its key. */
bool open_ops_abandon(struct open_ops *table, struct open_op *op, struct error *err);
/* OP may have ended unseen from FROM_NS on. */
void open_ops_doubt_one(struct open_op *op, uint64_t from_ns);
/* The client ops whose keys differ from KEY only in the last word may end unseen from now on. */
void open_ops_doubt_siblings(struct open_ops *table, struct hash_key key, uint64_t from_ns);

/* These do the work of the assembler's functions of like name. */
void open_ops_make_all_due(struct open_ops *table);
bool open_ops_write_overdue(struct open_ops *table, uint64_t now_ns, struct error *err);
void open_ops_doubt(struct open_ops *table, const struct loss *loss);
bool open_ops_end_process(struct open_ops *table, uint32_t process, uint64_t end_ns,
			  struct error *err);
bool open_ops_write_all(struct open_ops *table, uint64_t now_ns, struct error *err);
