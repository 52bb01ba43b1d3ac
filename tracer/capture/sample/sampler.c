#include "tracer/capture/sample/sampler.h"

#include <sys/resource.h>

#include "schema/base/clock.h"
#include "schema/cli/thread.h"

/* The intervals are random, since a fixed one could keep in step with a CPU quota's 100 ms. */
#define MIN_POLL_NS (50 * NS_PER_MS)
#define MAX_POLL_NS (150 * NS_PER_MS)
#define FINISH_WAIT_NS (2 * NS_PER_S)
/* A host may have hundreds of VMs. Processes that are not OSDs share these limits. */
#define MAX_CLIENTS_IN_POLL 32
#define MAX_CLIENT_THREADS 4096
#define MIN_THREADS_OF_CLIENT 8
/* Each open file holds a page of the kernel's memory. */
#define MAX_OPEN_FILES 4096
#define CLOSE_UNUSED_EVERY_PERIODS 8
#define MAX_WAITING_SAMPLES 4096

struct change {
	struct sample_target target;
	bool is_removal;
};

struct member {
	struct sample_target target;
	struct sampled_process *process;
	bool has_begun;
};

struct sampler {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;

	/* Under the lock, which is never held while a file is read. */
	struct change *changes;
	size_t change_count;
	struct sample *waiting[MAX_WAITING_SAMPLES]; /* a ring */
	size_t first_waiting, waiting_count;
	bool is_finishing, has_finished;

	/* The thread's own. */
	struct sample_sources sources;
	struct member *members;
	size_t member_count, client_count;
	size_t client_turn;
	uint64_t periods;
};

static void wait_until(struct sampler *sampler, uint64_t time_ns)
{
	const struct timespec time = { (time_t)(time_ns / NS_PER_S), (long)(time_ns % NS_PER_S) };

	pthread_cond_timedwait(&sampler->changed, &sampler->lock, &time);
}

static void take_sample(struct sampler *sampler, struct sampled_process *process)
{
	SCOPED(sample) sample = sampled_process_sample(process, &sampler->sources);

	pthread_mutex_lock(&sampler->lock);
	if (sample && sampler->waiting_count < MAX_WAITING_SAMPLES)
		sampler->waiting[(sampler->first_waiting + sampler->waiting_count++) %
				 MAX_WAITING_SAMPLES] = TAKE(sample);
	pthread_mutex_unlock(&sampler->lock);
}

static void add_member(struct sampler *sampler, struct sample_target target)
{
	struct sampled_process *process = sampled_process_create(target);

	*APPEND(sampler->members, sampler->member_count) =
		(struct member){ target, process, false };
	sampler->client_count += !target.is_osd;
}

static void remove_member(struct sampler *sampler, uint32_t pid)
{
	for (size_t i = 0; i < sampler->member_count; i++) {
		struct member *member = &sampler->members[i];

		if (member->target.pid != pid)
			continue;
		sampler->client_count -= !member->target.is_osd;
		sampled_process_destroy(member->process, &sampler->sources);
		*member = sampler->members[--sampler->member_count];
		return;
	}
}

static void sample_members(struct sampler *sampler, bool only_new)
{
	bool is_fresh = false;

	sampler->sources.max_client_threads = max_u64(
		MAX_CLIENT_THREADS / max_u64(sampler->client_count, 1), MIN_THREADS_OF_CLIENT);
	for (size_t i = 0; i < sampler->member_count; i++) {
		struct member *member = &sampler->members[i];

		if (only_new && member->has_begun)
			continue;
		if (!is_fresh)
			sample_sources_refresh(&sampler->sources);
		is_fresh = member->has_begun = true;
		take_sample(sampler, member->process);
	}
}

static void apply_changes(struct sampler *sampler, const struct change *changes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (changes[i].is_removal)
			remove_member(sampler, changes[i].target.pid);
		else
			add_member(sampler, changes[i].target);
	}
	sample_members(sampler, true);
}

static void poll_members(struct sampler *sampler)
{
	size_t place = sampler->client_turn;

	for (size_t i = 0; i < sampler->member_count; i++) {
		const struct member *member = &sampler->members[i];

		if (member->target.is_osd || place++ % sampler->client_count < MAX_CLIENTS_IN_POLL)
			sampled_process_poll(member->process, &sampler->sources);
	}
	sampler->client_turn += MAX_CLIENTS_IN_POLL;
}

static uint64_t next_poll_ns(void)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	return now_ns + MIN_POLL_NS +
	       hash_key_mix((struct hash_key){ .a = now_ns }) % (MAX_POLL_NS - MIN_POLL_NS);
}

static void *run(void *context)
{
	struct sampler *sampler = context;
	uint64_t second = clock_ns(CLOCK_REALTIME) / NS_PER_S, poll_ns = next_poll_ns();
	bool is_last = false;

	while (!is_last) {
		SCOPED_FREE struct change *changes = NULL;
		uint64_t wall_ns = clock_ns(CLOCK_REALTIME);
		uint64_t second_ns = clock_ns(CLOCK_MONOTONIC) + NS_PER_S - wall_ns % NS_PER_S;
		size_t change_count;

		pthread_mutex_lock(&sampler->lock);
		if (!sampler->change_count && !sampler->is_finishing &&
		    wall_ns / NS_PER_S == second)
			wait_until(sampler, min_u64(poll_ns, second_ns));
		changes = TAKE(sampler->changes);
		change_count = sampler->change_count;
		sampler->change_count = 0;
		is_last = sampler->is_finishing;
		pthread_mutex_unlock(&sampler->lock);

		if (clock_ns(CLOCK_MONOTONIC) >= poll_ns) {
			poll_members(sampler);
			poll_ns = next_poll_ns();
		}
		wall_ns = clock_ns(CLOCK_REALTIME);
		if (is_last || wall_ns / NS_PER_S != second) {
			second = wall_ns / NS_PER_S;
			sample_members(sampler, false);
			if (++sampler->periods % CLOSE_UNUSED_EVERY_PERIODS == 0)
				kernel_files_close_unused(&sampler->sources.files);
		}
		if (change_count && !is_last)
			apply_changes(sampler, changes, change_count);
	}
	pthread_mutex_lock(&sampler->lock);
	sampler->has_finished = true;
	pthread_cond_broadcast(&sampler->changed);
	pthread_mutex_unlock(&sampler->lock);
	return NULL;
}

struct sampler *sampler_create(struct tcp_table *tcp_tables, struct error *err)
{
	struct sampler *sampler = NEW(struct sampler);
	pthread_condattr_t attributes;
	struct rlimit limit = { 0 };

	/* Most descriptors are left for the probes. */
	getrlimit(RLIMIT_NOFILE, &limit);
	sampler->sources.files.max_open = min_u64(limit.rlim_cur / 8, MAX_OPEN_FILES);
	sampler->sources.tcp_tables = tcp_tables;
	pthread_mutex_init(&sampler->lock, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&sampler->changed, &attributes);
	pthread_condattr_destroy(&attributes);
	if (thread_start(&sampler->thread, run, sampler))
		return sampler;
	sample_sources_release(&sampler->sources);
	free(sampler);
	error_set(err, "cannot start the thread that takes host samples");
	error_remedy(err, "Raise the limit on threads, or add:  --no-samples");
	return NULL;
}

bool sampler_finish(struct sampler *sampler)
{
	uint64_t end_ns;
	bool has_finished;

	pthread_mutex_lock(&sampler->lock);
	end_ns = sampler->is_finishing ? 0 : clock_ns(CLOCK_MONOTONIC) + FINISH_WAIT_NS;
	sampler->is_finishing = true;
	pthread_cond_broadcast(&sampler->changed);
	while (!sampler->has_finished && clock_ns(CLOCK_MONOTONIC) < end_ns)
		wait_until(sampler, end_ns);
	has_finished = sampler->has_finished;
	pthread_mutex_unlock(&sampler->lock);
	return has_finished;
}

void sampler_destroy(struct sampler *sampler)
{
	/* A blocked thread may yet wake up, so it keeps its memory. */
	if (!sampler_finish(sampler)) {
		pthread_detach(sampler->thread);
		return;
	}
	pthread_join(sampler->thread, NULL);
	while (sampler->waiting_count)
		sample_destroy(sampler_take(sampler));
	for (size_t i = 0; i < sampler->member_count; i++)
		sampled_process_destroy(sampler->members[i].process, &sampler->sources);
	sample_sources_release(&sampler->sources);
	pthread_cond_destroy(&sampler->changed);
	pthread_mutex_destroy(&sampler->lock);
	free(sampler->members);
	free(sampler->changes);
	free(sampler);
}

static void post_change(struct sampler *sampler, struct change change)
{
	pthread_mutex_lock(&sampler->lock);
	*APPEND(sampler->changes, sampler->change_count) = change;
	pthread_cond_broadcast(&sampler->changed);
	pthread_mutex_unlock(&sampler->lock);
}

void sampler_add(struct sampler *sampler, struct sample_target target)
{
	post_change(sampler, (struct change){ target, false });
}

void sampler_remove(struct sampler *sampler, uint32_t pid)
{
	post_change(sampler, (struct change){ { .pid = pid }, true });
}

struct sample *sampler_take(struct sampler *sampler)
{
	struct sample *sample = NULL;

	pthread_mutex_lock(&sampler->lock);
	if (sampler->waiting_count) {
		sample = sampler->waiting[sampler->first_waiting];
		sampler->first_waiting = (sampler->first_waiting + 1) % MAX_WAITING_SAMPLES;
		sampler->waiting_count--;
	}
	pthread_mutex_unlock(&sampler->lock);
	return sample;
}
