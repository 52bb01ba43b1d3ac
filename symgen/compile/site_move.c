#include "symgen/compile/site_move.h"

#include <inttypes.h>

#include "schema/cli/log.h"
#include "schema/profile/profile_safety.h"
#include "symgen/compile/clobber.h"
#include "symgen/dwarf/code/straight_run.h"
#include "symgen/elf/code/machine_code.h"

struct site_mover {
	const struct site_moves *moves;
	const struct spec *spec;
	const struct probe_arguments *arguments;
	const struct binary *binary;
	const struct probe *probe;
	struct site *site;
	struct straight_run run;
};

/* A possible new site, and the instructions between it and the start of the call. */
struct site_candidate {
	int64_t distance_bytes;
	struct effects passed[MAX_RUN_STEPS];
	size_t passed_count;
	size_t lost_arguments; /* clobbered by the move; only optional fields use them */
};

static bool must_keep_order(const struct spec *spec, const char *a, const char *b)
{
	for (size_t i = 0; i < spec->span_count; i++) {
		if (span_has_probe(&spec->spans[i].span, a) &&
		    span_has_probe(&spec->spans[i].span, b))
			return true;
	}
	return !strcmp(a, b);
}

/* The order of probes on one instruction is undefined, so sites may neither meet nor cross. */
static bool check_order(const struct site_mover *mover, uint64_t to_offset, struct error *err)
{
	uint64_t from_offset = mover->site->file_offset;

	for (size_t i = 0; i < mover->moves->count; i++) {
		const struct site_move *other = &mover->moves->items[i];

		if (other->from_offset != from_offset &&
		    min_u64(from_offset, to_offset) <=
			    max_u64(other->from_offset, other->to_offset) &&
		    max_u64(from_offset, to_offset) >=
			    min_u64(other->from_offset, other->to_offset) &&
		    must_keep_order(mover->spec, mover->probe->name, other->probe))
			return error_set(err, "it would change places with a site of probe %s",
					 other->probe);
	}
	return true;
}

static bool is_lost(const struct site_mover *mover, const struct site_candidate *candidate,
		    const struct argument *argument)
{
	for (size_t i = 0; i < candidate->passed_count; i++) {
		if (argument_is_clobbered(argument, &mover->probe->fields,
					  mover->binary->file->architecture, &candidate->passed[i]))
			return true;
	}
	return false;
}

static bool check_arguments(const struct site_mover *mover, struct site_candidate *candidate,
			    struct error *err)
{
	for (size_t i = 0; i < mover->site->argument_count; i++) {
		const struct argument *argument = &mover->site->arguments[i];

		if (!is_lost(mover, candidate, argument))
			continue;
		if (arguments_is_required(mover->arguments, argument->name))
			return error_set(err, "%s, or memory that it points to, may change",
					 argument->name);
		candidate->lost_arguments++;
	}
	return true;
}

/* DIRECTION is 1 or -1. ERR says what is wrong on that side. */
static bool find_candidate(const struct site_mover *mover, int direction,
			   struct site_candidate *candidate, struct error *err)
{
	const struct straight_run *run = &mover->run;
	uint64_t offset = mover->site->file_offset;
	size_t at = run->site;
	struct error ignored;

	*candidate = (struct site_candidate){ 0 };
	do {
		size_t next = at + (size_t)direction;

		if (next >= run->count && candidate->passed_count == MAX_RUN_STEPS)
			return error_set(err, "none of the nearest %d instructions is safe",
					 MAX_RUN_STEPS);
		if (next >= run->count)
			return error_set(err, "a jump may enter the code");
		if (!machine_code_effects(mover->binary, run->vaddrs[min_u64(at, next)],
					  &candidate->passed[candidate->passed_count++]))
			return error_set(
				err,
				"there is a branch, or an instruction whose effects are not known");
		at = next;
		candidate->distance_bytes = (int64_t)(run->vaddrs[at] - run->vaddrs[run->site]);
	} while (!site_check_safe(mover->binary->file, offset + candidate->distance_bytes,
				  &ignored));
	return check_order(mover, offset + candidate->distance_bytes, err) &&
	       check_arguments(mover, candidate, err);
}

static void move_to(const struct site_mover *mover, const struct site_candidate *candidate)
{
	const char *program_counter = mover->binary->file->architecture->program_counter;
	struct site *site = mover->site;
	size_t total = site->argument_count;

	site->argument_count = 0;
	for (size_t i = 0; i < total; i++) {
		struct argument argument = site->arguments[i];
		struct ref *location = &argument.location;

		if (is_lost(mover, candidate, &argument))
			continue;
		if (!argument.is_constant && !strcmp(location->base, program_counter)) {
			if (!location->offset_count)
				*location = (struct ref){
					{ SCALAR_ADDRESS, 64, 0 }, location->base, 1, { 0 }
				};
			location->offsets[0] -= (int32_t)candidate->distance_bytes;
		}
		site->arguments[site->argument_count++] = argument;
	}
	log_debug("probe %s: moving the site at offset 0x%" PRIx64 " by %" PRId64
		  " bytes, which makes %zu optional arguments unknown",
		  mover->probe->name, site->file_offset, candidate->distance_bytes,
		  candidate->lost_arguments);
	site->file_offset += candidate->distance_bytes;
	site->byte_count = elf_file_read_vaddr(
		mover->binary->file, mover->run.vaddrs[mover->run.site] + candidate->distance_bytes,
		site->bytes, SITE_BYTES);
}

/* Some hosts refuse a site on a call instruction, but losing a field is worse. */
static size_t penalty(const struct site_mover *mover, const struct site_candidate *candidate)
{
	return 2 * candidate->lost_arguments +
	       site_may_break_shadow_stack(mover->binary->file,
					   mover->site->file_offset + candidate->distance_bytes);
}

/* Moves the site only to a candidate whose penalty is below LIMIT. */
static bool move(struct site_mover *mover, struct instance *instance, size_t limit,
		 struct error *err)
{
	struct error why_not_after, why_not_before;
	struct site_candidate after, before;
	bool has_after, has_before;

	if (!straight_run_find(mover->arguments->module, instance, &mover->run, err))
		return false;
	has_after = find_candidate(mover, 1, &after, &why_not_after);
	has_before = find_candidate(mover, -1, &before, &why_not_before);
	if (!has_after && !has_before)
		return error_set(err, "before it, %s; after it, %s", why_not_before.message,
				 why_not_after.message);
	if (has_before && (!has_after || penalty(mover, &before) < penalty(mover, &after)))
		after = before;
	if (penalty(mover, &after) < limit)
		move_to(mover, &after);
	return true;
}

static bool place_site(struct site_mover *mover, size_t index, struct error *err)
{
	const struct elf_file *elf = mover->binary->file;
	uint64_t offset = mover->site->file_offset;
	struct instance *instance;
	struct error why;

	/* A USDT site cannot move: its semaphore and arguments hold only at the note's address. */
	if (mover->arguments->usdt.site_count)
		return site_check_safe(elf, offset, err) && check_order(mover, offset, err);
	instance = &mover->arguments->function.instances.items[index];
	if (site_check_safe(elf, offset, err)) {
		if (site_may_break_shadow_stack(elf, offset))
			move(mover, instance, 1, &why);
		return mover->site->file_offset != offset || check_order(mover, offset, err);
	}
	if (move(mover, instance, SIZE_MAX, &why))
		return true;
	error_wrap(&why, "%s, and the site cannot be moved", err->message);
	*err = why;
	return error_remedy(err, "Probe its caller, or a function that it calls; or add 'optional: "
				 "true' to the field whose value may differ.");
}

bool sites_make_safe(struct site_moves *moves, const struct spec *spec,
		     const struct probe_arguments *arguments, struct probe *probe,
		     struct error *err)
{
	struct site_mover mover = { .moves = moves,
				    .spec = spec,
				    .arguments = arguments,
				    .binary = arguments->module->binary,
				    .probe = probe };
	size_t first = moves->count;

	for (size_t i = 0; i < probe->site_count; i++) {
		uint64_t offset = probe->sites[i].file_offset;

		*APPEND(moves->items, moves->count) =
			(struct site_move){ probe->name, offset, offset };
	}
	for (size_t i = 0; i < probe->site_count; i++) {
		mover.site = &probe->sites[i];
		if (!place_site(&mover, i, err)) {
			moves->count = first;
			return false;
		}
		moves->items[first + i].to_offset = mover.site->file_offset;
	}
	return true;
}
