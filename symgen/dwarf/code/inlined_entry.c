/*
 * clang does not mark the start of an inlined call, and its lowest address need not be one: that
 * may be padding, the head of a loop in the call, or the first of several copies of the call.
 */
#include "symgen/dwarf/code/inlined_entry.h"

#include "schema/base/hash_map.h"
#include "schema/base/memory.h"
#include "symgen/elf/code/machine_code.h"

enum instruction_owner {
	OWNER_NOBODY, /* padding, and instructions that have no line */
	OWNER_CALL,
	OWNER_CALLER,
	OWNER_ENTRY, /* a temporary mark, to make mark_reachable stop at the entry alone */
};

struct flow_step {
	struct instruction instruction;
	enum instruction_owner owner;
	uint64_t position; /* its line and column */
	bool is_reached;
};

struct flow_graph {
	struct flow_step *steps; /* by address */
	size_t count;
};

static void code_release(struct flow_graph *code)
{
	free(code->steps);
}

static int compare_steps(const void *left, const void *right)
{
	const struct flow_step *a = left, *b = right;

	return COMPARE(a->instruction.vaddr, b->instruction.vaddr);
}

static void find_owner(Dwarf_Die *unit, Dwarf_Die *call, struct flow_step *step)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, step->instruction.vaddr);
	int line = 0, column = 0;

	dwarf_lineno(row, &line);
	dwarf_linecol(row, &column);
	step->position = (uint64_t)line << 32 | (uint32_t)column;
	if (line && step->instruction.flow != FLOW_PADDING)
		step->owner =
			die_has_vaddr(call, step->instruction.vaddr) ? OWNER_CALL : OWNER_CALLER;
}

static bool read_code(const struct module *module, Dwarf_Die *call, Dwarf_Die *outer,
		      struct flow_graph *code)
{
	Dwarf_Die unit = die_unit(outer);
	Dwarf_Addr base, at, end;
	Dwarf_Lines *lines;
	size_t line_count;

	if (!die_lines(&unit, &lines, &line_count))
		return false;
	for (ptrdiff_t next = 0; (next = die_ranges(outer, next, &base, &at, &end)) > 0;) {
		while (at < end) {
			struct flow_step step = { 0 };

			if (!machine_code_read(module->binary, at, &step.instruction))
				return false;
			find_owner(&unit, call, &step);
			*APPEND(code->steps, code->count) = step;
			at += step.instruction.size_bytes;
		}
	}
	if (code->count)
		qsort(code->steps, code->count, sizeof(*code->steps), compare_steps);
	return code->count;
}

static struct flow_step *step_at(const struct flow_graph *code, uint64_t vaddr)
{
	struct flow_step key = { .instruction.vaddr = vaddr };

	return bsearch(&key, code->steps, code->count, sizeof(key), compare_steps);
}

static void add_successors(const struct flow_step *step, struct number_list *vaddrs)
{
	const struct instruction *instruction = &step->instruction;
	enum flow flow = instruction->flow;

	if (flow == FLOW_BRANCH || flow == FLOW_JUMP)
		*APPEND(vaddrs->items, vaddrs->count) = instruction->target;
	if (flow != FLOW_JUMP && flow != FLOW_COMPUTED_JUMP && flow != FLOW_END)
		*APPEND(vaddrs->items, vaddrs->count) =
			instruction->vaddr + instruction->size_bytes;
}

/*
 * Sets `is_reached` on the instructions that are reachable from the addresses in PENDING, and
 * clears it on the others. The search stops at instructions whose owner is BARRIER. Empties
 * PENDING. Returns false if it meets an indirect jump.
 */
static bool mark_reachable(struct flow_graph *code, struct number_list *pending,
			   enum instruction_owner barrier)
{
	bool is_complete = true;

	for (size_t i = 0; i < code->count; i++)
		code->steps[i].is_reached = false;
	while (pending->count) {
		struct flow_step *step = step_at(code, pending->items[--pending->count]);

		if (!step || step->is_reached)
			continue;
		step->is_reached = true;
		if (step->owner == barrier)
			continue;
		is_complete &= step->instruction.flow != FLOW_COMPUTED_JUMP;
		add_successors(step, pending);
	}
	return is_complete;
}

/* An instruction without a predecessor is taken to be an exception landing pad. */
static void add_landing_pads(struct flow_graph *code, struct number_list *vaddrs)
{
	for (size_t i = 0; i < code->count; i++) {
		code->steps[i].is_reached = false;
		add_successors(&code->steps[i], vaddrs);
	}
	while (vaddrs->count) {
		struct flow_step *step = step_at(code, vaddrs->items[--vaddrs->count]);

		if (step)
			step->is_reached = true;
	}
	for (size_t i = 0; i < code->count; i++) {
		if (!code->steps[i].is_reached)
			*APPEND(vaddrs->items, vaddrs->count) = code->steps[i].instruction.vaddr;
	}
}

/* Counts the steps by which control enters the call from STARTS, and gives one of them. */
static size_t find_entries(struct flow_graph *code, struct number_list *starts,
			   struct flow_step **entry)
{
	size_t count = 0;

	if (!mark_reachable(code, starts, OWNER_CALL))
		return SIZE_MAX;
	for (struct flow_step *step = code->steps; step < code->steps + code->count; step++) {
		if (step->is_reached && step->owner == OWNER_CALL) {
			*entry = step;
			count++;
		}
	}
	return count;
}

/* A path back to STEP through none of the caller's code is a loop inside the call. */
static bool is_in_loop(struct flow_graph *code, const struct flow_step *step)
{
	RELEASED_BY(number_list_release) struct number_list starts = { 0 };

	add_successors(step, &starts);
	mark_reachable(code, &starts, OWNER_CALLER);
	return step->is_reached;
}

/* Whether a loop in the caller runs the call's code again without passing ENTRY. */
static bool is_hoisted(struct flow_graph *code, struct flow_step *entry)
{
	RELEASED_BY(number_list_release) struct number_list successors = { 0 }, starts = { 0 };
	bool found = false;

	for (struct flow_step *step = code->steps; step < code->steps + code->count; step++) {
		if (step->owner == OWNER_CALLER)
			add_successors(step, &successors);
	}
	entry->owner = OWNER_ENTRY;
	for (size_t i = 0; i < successors.count && !found; i++) {
		struct flow_step *reentry = step_at(code, successors.items[i]);

		while (reentry && reentry->owner == OWNER_NOBODY &&
		       reentry->instruction.flow <= FLOW_CALL)
			reentry = step_at(code, reentry->instruction.vaddr +
							reentry->instruction.size_bytes);
		if (!reentry || reentry->owner != OWNER_CALL || is_in_loop(code, reentry))
			continue;
		add_successors(reentry, &starts);
		mark_reachable(code, &starts, OWNER_ENTRY);
		found = reentry->is_reached;
	}
	entry->owner = OWNER_CALL;
	return found;
}

/* Detects an unrolled loop: a call, or most instructions, repeat at the same source position. */
static bool may_have_copies(const struct flow_graph *code)
{
	RELEASED_BY(hash_map_release) struct hash_map first_steps = { 0 }, repeated = { 0 };

	for (struct flow_step *step = code->steps; step < code->steps + code->count; step++) {
		bool calls = step->instruction.flow == FLOW_CALL ||
			     (step->instruction.flow == FLOW_JUMP &&
			      !step_at(code, step->instruction.target));
		struct hash_key key = { step->position, calls ? 0 : step->instruction.opcode + 1,
					calls ? step->instruction.target : 0 };

		if (step->owner != OWNER_CALL)
			continue;
		if (calls && hash_map_get(&first_steps, key))
			return true;
		hash_map_put(hash_map_get(&first_steps, key) ? &repeated : &first_steps, key, step);
	}
	return 3 * repeated.count > 2 * first_steps.count;
}

bool inlined_entry_find(const struct module *module, Dwarf_Die *call, Dwarf_Die *outer,
			uint64_t *vaddr)
{
	RELEASED_BY(number_list_release) struct number_list starts = { 0 };
	RELEASED_BY(code_release) struct flow_graph code = { 0 };
	struct flow_step *entry = NULL;
	Dwarf_Addr base, end;
	size_t entry_count;

	if (!read_code(module, call, outer, &code) || may_have_copies(&code))
		return false;
	die_ranges(outer, 0, &base, APPEND(starts.items, starts.count), &end);
	entry_count = find_entries(&code, &starts, &entry);
	if (!entry_count) {
		add_landing_pads(&code, &starts);
		entry_count = find_entries(&code, &starts, &entry);
	}
	if (entry_count != 1)
		return false;
	*vaddr = entry->instruction.vaddr;
	return !is_in_loop(&code, entry) && !is_hoisted(&code, entry);
}

/* Whether an instruction of the inlined call comes before the next branch. */
static bool has_code_ahead(const struct flow_graph *code, const struct flow_step *step)
{
	while (step && step->owner != OWNER_CALL && step->instruction.flow <= FLOW_PADDING)
		step = step_at(code, step->instruction.vaddr + step->instruction.size_bytes);
	return step && step->owner == OWNER_CALL;
}

bool inlined_entry_is_jumped_to(const struct module *module, Dwarf_Die *call, Dwarf_Die *outer,
				const struct number_list *vaddrs)
{
	RELEASED_BY(number_list_release) struct number_list starts = { 0 };
	RELEASED_BY(code_release) struct flow_graph code = { 0 };

	if (!read_code(module, call, outer, &code))
		return true;
	for (size_t i = 0; i < vaddrs->count; i++)
		*APPEND(starts.items, starts.count) = vaddrs->items[i];
	mark_reachable(&code, &starts, OWNER_CALLER);
	for (const struct flow_step *step = code.steps; step < code.steps + code.count; step++) {
		const struct instruction *jump = &step->instruction;
		const struct flow_step *target = step_at(&code, jump->target);

		if (jump->flow == FLOW_CALL || !target ||
		    !number_list_contains(vaddrs, jump->target))
			continue;
		if (step->is_reached && step->owner != OWNER_CALLER)
			return true;
		/* The target is the caller's code, so some paths to it may not make the call. */
		if (target->owner == OWNER_CALLER && !has_code_ahead(&code, target))
			return true;
	}
	return false;
}
