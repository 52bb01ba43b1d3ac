#include "tracer/capture/plan/plan_terms.h"

#include <assert.h>

static const struct scalar_type pointer_type = { SCALAR_POINTER, 64, 0 };

static struct memory_object *add_object(struct term_table *table)
{
	return *APPEND(table->objects, table->object_count) = NEW(struct memory_object);
}

struct memory_object *term_table_add_item(struct term_table *table, uint8_t block, int64_t bytes,
					  unsigned scope_depth)
{
	struct memory_object *object = add_object(table);

	*APPEND(object->read, object->read_count) =
		(struct byte_range){ 0, bytes, block, scope_depth };
	return object;
}

static uint64_t register_bit(const struct term_table *table, const char *name)
{
	return 1ull << register_by_name(table->architecture, name)->word;
}

void term_table_init(struct term_table *table, const struct architecture *architecture,
		     const struct site *site)
{
	*table = (struct term_table){ .architecture = architecture, .site = site };
	for (size_t i = 0; i < site->argument_count; i++) {
		if (!site->arguments[i].is_constant)
			table->register_mask |=
				register_bit(table, site->arguments[i].location.base);
	}
	term_table_add_item(table, BLOCK_OF_REGISTERS,
			    8 * __builtin_popcountll(table->register_mask), 0);
}

void term_table_release(struct term_table *table)
{
	for (size_t i = 0; i < table->object_count; i++) {
		free(table->objects[i]->wanted);
		free(table->objects[i]->read);
		free(table->objects[i]);
	}
	free(table->objects);
}

void term_table_leave_scope(struct term_table *table, unsigned scope_depth)
{
	for (size_t i = 0; i < table->object_count; i++) {
		struct memory_object *object = table->objects[i];

		while (object->read_count &&
		       object->read[object->read_count - 1].scope_depth >= scope_depth)
			object->read_count--;
	}
}

static struct memory_object *object_at(struct term_table *table, struct plan_term pointer)
{
	struct memory_object *object;

	if (pointer.kind == TERM_START)
		return pointer.object;
	for (size_t i = 0; i < table->object_count; i++) {
		const struct plan_term *known = &table->objects[i]->pointer;

		if (known->object == pointer.object && known->offset == pointer.offset)
			return table->objects[i];
	}
	object = add_object(table);
	object->pointer = pointer;
	object->pointer.addend = 0;
	return object;
}

/* Casts TERM to TYPE, without reading any more memory. */
static struct plan_term reinterpret(struct plan_term term, struct scalar_type type)
{
	if (term.kind == TERM_CONSTANT) {
		uint64_t top = (uint64_t)term.addend << (64 - type.shift - type.bits);

		term.addend = type.kind == SCALAR_SIGNED ? (int64_t)top >> (64 - type.bits)
							 : (int64_t)(top >> (64 - type.bits));
	} else if (term.kind == TERM_LOAD && !term.addend && type.shift < term.type.bits) {
		bool is_wider = type.shift + type.bits > term.type.bits;

		/* The upper bits of a narrow signed argument are copies of its sign. */
		if (is_wider && term.type.kind == SCALAR_SIGNED && type.kind != SCALAR_SIGNED &&
		    type.bits != 64)
			return (struct plan_term){ .kind = TERM_UNAVAILABLE };
		term.type.bits = (uint8_t)min_u64(type.bits, term.type.bits - type.shift);
		term.type.shift += type.shift;
		term.type.kind = is_wider ? term.type.kind : type.kind;
	} else if (type.bits != 64) {
		term.kind = TERM_UNAVAILABLE;
	}
	return term;
}

static struct plan_term follow(struct term_table *table, struct plan_term term,
			       const struct ref *ref)
{
	if (!ref->offset_count)
		return reinterpret(term, ref->type);
	for (size_t i = 0; i < ref->offset_count; i++) {
		bool last = i + 1 == ref->offset_count;

		/* A constant cannot be dereferenced: each process loads the file elsewhere. */
		if (term.kind != TERM_START && (term.kind != TERM_LOAD || term.type.bits != 64))
			return (struct plan_term){ .kind = TERM_UNAVAILABLE };
		if (last && ref->type.kind == SCALAR_ADDRESS)
			term.addend += ref->offsets[i];
		else
			term = (struct plan_term){ .kind = TERM_LOAD,
						   .object = object_at(table, term),
						   .offset = term.addend + ref->offsets[i],
						   .type = last ? ref->type : pointer_type };
	}
	return term;
}

static struct plan_term argument_term(struct term_table *table, const char *name)
{
	for (size_t i = 0; i < table->site->argument_count; i++) {
		const struct argument *argument = &table->site->arguments[i];
		struct plan_term word = { TERM_LOAD, table->objects[0], 0, pointer_type, 0 };

		if (strcmp(argument->name, name) != 0)
			continue;
		if (argument->is_constant)
			return (struct plan_term){ .kind = TERM_CONSTANT,
						   .addend = argument->constant };
		word.offset = 8 * __builtin_popcountll(
					  table->register_mask &
					  (register_bit(table, argument->location.base) - 1));
		return follow(table, word, &argument->location);
	}
	return (struct plan_term){ .kind = TERM_UNAVAILABLE };
}

struct plan_term term_resolve(struct term_table *table, const struct ref *ref,
			      struct plan_term item)
{
	if (ref->type.kind == SCALAR_NONE)
		return (struct plan_term){ .kind = TERM_CONSTANT };
	return follow(table, strcmp(ref->base, REF_ITEM) ? argument_term(table, ref->base) : item,
		      ref);
}

static int64_t load_bytes(struct plan_term term)
{
	return (term.type.shift + term.type.bits + 7) / 8;
}

/* The newest range that holds the bytes, which is the one that was read for this term. */
static const struct byte_range *find_read(const struct memory_object *object, int64_t from,
					  int64_t bytes)
{
	for (size_t i = object->read_count; i-- > 0;) {
		if (object->read[i].from <= from && from + bytes <= object->read[i].to)
			return &object->read[i];
	}
	return NULL;
}

void term_want(struct plan_term term, int64_t bytes)
{
	struct memory_object *object = term.object;

	if (term.kind != TERM_LOAD)
		return;
	if (bytes < load_bytes(term))
		bytes = load_bytes(term);
	/* Registers are in the hit already, and have no inline data after them. */
	if (object->read_count && object->read[0].block == BLOCK_OF_REGISTERS)
		return;
	if (find_read(object, term.offset, bytes))
		return;
	*APPEND(object->wanted, object->wanted_count) =
		(struct byte_range){ .from = term.offset, .to = term.offset + bytes };
	term_want(object->pointer, 0);
}

struct plan_operand term_operand(struct plan_term term)
{
	struct plan_operand operand = { .addend = term.addend, .block = BLOCK_NONE };
	const struct byte_range *range;

	if (term.kind == TERM_START)
		operand.block = term.object->read[0].block;
	if (term.kind != TERM_LOAD)
		return operand;
	range = find_read(term.object, term.offset, load_bytes(term));
	assert(range);
	operand.block = range->block;
	operand.offset = (uint16_t)(term.offset - range->from);
	operand.bits = term.type.bits;
	operand.shift = term.type.shift;
	operand.is_signed = term.type.kind == SCALAR_SIGNED;
	return operand;
}
