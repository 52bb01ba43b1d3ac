#include "tracer/input/duplicates.h"

#include "tracer/input/coverage.h"
#include "tracer/store/codec/time_range.h"
#include "tracer/summary/op_summary.h"

/* Two tracers' times for one hit differ by microseconds, unless the thread was preempted. */
#define SAME_MOMENT_US 1000
#define HOLD_US 10000
#define MAX_HELD_ROWS 16384
/* A row that comes this long after an op ended is a different op, even with the same id. */
#define SAME_OP_US 1000000
/* Shorter ops are remembered for one generation only: in files, all their rows come that soon. */
#define LONG_OP_US 40000
#define GENERATION_US (LONG_OP_US + HOLD_US)
#define MAX_RECENT_OPS 32768
#define MAX_LONG_OPS 65536

/* The recording whose rows are kept for one op, or for the summarized ops of one second. */
struct op_owner {
	uint64_t recording;
	uint64_t from_us, until_us; /* the end is UINT64_MAX while it is not known */
	uint64_t ops, max_us;	    /* only for summaries: their count and highest latency */
	bool is_final;		    /* one of those summaries has been passed on */
};

/* Owners by key. The older generation is dropped when the newer one is full, or old enough. */
struct owner_table {
	struct owner_generation {
		struct hash_map owners;
		struct arena arena;
		uint64_t until_us; /* the latest end among its owners */
	} newer, older;
	size_t max_count;
	uint64_t newer_since_us; /* when the newer was begun */
};

struct delayed_row {
	struct delayed_row *next;
	struct row *row;
	struct hash_key key;
	uint64_t until_us; /* the row is held until a row after this time arrives */
};

struct duplicate_filter {
	struct row_sink sink;
	bool is_in_order, has_summaries;
	uint64_t now_us;
	uint64_t forgotten_until_us; /* the latest end of an op that it has forgotten */
	struct owner_table recent, lasting;
	struct delayed_row *first_held, *last_held;
	size_t held_count;
	struct hash_map open_rows; /* the held rows that a more complete row may replace */
	struct duplicate_totals totals;
};

struct duplicate_filter *duplicate_filter_create(struct row_sink sink, bool is_in_order)
{
	struct duplicate_filter *filter = NEW(struct duplicate_filter);

	filter->sink = sink;
	filter->is_in_order = is_in_order;
	filter->recent.max_count = is_in_order ? MAX_RECENT_OPS : MAX_LONG_OPS;
	filter->lasting.max_count = MAX_LONG_OPS;
	return filter;
}

static void generation_release(struct owner_generation *generation)
{
	hash_map_release(&generation->owners);
	arena_release(&generation->arena);
}

static struct delayed_row *take_first_held(struct duplicate_filter *filter)
{
	struct delayed_row *held = filter->first_held;

	filter->first_held = held->next;
	filter->held_count--;
	if (hash_map_get(&filter->open_rows, held->key) == held)
		hash_map_remove(&filter->open_rows, held->key);
	return held;
}

void duplicate_filter_destroy(struct duplicate_filter *filter)
{
	if (!filter)
		return;
	while (filter->first_held) {
		struct delayed_row *held = take_first_held(filter);

		free(held->row);
		free(held);
	}
	generation_release(&filter->recent.newer);
	generation_release(&filter->recent.older);
	generation_release(&filter->lasting.newer);
	generation_release(&filter->lasting.older);
	hash_map_release(&filter->open_rows);
	free(filter);
}

static struct op_owner *find_owner(const struct owner_table *table, struct hash_key key)
{
	return hash_map_get(&table->newer.owners, key) ?: hash_map_get(&table->older.owners, key);
}

static struct op_owner *add_owner(struct duplicate_filter *filter, struct owner_table *table,
				  struct hash_key key, struct op_owner owner)
{
	bool is_old = table == &filter->recent && filter->is_in_order &&
		      filter->now_us > table->newer_since_us + GENERATION_US;
	struct op_owner *added;

	if (is_old || table->newer.owners.count == table->max_count) {
		struct owner_generation oldest = table->older;

		filter->totals.may_have_missed |= oldest.owners.count && !filter->is_in_order;
		filter->forgotten_until_us = max_u64(filter->forgotten_until_us, oldest.until_us);
		hash_map_clear(&oldest.owners);
		arena_reset(&oldest.arena);
		oldest.until_us = 0;
		table->older = table->newer;
		table->newer = oldest;
		table->newer_since_us = filter->now_us;
	}
	added = arena_take(&table->newer.arena, sizeof(*added));
	*added = owner;
	hash_map_put(&table->newer.owners, key, added);
	table->newer.until_us = max_u64(table->newer.until_us, owner.until_us);
	return added;
}

static uint64_t hash_columns(uint64_t seed, const struct row *row, const enum column_id *ids,
			     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (value_present(&row->values[ids[i]]))
			seed = value_hash(seed + ids[i], &columns[ids[i]], &row->values[ids[i]]);
	}
	return seed;
}

#define HASH_COLUMNS(seed, row, ...)                                     \
	hash_columns(seed, row, (const enum column_id[]){ __VA_ARGS__ }, \
		     ARRAY_SIZE(((const enum column_id[]){ __VA_ARGS__ })))

/* The fsid is preferred: a container has its own host name, and an export may redact it. */
static uint64_t hash_cluster(enum table_id table, const struct row *row)
{
	if (value_present(&row->values[COLUMN_FSID]))
		return HASH_COLUMNS(table, row, COLUMN_FSID);
	return HASH_COLUMNS(table, row, COLUMN_HOST);
}

static bool has_request_id(const struct row *row)
{
	return table_is_op(row->table) && value_present(&row->values[COLUMN_CLIENT]) &&
	       value_present(&row->values[COLUMN_TID]) && row->values[COLUMN_TID].u;
}

/*
 * A client op's key omits the OSD, because a resend can change it. `c` is the row's time if the row
 * has no request id, and otherwise 0.
 */
static struct hash_key key_of(const struct row *row)
{
	struct hash_key key = { hash_cluster(row->table, row), 0, 0 };

	if (table_is_op(row->table) && row_side(row)->is_in_osd)
		key.a = HASH_COLUMNS(key.a, row, COLUMN_OSD, COLUMN_KIND);
	if (has_request_id(row)) {
		key.b = HASH_COLUMNS(0, row, COLUMN_ENTITY, COLUMN_CLIENT, COLUMN_TID);
	} else if (value_present(&row->values[COLUMN_BACKEND_TID])) {
		key.b = HASH_COLUMNS(0, row, COLUMN_PRIMARY, COLUMN_PG, COLUMN_BACKEND_TID);
	} else {
		key.b = HASH_COLUMNS(0, row, COLUMN_PID, COLUMN_THREAD, COLUMN_PROBE, COLUMN_TIMER,
				     COLUMN_EVENT, COLUMN_TID, COLUMN_OSD, COLUMN_PG);
		key.c = row_time_us(row) / SAME_MOMENT_US + 2;
	}
	return key;
}

/*
 * The key that a summary shares with the rows that it stands for. It includes each column by which
 * an export can select summaries, so an export has either all summaries of a key or none.
 */
static struct hash_key summary_key_of(const struct row *row)
{
	enum table_id table = row->table == TABLE_OP_SUMMARY ? summary_table_of(row) : row->table;
	const struct value *result = &row->values[COLUMN_RESULT];
	uint64_t hash = HASH_COLUMNS(hash_cluster(table, row), row, COLUMN_PID, COLUMN_OSD,
				     COLUMN_MDS, COLUMN_POOL, COLUMN_KIND, COLUMN_PROBE);

	if (summary_has_client(table))
		hash = HASH_COLUMNS(hash, row, COLUMN_CLIENT);
	return (struct hash_key){ hash_step(hash, value_present(result) && result->i < 0),
				  summary_start_us(row_time_us(row)), 0 };
}

static bool is_owned_by_another(const struct op_owner *owner, const struct row *row)
{
	uint64_t time_us = period_of_row(row).from_us;

	return owner && owner->recording != row->recording &&
	       time_us - min_u64(time_us, SAME_OP_US) <= owner->until_us &&
	       (row_is_open(row) || period_of_row(row).until_us + SAME_OP_US >= owner->from_us);
}

static bool has_other_owner(const struct duplicate_filter *filter, const struct row *row,
			    struct hash_key key)
{
	return is_owned_by_another(find_owner(&filter->recent, key), row) ||
	       is_owned_by_another(find_owner(&filter->lasting, key), row);
}

/* If ROW is a duplicate, sets *KEY to that of the row that came first. */
static bool is_duplicate(const struct duplicate_filter *filter, const struct row *row,
			 struct hash_key *key)
{
	if (!key->c)
		return has_other_owner(filter, row, *key);
	for (uint64_t moment = key->c - 1; moment <= key->c + 1; moment++) {
		if (has_other_owner(filter, row, (struct hash_key){ key->a, key->b, moment })) {
			key->c = moment;
			return true;
		}
	}
	return false;
}

static bool is_in_other_summary(const struct duplicate_filter *filter, const struct row *row)
{
	uint64_t latency_us = duration_of(&row->values[COLUMN_LATENCY]);
	const struct op_owner *owner = filter->has_summaries && table_is_lasting(row->table)
					       ? find_owner(&filter->lasting, summary_key_of(row))
					       : NULL;

	return owner && owner->recording != row->recording &&
	       latency_us <= owner->max_us + SAME_MOMENT_US &&
	       row_time_us(row) + SAME_MOMENT_US >= owner->from_us &&
	       period_of_row(row).until_us <= owner->until_us + SAME_MOMENT_US;
}

static struct delayed_row *hold(struct duplicate_filter *filter, const struct row *row,
				struct hash_key key, uint64_t until_us)
{
	struct delayed_row *held = NEW(struct delayed_row);

	*held = (struct delayed_row){ NULL, row_clone(row), key, until_us };
	if (filter->held_count++)
		filter->last_held->next = held;
	else
		filter->first_held = held;
	return filter->last_held = held;
}

static bool deliver(struct duplicate_filter *filter, const struct delayed_row *held,
		    struct error *err)
{
	const struct row *row = held->row;
	struct op_owner *owner =
		row->table == TABLE_OP_SUMMARY ? find_owner(&filter->lasting, held->key) : NULL;

	if (owner && owner->recording != row->recording) {
		filter->totals.dropped += row->values[COLUMN_OP_COUNT].u;
		return true;
	}
	if (!owner && is_in_other_summary(filter, row)) {
		filter->totals.dropped++;
		return true;
	}
	if (owner)
		owner->is_final = true;
	return filter->sink.write(filter->sink.context, row, err);
}

static bool deliver_before(struct duplicate_filter *filter, uint64_t time_us, struct error *err)
{
	while (filter->first_held &&
	       (filter->first_held->until_us < time_us || filter->held_count > MAX_HELD_ROWS)) {
		SCOPED_FREE struct delayed_row *held = take_first_held(filter);
		bool ok = deliver(filter, held, err);

		free(held->row);
		if (!ok)
			return false;
	}
	return true;
}

static void add_summary(struct duplicate_filter *filter, const struct row *row)
{
	struct hash_key key = summary_key_of(row), own_key = { key.a, key.b, row->recording | 1 };
	struct op_summary summary;
	struct op_owner own = { row->recording, .from_us = UINT64_MAX };
	const struct op_owner *known = find_owner(&filter->lasting, own_key), *best;

	filter->has_summaries = true;
	filter->totals.may_have_missed |= !filter->is_in_order;
	hold(filter, row, key, period_of_row(row).from_us);
	if (!op_summary_read(row, &summary))
		return;
	own = known ? *known : own;
	own.ops += summary.ops;
	own.from_us = min_u64(own.from_us, summary.first_start_us);
	own.until_us = max_u64(own.until_us, summary.last_end_us);
	own.max_us = max_u64(own.max_us, summary.max_us);
	add_owner(filter, &filter->lasting, own_key, own);
	best = find_owner(&filter->lasting, key);
	if (!best || (!best->is_final && own.ops > best->ops))
		add_owner(filter, &filter->lasting, key, own);
}

static void replace_if_better(struct delayed_row *held, const struct row *row)
{
	if (!held || !row_is_open(held->row) ||
	    (row_is_open(row) && period_of_row(row).until_us <= period_of_row(held->row).until_us))
		return;
	free(held->row);
	held->row = row_clone(row);
}

static void take_ownership(struct duplicate_filter *filter, const struct row *row,
			   struct hash_key key)
{
	const struct op_owner owner = { row->recording, period_of_row(row).from_us,
					.until_us = row_is_open(row)
							    ? UINT64_MAX
							    : period_of_row(row).until_us };
	/* Remember long ops for longer: a recording that began during the op has a later row. */
	bool is_long = owner.until_us - owner.from_us >= LONG_OP_US;

	add_owner(filter, is_long ? &filter->lasting : &filter->recent, key, owner);
}

/* An OSD is known by its id, since a recorder in a container may have a host name of its own. */
static struct hash_key sample_key_of(const struct row *row)
{
	bool is_known_osd =
		value_present(&row->values[COLUMN_FSID]) && value_present(&row->values[COLUMN_OSD]);
	uint64_t hash = HASH_COLUMNS(row->table, row, COLUMN_PID);

	if (is_known_osd)
		return (struct hash_key){ HASH_COLUMNS(hash, row, COLUMN_FSID, COLUMN_OSD), 0, 0 };
	return (struct hash_key){ HASH_COLUMNS(hash, row, COLUMN_HOST), 0, 0 };
}

/*
 * Two recordings sample a process at different moments. The one that came first keeps the process
 * until its samples end, so that no time is counted twice.
 */
static bool claim_sample(struct duplicate_filter *filter, const struct row *row)
{
	const struct hash_key key = sample_key_of(row);
	const struct op_owner own = { row->recording, row_time_us(row),
				      .until_us = row_last_us(row) };
	struct op_owner *owner = find_owner(&filter->lasting, key);

	if (!owner)
		add_owner(filter, &filter->lasting, key, own);
	else if (owner->recording == own.recording)
		owner->until_us = max_u64(owner->until_us, own.until_us);
	else if (own.from_us > owner->until_us)
		*owner = own;
	else
		return own.until_us < owner->from_us;
	return true;
}

/* Keeps ROW behind the rows that are held. */
static bool pass_on(struct duplicate_filter *filter, const struct row *row, struct error *err)
{
	if (!filter->first_held)
		return filter->sink.write(filter->sink.context, row, err);
	hold(filter, row, (struct hash_key){ 0 }, 0);
	return true;
}

bool duplicate_filter_add(struct duplicate_filter *filter, const struct row *row, struct error *err)
{
	struct hash_key key;

	filter->now_us = period_of_row(row).from_us;
	if (!deliver_before(filter, filter->now_us, err))
		return false;
	if (row->table == TABLE_OP_SUMMARY) {
		add_summary(filter, row);
		return true;
	}
	if (row->table == TABLE_HOST_SAMPLE)
		return !claim_sample(filter, row) || pass_on(filter, row, err);
	key = key_of(row);
	if (is_duplicate(filter, row, &key) || is_in_other_summary(filter, row)) {
		replace_if_better(hash_map_get(&filter->open_rows, key), row);
		filter->totals.dropped += row->table != TABLE_EVENT;
		return true;
	}
	/* A row with no start is ordered by seen_at. By then its op may have been forgotten. */
	if (value_present(&row->values[COLUMN_SEEN_AT]) &&
	    filter->now_us <= filter->forgotten_until_us +
				      min_u64(SAME_MOMENT_US, ~filter->forgotten_until_us))
		filter->totals.may_have_missed = true;
	take_ownership(filter, row, key);
	if (row_is_open(row))
		hash_map_put(&filter->open_rows, key,
			     hold(filter, row, key, filter->now_us + HOLD_US));
	else if (filter->now_us == summary_start_us(filter->now_us))
		hold(filter, row, key, filter->now_us); /* a summary of this second may follow */
	else
		return pass_on(filter, row, err);
	return true;
}

bool duplicate_filter_finish(struct duplicate_filter *filter, struct error *err)
{
	return deliver_before(filter, UINT64_MAX, err);
}

struct duplicate_totals duplicate_filter_totals(const struct duplicate_filter *filter)
{
	return filter->totals;
}
