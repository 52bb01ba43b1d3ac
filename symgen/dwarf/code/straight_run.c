#include "symgen/dwarf/code/straight_run.h"

#include "schema/base/memory.h"
#include "symgen/dwarf/code/convention.h"
#include "symgen/elf/code/landing_pads.h"
#include "symgen/elf/code/machine_code.h"

/* Whether the function has moved the stack pointer at some instruction. */
enum stack_state {
	STACK_AS_CALLED = 1,
	STACK_HAS_FRAME = 2,
	STACK_UNKNOWN = STACK_AS_CALLED | STACK_HAS_FRAME,
};

struct function_code {
	const struct module *module;
	bool has_exact_frames;	    /* clang does not always describe an epilogue */
	struct number_list vaddrs;  /* of all its instructions, in the order of its ranges */
	struct number_list entries; /* jump targets, landing pads and starts of ranges */
	unsigned computed_jumps;    /* the stack_state values at its indirect jumps, ORed */
};

static void function_code_release(struct function_code *code)
{
	number_list_release(&code->vaddrs);
	number_list_release(&code->entries);
}

static enum stack_state stack_state_at(const struct function_code *code, uint64_t vaddr)
{
	struct location_term as_called =
		convention_call_frame(code->module->binary->file->architecture);
	SCOPED_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *rule;
	size_t count;

	if (!code->has_exact_frames || !code->module->frames ||
	    dwarf_cfi_addrframe(code->module->frames, vaddr, &frame) != 0 ||
	    dwarf_frame_cfa(frame, &rule, &count) != 0 || count != 1 || rule->atom != DW_OP_bregx)
		return STACK_UNKNOWN;
	if (rule->number == as_called.base->dwarf_number &&
	    (int64_t)rule->number2 == as_called.offsets[0])
		return STACK_AS_CALLED;
	return STACK_HAS_FRAME;
}

/*
 * Whether control can jump to VADDR. An indirect jump may target any instruction with the same
 * stack state. So a tail call cannot target code that has a frame, and a switch in such code cannot
 * target code without one.
 */
static bool is_entry(const struct function_code *code, uint64_t vaddr)
{
	return number_list_contains(&code->entries, vaddr) ||
	       (code->computed_jumps & stack_state_at(code, vaddr));
}

static bool read_range(struct function_code *code, uint64_t start, uint64_t end, struct error *err)
{
	const struct binary *binary = code->module->binary;
	struct instruction instruction;

	*APPEND(code->entries.items, code->entries.count) = start;
	if (!landing_pads_add(binary, start, &code->entries))
		return error_set(err, "the function's exception tables cannot be read");
	for (uint64_t at = start; at < end; at += instruction.size_bytes) {
		if (!machine_code_read(binary, at, &instruction))
			return error_set(err, "the function has instructions that are not known");
		if (instruction.flow == FLOW_COMPUTED_JUMP)
			code->computed_jumps |= stack_state_at(code, at);
		*APPEND(code->vaddrs.items, code->vaddrs.count) = at;
		if (instruction.target)
			*APPEND(code->entries.items, code->entries.count) = instruction.target;
	}
	return true;
}

static bool read_function(struct function_code *code, struct instance *instance, struct error *err)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	if (instance->is_thunk)
		return read_range(code, instance->vaddr,
				  instance->vaddr + instance->symbol->size_bytes, err);
	while ((next = die_ranges(&instance->outer, next, &base, &start, &end)) > 0) {
		if (!read_range(code, start, end, err))
			return false;
	}
	return true;
}

bool straight_run_find(const struct module *module, struct instance *instance,
		       struct straight_run *run, struct error *err)
{
	RELEASED_BY(function_code_release)
	struct function_code code = { .module = module,
				      .has_exact_frames = die_is_from_gcc(&instance->outer) };
	size_t site = 0, first, last;
	const uint64_t *vaddrs;

	if (!read_function(&code, instance, err))
		return false;
	vaddrs = code.vaddrs.items;
	while (site < code.vaddrs.count && vaddrs[site] != instance->vaddr)
		site++;
	if (site == code.vaddrs.count)
		return error_set(err, "no instruction of the function begins there");
	first = last = site;
	while (first && site - first < MAX_RUN_STEPS && !is_entry(&code, vaddrs[first]))
		first--;
	while (last + 1 < code.vaddrs.count && last - site < MAX_RUN_STEPS &&
	       !is_entry(&code, vaddrs[last + 1]))
		last++;
	*run = (struct straight_run){ .count = last - first + 1, .site = site - first };
	memcpy(run->vaddrs, vaddrs + first, run->count * sizeof(*vaddrs));
	return true;
}
