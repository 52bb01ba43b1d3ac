#include "tests/unit/assert_text.h"
#include "tracer/capture/container.h"
#include "tracer/capture/same_file.h"

#include <sys/mman.h>

#include "schema/base/scoped.h"

#define ID "3f9a0c1b2d4e5f60718293a4b5c6d7e8f90123456789abcdef0123456789abcd"
#define OUTER_ID "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"

static void test_names_by_cgroup(void **state)
{
	static const char *const cases[][2] = {
		{ "0::/system.slice/docker-" ID ".scope\n", "3f9a0c1b2d4e" },
		{ "12:pids:/docker/" ID "\n0::/\n", "3f9a0c1b2d4e" },
		{ "0::/system.slice/ceph-4b5c8c0a-ff60-454b-a1b4-9747aa737d19@osd.3.service/"
		  "libpod-payload-" ID "\n",
		  "3f9a0c1b2d4e" },
		{ "0::/docker/" OUTER_ID "/kubepods.slice/cri-containerd-" ID ".scope\n",
		  "3f9a0c1b2d4e" },
		{ "0::/system.slice/snap.microceph.osd.service\n", "snap:microceph" },
		{ "0::/lxc.payload.storage-1/system.slice/ceph-osd@0.service\n", "lxc:storage-1" },
		{ "0::/lxc/101/ns/init.scope\n", "lxc:101" },
		{ "0::/system.slice/system-ceph\\x2dosd.slice/ceph-osd@3.service\n", "none" },
		{ "", "none" },
	};
	RELEASED_BY(arena_release) struct arena arena = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(container_from_cgroups(cases[i][0], &arena) ?: "none",
				    cases[i][1]);
}

static void test_a_file_is_itself_and_not_its_copy(void **state)
{
	static const char content[8192] = "alike";
	SCOPED_FD file = memfd_create("file", 0);
	SCOPED_FD copy = memfd_create("file", 0);
	SCOPED_FD again = dup(file);
	struct error err;
	bool is_same;

	(void)state;
	assert_int_equal(write(file, content, sizeof(content)), sizeof(content));
	assert_int_equal(write(copy, content, sizeof(content)), sizeof(content));
	assert_true(same_file_find_out(file, again, &is_same, &err) && is_same);
	assert_true(same_file_find_out(file, copy, &is_same, &err) && !is_same);
	assert_int_equal(ftruncate(file, 0), 0);
	assert_false(same_file_find_out(file, again, &is_same, &err));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_names_by_cgroup),
		cmocka_unit_test(test_a_file_is_itself_and_not_its_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
