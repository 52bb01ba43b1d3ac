/* A linked list of this process changes between two of the walk's reads, at each possible moment.
 */
#include <sys/uio.h>
#include <unistd.h>

#include "schema/profile/profile_load.h"
#include "tests/unit/assert_text.h"
#include "tracer/capture/poll/list_walk.h"

#define JOB_COUNT 4
#define STRANGER 63 /* the id of whatever is not in the list */

static const char profile_text[] =
	"{format: cephtrace-profile/2, build_id: ab, architecture: x86_64, file: f, probes: [],"
	" lists: [{name: jobs, root: head, fields: {id: [u64, job, 16]}, steps: [{name: job,"
	" kind: linked, data: [ptr, head, 0], end: [addr, head, 0], next: 0, previous: 8,"
	" element: 0}]}]}";

struct job {
	struct job *next, *previous;
	uint64_t id;
};

/* The change to come: `leaver` leaves the list just before the read that makes `reads_left` 0. */
static struct {
	unsigned reads_left;
	struct job *leaver;
	struct job *other_head; /* of the list that it enters; if NULL, it links to itself */
} change;

static void add_job(struct job *head, struct job *job, uint64_t id)
{
	*job = (struct job){ head, head->previous, id };
	head->previous->next = job;
	head->previous = job;
}

static void make_change(void)
{
	struct job *job = change.leaver;

	job->previous->next = job->next;
	job->next->previous = job->previous;
	*job = (struct job){ job, job, STRANGER };
	if (change.other_head)
		add_job(change.other_head, job, STRANGER);
}

__typeof__(process_vm_readv) __real_process_vm_readv, __wrap_process_vm_readv;

ssize_t __wrap_process_vm_readv(pid_t pid, const struct iovec *local, unsigned long local_count,
				const struct iovec *remote, unsigned long remote_count,
				unsigned long flags)
{
	if (change.reads_left && !--change.reads_left)
		make_change();
	return __real_process_vm_readv(pid, local, local_count, remote, remote_count, flags);
}

static bool add_id(void *context, const struct value *fields)
{
	*(uint64_t *)context |= 1ull << fields[0].u;
	return true;
}

/* Returns whether the walk was long enough for the change to happen. */
static bool walk_with_change(const struct profile *profile, size_t leaver, unsigned moment,
			     bool enters_other_list)
{
	RELEASED_BY(remote_reader_release) struct remote_reader reader = { 0 };
	struct job head = { &head, &head, STRANGER }, other = { &other, &other, STRANGER };
	struct job jobs[JOB_COUNT];
	uint64_t ids = 0, earlier_ids = (1ull << leaver) - 1;
	const struct list_walk walk = { .pid = (uint32_t)getpid(),
					.profile = profile,
					.list = profile_find_list(profile, "jobs"),
					.root = (uintptr_t)&head,
					.deadline_ns = UINT64_MAX,
					.visit = add_id,
					.context = &ids };
	enum walk_result result;
	bool has_changed;

	for (size_t i = 0; i < JOB_COUNT; i++)
		add_job(&head, &jobs[i], i);
	change.reads_left = moment;
	change.leaver = &jobs[leaver];
	change.other_head = enters_other_list ? &other : NULL;
	result = list_walk(&reader, &walk);
	has_changed = !change.reads_left;
	memset(&change, 0, sizeof(change));

	assert_in_range(result, WALK_WHOLE, WALK_TORN);
	assert_int_equal(ids >> JOB_COUNT, 0);
	assert_int_equal(ids & earlier_ids, earlier_ids);
	if (result == WALK_WHOLE)
		assert_int_equal(ids | 1ull << leaver, (1ull << JOB_COUNT) - 1);
	return has_changed;
}

static void walk_with_each_change(bool enters_other_list)
{
	struct error err;
	SCOPED(profile) profile = profile_parse(profile_text, strlen(profile_text), "test", &err);

	assert_non_null(profile);
	for (size_t leaver = 0; leaver < JOB_COUNT; leaver++) {
		unsigned moment = 1;

		while (walk_with_change(profile, leaver, moment, enters_other_list))
			moment++;
		assert_true(moment > 2 * JOB_COUNT);
	}
}

static void test_a_node_that_comes_to_link_to_itself_is_not_followed(void **state)
{
	(void)state;
	walk_with_each_change(false);
}

static void test_a_node_that_enters_another_list_is_not_followed(void **state)
{
	(void)state;
	walk_with_each_change(true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_node_that_comes_to_link_to_itself_is_not_followed),
		cmocka_unit_test(test_a_node_that_enters_another_list_is_not_followed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
