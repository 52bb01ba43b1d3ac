/*
 * Makes rows from the probes that users define: a row for each hit, or a span for a pair of hits.
 *
 * Keys are reused, so after a loss an end may belong to a later start. Such a span gets no latency.
 */
#include "tracer/assemble/source.h"

#include "schema/row/fields.h"
#include "tracer/assemble/user/probe_row.h"

#define AT_END "_at_end"

/* The role that a probe has in one span. */
struct span_role {
	const struct probe_span *span;
	bool starts, ends, cancels;
	size_t key_indexes[SPAN_MAX_KEYS];
	uint64_t name_hash;
};

struct user_layout {
	struct probe_layout row;
	struct span_role *roles;
	size_t role_count;
	bool is_by_default;
};

/* Adds WORD to two independent 64-bit hashes. */
static void mix_in(struct hash_key *key, uint64_t word)
{
	key->b = hash_step(key->b, word);
	key->c = hash_step(key->c + 1, __builtin_bswap64(word));
}

static bool bind(const struct probe_to_bind *what, void *bound, struct error *err)
{
	const struct field_list *fields = &what->probe->fields;
	const struct assembly *assembly = what->state;
	const struct assembler_options *options = &assembly->spans.options;
	struct user_layout *layout = bound;

	(void)err;
	layout->is_by_default =
		options->is_implicit_group &&
		options->is_implicit_group(options->access.context, what->probe->group);
	probe_layout_init(&layout->row, what->probe);
	layout->roles =
		arena_alloc(what->arena, what->profile->span_count, sizeof(struct span_role));
	for (size_t i = 0; i < what->profile->span_count; i++) {
		const struct probe_span *span = &what->profile->spans[i];
		struct span_role role = {
			span, name_list_contains(&span->starts, what->probe->name),
			name_list_contains(&span->ends, what->probe->name),
			.cancels = name_list_contains(&span->cancels, what->probe->name)
		};

		if (!role.starts && !role.ends && !role.cancels)
			continue;
		for (size_t j = 0; (role.starts || role.ends) && j < span->key.count; j++)
			role.key_indexes[j] = (size_t)(field_list_find(fields, span->key.items[j]) -
						       fields->items);
		role.name_hash = hash_string(0, span->name);
		layout->roles[layout->role_count++] = role;
	}
	return true;
}

/* Computes the span's key. Returns false if one of its fields could not be read in full. */
static bool key_of(const struct user_layout *layout, const struct span_role *role,
		   const struct hit *hit, struct hash_key *key)
{
	*key = (struct hash_key){ hit->process, role->name_hash, role->name_hash };
	if (!role->span->key.count)
		mix_in(key, hit->thread);
	for (size_t i = 0; i < role->span->key.count; i++) {
		const struct value *value = &hit->fields[role->key_indexes[i]];

		if (value->state != VALUE_KNOWN)
			return false;
		if (layout->row.probe->fields.items[role->key_indexes[i]].kind == FIELD_SCALAR)
			mix_in(key, value->u);
		else
			mix_in(key, hash_bytes(0, value->text, value->length));
	}
	return true;
}

static bool has_field(const struct value *fields, const struct value *name)
{
	struct field_node node;

	return field_nodes_find(field_nodes_of(fields), name->text, name->length, &node);
}

static bool is_in_key(const struct probe_span *span, const struct value *start,
		      const struct value *name)
{
	for (size_t i = 0; i < span->key.count; i++) {
		if (value_is_text(name, span->key.items[i]))
			return true;
	}
	/* With client and tid in the key, entity and incarnation complete the request id. */
	return (value_is_text(name, "entity") || value_is_text(name, "incarnation")) &&
	       name_list_contains(&span->key, "client") && name_list_contains(&span->key, "tid") &&
	       has_field(start, name);
}

/* START's fields, then END's except the key. If both have a name, END's gets the suffix AT_END. */
static struct value join_fields(const struct probe_span *span, const struct value *start,
				const struct value *end, struct arena *arena)
{
	struct value *items = arena_alloc(arena, ((size_t)start->length + end->length),
					  NODE_MEMBER_COUNT * sizeof(*items));
	size_t count = (size_t)start->length * NODE_MEMBER_COUNT;
	struct field_nodes nodes = field_nodes_of(end);
	struct field_node node;

	if (count)
		memcpy(items, start->items, count * sizeof(*items));
	for (const struct value *first = nodes.next; field_nodes_next(&nodes, &node);
	     first = nodes.next) {
		struct value *copy = items + count;

		if (is_in_key(span, start, &node.name))
			continue;
		memcpy(copy, first, (size_t)(nodes.next - first) * sizeof(*items));
		count += (size_t)(nodes.next - first);
		if (!has_field(start, &node.name))
			continue;
		do
			copy[NODE_NAME] = value_string(
				arena_printf(arena, "%s" AT_END, copy[NODE_NAME].text));
		while (has_field(start, &copy[NODE_NAME]) || has_field(end, &copy[NODE_NAME]));
	}
	return value_list(items, count / NODE_MEMBER_COUNT);
}

/* Merges START into END. The start's values win, except for the result. */
static void join_rows(const struct probe_span *span, const struct row *start, struct row *end,
		      struct arena *arena)
{
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		const struct value *earlier = &start->values[id];
		struct value *value = &end->values[id];

		if (id == COLUMN_FIELDS)
			*value = join_fields(span, earlier, value, arena);
		else if (value->state == VALUE_ABSENT ||
			 (value_present(earlier) && id != COLUMN_RESULT))
			*value = *earlier;
	}
}

static bool write_unpaired(struct assembly *assembly, struct row *row, const char *state,
			   enum column_id time_column, const struct hit *hit, struct error *err)
{
	row->values[COLUMN_SEEN_AT] = row->values[COLUMN_SERIAL] = ABSENT_VALUE;
	row->values[time_column] = open_ops_wall_time(&assembly->spans, hit->time_ns);
	row->values[COLUMN_STATE] = value_string(state);
	return open_ops_emit(&assembly->spans, row, err);
}

static bool end_span(struct assembly *assembly, const struct probe_span *span, struct open_op *open,
		     const struct hit *hit, struct row *row, struct error *err)
{
	struct open_ops *spans = &assembly->spans;

	if (open && !open->end_unknown_ns) {
		join_rows(span, open->row, row, &assembly->row_arena);
		return open_ops_end_as(spans, open, STATE_DONE, hit, row, err);
	}
	return (!open || open_ops_abandon(spans, open, err)) &&
	       (span->drops_lone_ends ||
		write_unpaired(assembly, row, STATE_DONE, COLUMN_SEEN_AT, hit, err));
}

enum cancel_match {
	MATCHES,
	MAY_MATCH,
	DIFFERS,
};

static enum cancel_match match(const struct row *start, const struct row *cancel)
{
	struct field_nodes nodes = field_nodes_of(&cancel->values[COLUMN_FIELDS]);
	enum cancel_match result = MATCHES;
	struct field_node a, b;

	while (field_nodes_next(&nodes, &a)) {
		if (!field_nodes_find(field_nodes_of(&start->values[COLUMN_FIELDS]), a.name.text,
				      a.name.length, &b) ||
		    a.value.state != VALUE_KNOWN || b.value.state != VALUE_KNOWN)
			result = MAY_MATCH;
		else if (a.type != NODE_STRING
				 ? a.value.u != b.value.u
				 : a.value.length != b.value.length ||
					   (a.value.length && memcmp(a.value.text, b.value.text,
								     a.value.length) != 0))
			return DIFFERS;
	}
	return result;
}

static bool cancel_spans(struct open_ops *spans, const struct probe_span *span,
			 const struct hit *hit, const struct row *hit_row, struct error *err)
{
	for (struct open_op *op = spans->oldest, *next; op; op = next) {
		enum cancel_match found = DIFFERS;
		bool ok = true;

		next = op->newer;
		if (op->process == hit->process &&
		    value_is_text(&op->row->values[COLUMN_PROBE], span->name))
			found = match(op->row, hit_row);
		if (found == MATCHES && !op->end_unknown_ns) {
			op->row->values[COLUMN_END] = hit_row->values[COLUMN_PROBE];
			ok = open_ops_end_as(spans, op, STATE_DROPPED, hit, op->row, err);
		} else if (found != DIFFERS) {
			ok = open_ops_abandon(spans, op, err);
		}
		if (!ok)
			return false;
	}
	return true;
}

static bool apply_role(struct assembly *assembly, const struct user_layout *layout,
		       const struct span_role *role, const struct hit *hit,
		       const struct row *hit_row, struct error *err)
{
	struct op_identity identity = { .number = hit->time_ns };
	bool has_key = key_of(layout, role, hit, &identity.key);
	struct open_op *open = has_key ? open_ops_find(&assembly->spans, identity.key) : NULL;
	struct row start = *hit_row;

	start.table = TABLE_SPAN;
	start.values[COLUMN_PROBE] = value_string(role->span->name);
	start.values[COLUMN_BY_DEFAULT] = value_uint(layout->is_by_default);
	if (role->ends) {
		struct row end = start;

		end.values[COLUMN_END] = hit_row->values[COLUMN_PROBE];
		if (!end_span(assembly, role->span, TAKE(open), hit, &end, err))
			return false;
	}
	if (!role->starts)
		return true;
	if (!has_key)
		return write_unpaired(assembly, &start, STATE_UNKNOWN_END, COLUMN_TIME, hit, err);
	return (!open || open_ops_abandon(&assembly->spans, open, err)) &&
	       open_ops_add(&assembly->spans, identity, hit, true, &start, err);
}

static bool feed(void *state, const void *bound, const struct hit *hit, struct error *err)
{
	const struct user_layout *layout = bound;
	struct assembly *assembly = state;
	struct row row;

	probe_row_make(&row, &layout->row, hit, &assembly->row_arena);
	for (size_t i = 0; i < layout->role_count; i++) {
		const struct span_role *role = &layout->roles[i];

		if ((role->cancels &&
		     !cancel_spans(&assembly->spans, role->span, hit, &row, err)) ||
		    ((role->starts || role->ends) &&
		     !apply_role(assembly, layout, role, hit, &row, err)))
			return false;
	}
	if (layout->role_count)
		return true;
	return open_ops_emit_at(&assembly->spans, &row, hit->time_ns, err);
}

static const struct probe_handler span_start = { NULL, bind, sizeof(struct user_layout), feed,
						 .opens_ops = true };
static const struct probe_handler other = { NULL, bind, sizeof(struct user_layout), .feed = feed };

const struct probe_handler *user_probe_handler(const struct profile *profile,
					       const struct probe *probe)
{
	for (size_t i = 0; i < profile->span_count; i++) {
		if (name_list_contains(&profile->spans[i].starts, probe->name))
			return &span_start;
	}
	return &other;
}
