/* The loader of probe specs. A refusal must name the file. */
#include "schema/base/scoped.h"
#include "symgen/compile/spec/spec.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	RELEASED_BY(spec_set_release) struct spec_set specs = { 0 };
	struct error err = { 0 };

	harness_replace_fd(STDIN_FILENO, data, size);
	REQUIRE(spec_set_load(&specs, "/dev/stdin", &err) || strstr(err.message, "/dev/stdin"));
	return 0;
}
