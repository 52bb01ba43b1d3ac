/* The sampler on this very process, and its cgroups and devices on made-up trees. */
#include "tests/unit/assert_value.h"
#include "tracer/capture/sample/devices.h"
#include "tracer/capture/sample/sampler.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "schema/base/clock.h"
#include "tracer/capture/host/procfs.h"

#define PID 4242
#define SPIN_NS (30 * NS_PER_MS)

struct tree {
	char root[64];
	struct kernel_files files;
	struct cgroup_set cgroups;
	struct cgroup_history history;
};

/* Runs in the tree. Rewrites keep a file's inode, as the kernel does. */
static void shell(const struct tree *tree, const char *script)
{
	SCOPED_FREE char *command = memory_printf(
		"set -e; cd %s; put() { mkdir -p \"${1%%/*}\"; echo \"$2\" >\"$1\"; }; %s",
		tree->root, script);

	assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
}

static int create_tree(void **state)
{
	struct tree *tree = *state = NEW(struct tree);

	tree->files.max_open = 4;
	strcpy(tree->root, "/tmp/test_sampler-XXXXXX");
	return !mkdtemp(tree->root);
}

static int destroy_tree(void **state)
{
	struct tree *tree = *state;

	shell(tree, "rm -r \"$PWD\"");
	kernel_files_release(&tree->files);
	cgroup_set_release(&tree->cgroups);
	cgroup_history_release(&tree->history);
	free(tree);
	return 0;
}

static const struct cgroup *locate(struct tree *tree, enum cgroup_controller controller,
				   const char *v1_name, const char *name, const char *mountinfo)
{
	struct cgroup *cgroup = &tree->cgroups.of[controller];

	*cgroup = (struct cgroup){ .name = memory_strdup(name), .is_v2 = !v1_name, .moves = 1 };
	cgroup_locate(cgroup, v1_name, PID, tree->root, mountinfo);
	return cgroup;
}

static struct sample limits_of(struct tree *tree)
{
	struct sample sample = { 0 };

	cgroup_limits_sample(&tree->history, &tree->cgroups, &tree->files, &sample);
	return sample;
}

static void test_the_ancestor_that_throttles_is_described(void **state)
{
	struct tree *tree = *state;
	struct sample sample;

	shell(tree, "put cg/pod/osd/cgroup.procs 4242; put cg/pod/osd/cpu.max '5000 10000';"
		    "put cg/pod/osd/cpu.stat 'nr_periods 9\nnr_throttled 7\nthrottled_usec 1';"
		    "put cg/pod/cpu.max 'max 100000';"
		    "put cg/pod/cpu.stat 'nr_periods 0\nnr_throttled 0\nthrottled_usec 0'");
	locate(tree, CGROUP_CPU, NULL, "/pod/osd", "1 0 0:1 / /cg rw - cgroup2 none rw\n");
	sample = limits_of(tree);
	assert_number(sample.measures[HOST_CPU_LIMIT], 500000);
	assert_state(sample.measures[HOST_THROTTLED_PERIODS], UNKNOWN);

	shell(tree, "put cg/pod/cpu.max '200000 100000';"
		    "put cg/pod/cpu.stat 'nr_periods 10\nnr_throttled 8\nthrottled_usec 900'");
	sample = limits_of(tree);
	assert_number(sample.measures[HOST_CPU_LIMIT], 2000000);
	assert_number(sample.measures[HOST_CPU_PERIODS], 10);
	assert_number(sample.measures[HOST_THROTTLED_PERIODS], 8);
	assert_number(sample.measures[HOST_THROTTLED], 900);

	sample = limits_of(tree);
	assert_number(sample.measures[HOST_CPU_LIMIT], 500000);
	assert_number(sample.measures[HOST_THROTTLED_PERIODS], 0);

	shell(tree, "put cg/pod/cpu.max 'max 100000'; put cg/pod/osd/cpu.max 'max 10000'");
	sample = limits_of(tree);
	assert_number(sample.measures[HOST_CPU_LIMIT], 500000);
	assert_state(limits_of(tree).measures[HOST_CPU_LIMIT], ABSENT);
}

static void test_v2_has_two_limits_on_memory(void **state)
{
	struct tree *tree = *state;
	struct sample sample;

	shell(tree, "put cg/osd/cgroup.procs 4242; put cg/osd/memory.max 8192;"
		    "put cg/osd/memory.high max; put cg/osd/memory.events.local 'high 1\nmax 1'");
	locate(tree, CGROUP_MEMORY, NULL, "/osd", "1 0 0:1 / /cg rw - cgroup2 none rw\n");
	sample = limits_of(tree);
	assert_number(sample.measures[HOST_MEMORY_LIMIT], 8192);
	shell(tree, "put cg/osd/memory.high 4096; put cg/osd/memory.events.local 'high 6\nmax 3'");
	sample = limits_of(tree);
	assert_number(sample.measures[HOST_MEMORY_LIMIT], 4096);
	assert_number(sample.measures[HOST_MEMORY_LIMIT_HITS], 7);
}

static void test_v1_with_shared_hierarchies_and_odd_names(void **state)
{
	static const char mounts[] = "1 0 0:1 / /cpuset rw - cgroup none rw,cpuset\n"
				     "2 0 0:2 / /c\\040a rw shared:1 - cgroup none rw,cpu,cpuacct\n"
				     "3 0 0:3 / /m rw - cgroup none rw,memory\n";
	struct tree *tree = *state;
	struct sample sample;

	shell(tree,
	      "for top in cpuset 'c a' m; do"
	      "  put \"$top/release_agent\" ''; put \"$top/a/b/cgroup.procs\" 4242; done;"
	      "put 'c a/a/b/cpu.cfs_quota_us' -1; put 'c a/a/cpu.cfs_quota_us' 4000;"
	      "put 'c a/a/cpu.cfs_period_us' 100000; put 'c a/a/cpu.stat' 'throttled_time 1000';"
	      "put m/a/memory.limit_in_bytes 9223372036854771712;"
	      "put m/a/b/memory.limit_in_bytes 4096; put m/a/b/memory.failcnt 1;"
	      "put m/a/b/memory.memsw.failcnt 1");
	locate(tree, CGROUP_CPU, "cpu", "/a/b", mounts);
	locate(tree, CGROUP_MEMORY, "memory", "/a/b", mounts);
	limits_of(tree);
	shell(tree, "put 'c a/a/cpu.stat' 'throttled_time 8000'; put m/a/b/memory.failcnt 3;"
		    "put m/a/b/memory.memsw.failcnt 11");
	sample = limits_of(tree);
	assert_number(sample.measures[HOST_CPU_LIMIT], 40000);
	assert_number(sample.measures[HOST_THROTTLED], 7);
	assert_number(sample.measures[HOST_MEMORY_LIMIT], 4096);
	assert_number(sample.measures[HOST_MEMORY_LIMIT_HITS], 12);
	assert_state(sample.measures[HOST_CPU_PRESSURE], UNKNOWN);
}

static void test_a_cgroup_beside_our_namespace_is_searched_for(void **state)
{
	struct tree *tree = *state;
	const struct cgroup *cgroup;

	shell(tree,
	      "put 'cg/a/osd[1]/cgroup.procs' 42420; put 'cg/b/osd[1]/cgroup.procs' '7\n4242';"
	      "put 'cg/c/osd[1]/cgroup.procs' 14242");
	cgroup = locate(
		tree, CGROUP_CPU, NULL, "/../osd[1]",
		"1 0 0:1 / /own rw - cgroup2 none rw\n2 0 0:1 /../.. /cg rw - cgroup2 none rw\n");
	assert_true(cgroup->is_complete);
	assert_int_equal(cgroup->count, 2);
	assert_string_equal(cgroup->folders[0] + strlen(tree->root), "/cg/b/osd[1]");
}

static void test_what_is_out_of_reach_is_unknown(void **state)
{
	static const char mounts[] = "1 0 0:1 /pod /cg rw - cgroup2 none rw\n";
	struct tree *tree = *state;
	struct sample sample;

	shell(tree,
	      "put cg/cgroup.events ''; put cg/osd/cgroup.procs 4242; put cg/cpu.max 'max 1'");
	assert_int_equal(locate(tree, CGROUP_CPU, NULL, "/pod/osd", mounts)->count, 2);
	assert_int_equal(locate(tree, CGROUP_MEMORY, NULL, "/podium/osd", mounts)->count, 0);
	assert_int_equal(locate(tree, CGROUP_UNIFIED, NULL, "/../pod/osd", mounts)->count, 0);
	sample = limits_of(tree);
	assert_state(sample.measures[HOST_CPU_LIMIT], UNKNOWN);
	assert_state(sample.measures[HOST_MEMORY_LIMIT], UNKNOWN);
	assert_state(cgroup_set_is_frozen(&tree->cgroups, &tree->files), UNKNOWN);
}

static void test_a_volume_is_named_with_its_disks(void **state)
{
	struct tree *tree = *state;
	SCOPED_FREE char *folder = memory_printf("%s/dm-3", tree->root);
	RELEASED_BY(block_device_release) struct block_device device;
	struct value record[DEVICE_MEMBER_COUNT] = { 0 };

	shell(tree, "put dm-3/dev 253:3; put dm-3/queue/rotational 0; mkdir dm-3/slaves;"
		    "put sdb/dev 8:16; put sdb/queue/rotational 1; put sdb/sdb2/partition 2;"
		    "put sdb/sdb3/partition 3; put sdc/dev 8:32; put sdc/queue/rotational 0;"
		    "ln -s ../../sdb/sdb2 ../../sdb/sdb3 ../../sdc dm-3/slaves;"
		    "put dm-3/stat '  1 0 8 4294967290  5 0 8 1  0 1 1  0 0 0 0  0 0'");
	block_device_init(&device, folder);
	assert_string_equal(device.name, "dm-3 (sdb, sdc)");
	assert_int_equal(device.disk_count, 3);
	assert_int_equal(device.disks[1], makedev(8, 16));
	block_device_sample(&device, &tree->files, record);
	shell(tree, "put dm-3/stat '  3 0 24 5  9 0 16 31  6 21 1  0 0 0 0  0 0'");
	block_device_sample(&device, &tree->files, record);
	assert_bytes(record[DEVICE_CLASS], KNOWN, "hdd");
	assert_number(record[DEVICE_READ_BYTES], 8192);
	assert_number(record[DEVICE_WRITE_TIME], 30000);
	assert_number(record[DEVICE_BUSY_TIME], 20000);
	assert_number(record[DEVICE_IN_FLIGHT], 6);
	assert_state(record[DEVICE_READ_TIME], UNKNOWN); /* it has wrapped around */
	assert_state(record[DEVICE_FLUSHES], UNKNOWN);
}

static void test_a_device_is_nvme_only_if_all_its_disks_are(void **state)
{
	struct tree *tree = *state;
	SCOPED_FREE char *folder = memory_printf("%s/dm-3", tree->root);
	RELEASED_BY(block_device_release) struct block_device pure;
	RELEASED_BY(block_device_release) struct block_device mixed;

	shell(tree, "put dm-3/dev 253:3; put nvme0n1/dev 259:0; put nvme0n1/queue/rotational 0;"
		    "put sdc/dev 8:32; put sdc/queue/rotational 0;"
		    "mkdir dm-3/slaves; ln -s ../../nvme0n1 dm-3/slaves");
	block_device_init(&pure, folder);
	shell(tree, "ln -s ../../sdc dm-3/slaves");
	block_device_init(&mixed, folder);
	assert_string_equal(pure.class, "nvme");
	assert_string_equal(mixed.class, "ssd");
}

/* The device that this process, with an OSD's descriptors, has if `block` links to TARGET. */
static dev_t device_behind(struct tree *tree, const char *target)
{
	SCOPED_FREE char *script = memory_printf("ln -sfn \"%s\" osd/block", target);
	SCOPED_FD top = open(tree->root, O_RDONLY);
	SCOPED_FD folder = openat(top, "osd", O_RDONLY);
	SCOPED_FD fsid = openat(folder, "fsid", O_RDONLY);
	SCOPED_FD data = openat(top, "disks/data", O_RDONLY);
	struct osd_devices devices;
	bool is_complete;

	assert_true(fsid >= 0 && data >= 0);
	shell(tree, script);
	is_complete = osd_devices_find((uint32_t)getpid(), &devices);
	assert_true(devices.has_role[ROLE_DATA] && !devices.has_role[ROLE_DB]);
	assert_int_equal(is_complete, devices.numbers[ROLE_DATA] != 0);
	return devices.numbers[ROLE_DATA];
}

/* /proc stands for a file system whose server could hang. */
static void test_links_to_a_device_are_followed_only_on_local_file_systems(void **state)
{
	struct tree *tree = *state;
	struct stat status;

	shell(tree, "put osd/fsid 1; put disks/data 1; put disks/other 1; ln -s disks volumes;"
		    "ln -s ../volumes/./data disks/by-name; ln -s \"/proc/self/root$PWD\" detour");
	assert_int_equal(stat(tree->root, &status), 0);
	assert_int_equal(device_behind(tree, "$PWD/disks/data"), status.st_dev);
	assert_int_equal(device_behind(tree, "../volumes//by-name"), status.st_dev);

	assert_int_equal(device_behind(tree, "../disks/other"), 0);
	assert_int_equal(device_behind(tree, "block"), 0);
	assert_int_equal(device_behind(tree, "$PWD/detour/disks/data"), 0);
	assert_int_equal(device_behind(tree, "../../../proc/self/root$PWD/disks/data"), 0);
}

static void test_a_disk_without_statistics_is_not_idle(void **state)
{
	struct tree *tree = *state;
	SCOPED_FREE char *folder = memory_printf("%s/sdb/sdb2", tree->root);
	RELEASED_BY(block_device_release) struct block_device device;
	struct value record[DEVICE_MEMBER_COUNT] = { 0 };

	shell(tree, "put sdb/dev 8:16; put sdb/queue/iostats 1; put sdb/sdb2/partition 2;"
		    "put sdb/sdb2/stat '0 0 0 0 0 0 0 0 0 0 0'");
	block_device_init(&device, folder);
	assert_string_equal(device.name, "sdb2");
	block_device_sample(&device, &tree->files, record);
	block_device_sample(&device, &tree->files, record);
	assert_number(record[DEVICE_WRITES], 0);
	assert_state(record[DEVICE_CLASS], UNKNOWN);
	shell(tree, "put sdb/queue/iostats 0");
	block_device_sample(&device, &tree->files, record);
	assert_state(record[DEVICE_WRITES], UNKNOWN);
}

static struct sample_target own_target(void)
{
	struct process_stat stat;

	assert_true(procfs_stat((uint32_t)getpid(), &stat));
	return (struct sample_target){ .pid = (uint32_t)getpid(), .start_ticks = stat.start_ticks };
}

/* Works, and then waits between the two meetings at the barrier. */
static void *spin(void *barrier)
{
	prctl(PR_SET_NAME, "msgr-worker-0");
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < SPIN_NS)
		continue;
	/* The kernel brings schedstat up to date when a thread sleeps. */
	usleep(1);
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	return NULL;
}

static struct value messenger_cpu(struct sampled_process *process, struct sample_sources *sources)
{
	SCOPED(sample) sample = sampled_process_sample(process, sources);
	struct row row = sample_row(sample);
	const struct value *threads = host_sample_threads(&row, THREADS_MESSENGER);

	return threads ? threads[THREADS_CPU] : ABSENT_VALUE;
}

static void test_threads_come_and_go(void **state)
{
	RELEASED_BY(sample_sources_release)
	struct sample_sources sources = { .files.max_open = 3, .max_client_threads = 8 };
	struct sampled_process *process = sampled_process_create(own_target());
	pthread_barrier_t barrier;
	pthread_t thread;

	(void)state;
	pthread_barrier_init(&barrier, NULL, 2);
	assert_null(sampled_process_sample(process, &sources));
	assert_int_equal(pthread_create(&thread, NULL, spin, &barrier), 0);
	pthread_barrier_wait(&barrier);
	assert_in_range(messenger_cpu(process, &sources).u, SPIN_NS / 1000, 2 * SPIN_NS / 1000);
	assert_in_range(messenger_cpu(process, &sources).u, 0, SPIN_NS / 2000);
	assert_int_equal(sources.files.open.count, 3);

	/* A time that spans several periods is given to none. */
	sources.max_client_threads = 0;
	assert_state(messenger_cpu(process, &sources), UNKNOWN);
	sources.max_client_threads = 8;
	assert_state(messenger_cpu(process, &sources), UNKNOWN);
	assert_state(messenger_cpu(process, &sources), KNOWN);

	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
	while (procfs_status_number((uint32_t)getpid(), "Threads") > 1)
		usleep(1000);
	assert_state(messenger_cpu(process, &sources), ABSENT);
	sampled_process_destroy(process, &sources);
}

static void test_another_process_with_the_pid_is_not_sampled(void **state)
{
	RELEASED_BY(sample_sources_release) struct sample_sources sources = { 0 };
	struct sample_target target = own_target();
	struct sampled_process *process;

	(void)state;
	target.start_ticks--;
	process = sampled_process_create(target);
	assert_null(sampled_process_sample(process, &sources));
	assert_null(sampled_process_sample(process, &sources));
	sampled_process_destroy(process, &sources);
}

static void test_the_last_period_ends_at_the_finish(void **state)
{
	struct error err;
	struct sampler *sampler = sampler_create(NULL, &err);
	struct sample *first, *next;
	uint64_t before_us, end_us = 0;

	(void)state;
	sampler_add(sampler, own_target());
	while (!(first = sampler_take(sampler)))
		usleep(10000);
	before_us = wall_clock_us();
	assert_true(sampler_finish(sampler));
	for (; (next = sampler_take(sampler)); sample_destroy(next)) {
		assert_true(next->time_us > first->time_us);
		end_us = next->time_us + next->period_us;
	}
	assert_in_range(end_us, before_us - 1000, wall_clock_us() + 1000);
	sample_destroy(first);
	sampler_destroy(sampler);
}

#define ON_TREE(test) cmocka_unit_test_setup_teardown(test, create_tree, destroy_tree)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_TREE(test_the_ancestor_that_throttles_is_described),
		ON_TREE(test_v2_has_two_limits_on_memory),
		ON_TREE(test_v1_with_shared_hierarchies_and_odd_names),
		ON_TREE(test_a_cgroup_beside_our_namespace_is_searched_for),
		ON_TREE(test_what_is_out_of_reach_is_unknown),
		ON_TREE(test_a_volume_is_named_with_its_disks),
		ON_TREE(test_a_device_is_nvme_only_if_all_its_disks_are),
		ON_TREE(test_links_to_a_device_are_followed_only_on_local_file_systems),
		ON_TREE(test_a_disk_without_statistics_is_not_idle),
		cmocka_unit_test(test_threads_come_and_go),
		cmocka_unit_test(test_another_process_with_the_pid_is_not_sampled),
		cmocka_unit_test(test_the_last_period_ends_at_the_finish),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
