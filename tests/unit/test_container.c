#include "tests/unit/assert_text.h"
#include "tracer/capture/host/container.h"
#include "tracer/capture/target/same_file.h"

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

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct container_names container = { 0 };

		container_from_cgroups(cases[i][0], &container);
		assert_string_equal(container.id[0] ? container.id : "none", cases[i][1]);
	}
}

static void test_only_local_mounts_are_walked(void **state)
{
	static const char mounts[] = "1 0 8:1 / / rw shared:1 - xfs /dev/sda1 rw\n"
				     "2 1 0:9 / /etc/pve rw - fuse /dev/fuse rw\n"
				     "3 1 0:8 / /srv rw - nfs4 filer:/srv rw\n"
				     "4 3 0:7 / /srv/local rw - tmpfs tmpfs rw\n"
				     "5 1 252:0 / /var/lib/docker rw - ext4 /dev/rbd0 rw\n"
				     "6 1 0:6 / /a\\040b rw - ceph :/ rw\n";
	static const char *const refused[] = {
		"/etc/pve",    "/etc/pve/ceph.conf", "/srv/local/f",  "/var/lib/docker/f", "/a b/f",
		"/etc//pve/f", "/etc/./pve/f",	     "/tmp/../srv/f", "etc/ceph.conf",	   "",
	};

	(void)state;
	assert_true(mounts_are_local(mounts, "/etc/ceph/ceph.conf"));
	assert_true(mounts_are_local(mounts, "/etc/pve.conf"));
	assert_true(mounts_are_local(mounts, "/dev/disk/by-partlabel/ceph\\x20block"));
	assert_true(mounts_are_local(mounts, "/dev/mapper/osd (deleted)"));
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_false(mounts_are_local(mounts, refused[i]));
	assert_false(mounts_are_local("1 0 0:5 / / rw - nfs filer:/root rw\n", "/etc/f"));
	assert_false(mounts_are_local("2 1 0:4 / /etc rw - tmpfs tmpfs rw\n", "/etc/f"));
	assert_false(mounts_are_local("1 - ext4\n", "/etc/f"));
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
	assert_true(same_file_compare(file, again, &is_same, &err) && is_same);
	assert_true(same_file_compare(file, copy, &is_same, &err) && !is_same);
	assert_int_equal(ftruncate(file, 0), 0);
	assert_false(same_file_compare(file, again, &is_same, &err));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_names_by_cgroup),
		cmocka_unit_test(test_only_local_mounts_are_walked),
		cmocka_unit_test(test_a_file_is_itself_and_not_its_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
