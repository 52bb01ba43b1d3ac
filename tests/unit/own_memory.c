#include "tests/unit/own_memory.h"

#include <stdio.h>
#include <sys/uio.h>

#include "schema/profile/profile_load.h"
#include "tests/unit/assert_text.h"

static unsigned read_count;

/* Like the kernel's helpers, these fail where the memory is not mapped. */
static long bpf_probe_read_user(void *to, uint64_t length, const void *from)
{
	struct iovec local = { to, length }, remote = { (void *)from, length };

	read_count++;
	return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)length ? 0 : -1;
}

static long bpf_probe_read_user_str(void *to, uint64_t room, const void *from)
{
	char *text = to;

	for (uint64_t i = 0; i + 1 < room; i++) {
		if (bpf_probe_read_user(text + i, 1, (const char *)from + i) != 0)
			return -1;
		if (!text[i])
			return (long)i + 1;
	}
	text[room - 1] = '\0';
	return (long)room;
}

#include "bpf/plan_steps.h"

struct own_probe *own_probe_create(const char *arguments, const char *fields_format, ...)
{
	struct own_probe *probe = NEW(struct own_probe);
	SCOPED_FREE char *text = NULL;
	char fields[16384];
	struct error err;
	va_list numbers;

	va_start(numbers, fields_format);
	vsnprintf(fields, sizeof(fields), fields_format, numbers);
	va_end(numbers);
	text = memory_printf(
		"{format: " PROFILE_FORMAT ", build_id: ab, architecture: x86_64, file: f,"
		" probes: [{name: p, source: s, group: g, function: f, sites: [{offset: "
		"0, bytes: aa, args: {%s}}], fields: {%s}}]}",
		arguments, fields);
	probe->profile = profile_parse(text, strlen(text), "test", &err);
	if (probe->profile)
		probe->plan = plan_compile(probe->profile, probe->profile->probes,
					   probe->profile->probes->sites, &err);
	if (!probe->plan) {
		fail_msg("%s", err.message);
		abort();
	}
	probe->scratch = NEW(struct scratch);
	return probe;
}

void own_probe_destroy(struct own_probe *probe)
{
	hit_decoder_release(&probe->decoder);
	plan_destroy(probe->plan);
	profile_destroy(probe->profile);
	free(probe->scratch);
	free(probe);
}

const struct value *own_probe_fire(struct own_probe *probe, const void *rdi, uint64_t rsi)
{
	const struct architecture *architecture = probe->profile->architecture;
	const struct read_plan *steps = &probe->plan->steps;
	uint8_t *body = probe->scratch->hit + sizeof(struct hit_header);
	uint64_t registers[PLAN_MAX_REGISTERS] = { 0 };
	uint32_t count = 0;

	registers[register_by_name(architecture, "rdi")->word] = (uintptr_t)rdi;
	registers[register_by_name(architecture, "rsi")->word] = rsi;
	for (size_t i = 0; i < PLAN_MAX_REGISTERS; i++) {
		if (steps->register_mask & 1ull << i)
			memcpy(body + sizeof(uint64_t) * count++, &registers[i], sizeof(uint64_t));
	}
	read_count = 0;
	plan_begin(probe->scratch, steps->first_step, count);
	for (bool more = steps->first_step != STEP_END; more;)
		more = plan_step(probe->scratch, steps);
	probe->reads = read_count;
	assert_true(probe->scratch->length < HIT_MAX_BYTES);
	return hit_decode(&probe->decoder, probe->plan, body,
			  probe->scratch->length - sizeof(struct hit_header));
}
