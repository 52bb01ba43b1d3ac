/* A probe's fields, read from user space. The process that is read is this one. */
#include <unistd.h>

#include "tests/unit/assert_value.h"
#include "tests/unit/own_memory.h"
#include "tracer/capture/poll/remote_read.h"

#define UNMAPPED 0x10000
#define READER RELEASED_BY(remote_reader_release) struct remote_reader
#define FIELDS \
	"number: [u64, o, 0], text: {kind: bytes, data: [ptr, o, 8], count: [u64, o, 16], max: 8}"

struct object {
	uint64_t number;
	const char *text;
	uint64_t length;
};

static const struct value *remote_read(struct remote_reader *remote_reader,
				       const struct own_probe *probe, uintptr_t address)
{
	return remote_read_fields(remote_reader, (uint32_t)getpid(), probe->profile,
				  probe->profile->probes, address);
}

static void test_the_address_stands_for_the_argument_wherever_the_site_has_that(void **state)
{
	SCOPED(own_probe) probe = own_probe_create("o: [u64, rsi, 24]", FIELDS);
	struct object object = { 7, "a long name", 6 };
	READER remote_reader = { 0 };
	const struct value *values = remote_read(&remote_reader, probe, (uintptr_t)&object);

	(void)state;
	assert_non_null(values);
	assert_number(values[0], 7);
	assert_bytes(values[1], KNOWN, "a long");

	object = (struct object){ 8, "a long name", 11 };
	values = remote_read(&remote_reader, probe, (uintptr_t)&object);
	assert_number(values[0], 8);
	assert_bytes(values[1], CUT, "a long n");
	assert_int_equal(remote_reader.plan_count, 1);
}

static void test_what_cannot_be_read_gives_nothing(void **state)
{
	SCOPED(own_probe) probe = own_probe_create("o: rdi", FIELDS);
	SCOPED(own_probe) pair = own_probe_create("o: rdi, other: rsi", FIELDS);
	struct object object = { 7, (const char *)UNMAPPED, 6 };
	READER remote_reader = { 0 };
	const struct value *values = remote_read(&remote_reader, probe, (uintptr_t)&object);

	(void)state;
	assert_number(values[0], 7);
	assert_state(values[1], UNKNOWN);
	assert_null(remote_read(&remote_reader, probe, UNMAPPED));
	assert_null(remote_read(&remote_reader, pair, (uintptr_t)&object));
	assert_false(remote_reader.was_refused);

	/* Such a number may be another process's here. */
	assert_null(remote_read_fields(&remote_reader, (uint32_t)getpid() | HIT_PID_FOREIGN,
				       probe->profile, probe->profile->probes, (uintptr_t)&object));
	assert_true(remote_reader.was_refused);
}

static void test_runs_that_disagree_are_not_believed(void **state)
{
	SCOPED(own_probe) probe = own_probe_create("o: rdi", FIELDS);
	struct object object = { 7, "name", 4 };
	READER remote_reader = { 0 };

	(void)state;
	assert_non_null(remote_read(&remote_reader, probe, (uintptr_t)&object));
	/* The first workspace's length is whole while the second is filled, but not while it is
	 * itself. */
	object.text = (const char *)&remote_reader.scratches[0]->length;
	object.length = sizeof(remote_reader.scratches[0]->length);
	assert_null(remote_read(&remote_reader, probe, (uintptr_t)&object));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			test_the_address_stands_for_the_argument_wherever_the_site_has_that),
		cmocka_unit_test(test_what_cannot_be_read_gives_nothing),
		cmocka_unit_test(test_runs_that_disagree_are_not_believed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
