#include "tests/unit/assert_text.h"
#include "tracer/capture/host/daemon.h"

static int64_t id_of(const char *line)
{
	char words[256];
	size_t length = strlen(line) + 1;

	for (size_t i = 0; i < length; i++)
		words[i] = line[i] == ' ' ? '\0' : line[i];
	return osd_id_from_command_line(words, length);
}

static void test_every_way_to_name_an_osd(void **state)
{
	(void)state;
	assert_int_equal(id_of("ceph-osd -i 0"), 0);
	assert_int_equal(id_of("/usr/bin/ceph-osd -f --cluster ceph --id 12 --setuser ceph"), 12);
	assert_int_equal(id_of("ceph-osd --id=7"), 7);
	assert_int_equal(id_of("/usr/bin/ceph-osd -n osd.3 -f"), 3);
	assert_int_equal(id_of("ceph-osd --name=osd.41"), 41);
}

static void test_what_only_looks_like_one(void **state)
{
	(void)state;
	assert_int_equal(id_of("podman run --entrypoint /usr/bin/ceph-osd image -n osd.3"), -1);
	assert_int_equal(id_of("ceph-mon -i 0"), -1);
	assert_int_equal(id_of("ceph-osd --identity 4"), -1);
	assert_int_equal(id_of("ceph-osd -i 3x"), -1);
	assert_int_equal(id_of("ceph-osd -i"), -1);
	assert_int_equal(osd_id_from_command_line("", 0), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_way_to_name_an_osd),
		cmocka_unit_test(test_what_only_looks_like_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
