/* The profile loader. What loads must be written back the same, and be safe to make plans of. */
#include "schema/profile/profile_load.h"
#include "schema/profile/profile_save.h"
#include "tests/fuzz/harness.h"
#include "tracer/assemble/assembler.h"
#include "tracer/capture/plan/plan.h"

static void make_plans(const struct profile *profile)
{
	SCOPED(assembler) assembler = assembler_create(&(struct assembler_options){ 0 });
	struct error err;

	assembler_check_profile(profile, &err);
	for (const struct probe *probe = profile->probes;
	     probe < profile->probes + profile->probe_count; probe++) {
		SCOPED(plan) plan = plan_compile(profile, probe, probe->sites, &err);

		if (plan && assembler_knows(probe))
			assembler_bind(assembler, profile, probe, &err);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	RELEASED_BY(buffer_release) struct buffer first = { 0 }, second = { 0 };
	struct error err = { 0 };
	SCOPED(profile) profile = profile_parse((const char *)data, size, "fuzzed", &err);
	SCOPED(profile) again = NULL;

	if (!profile) {
		REQUIRE(strstr(err.message, "fuzzed"));
		return 0;
	}
	make_plans(profile);
	profile_format(profile, &first);
	again = profile_parse(first.bytes, first.length, "written", &err);
	REQUIRE(again);
	profile_format(again, &second);
	REQUIRE(!strcmp(buffer_string(&first), buffer_string(&second)));
	return 0;
}
