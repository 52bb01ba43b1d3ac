#include "tracer/capture/probe/probe_guard.h"

#include <errno.h>
#include <fcntl.h>

#include "schema/base/clock.h"
#include "schema/cli/stop.h"
#include "schema/cli/thread.h"
#include "tracer/capture/host/privileges.h"
#include "tracer/capture/plan/builtin.h"

#define CHECK_EVERY_NS (200 * NS_PER_MS)

struct guarded_link {
	int fd;
	const void *owner; /* for a uprobe, its ceph_file */
	const struct probe *probe;
	uint32_t pid;
};

struct guarded_file {
	struct ceph_file *file;
	bool has_lease;
	bool is_changing;
};

struct probe_guard {
	pthread_t thread;
	pthread_mutex_t lock; /* guards the members below; never held while closing a link */
	pthread_cond_t wake;
	struct guarded_link *links;
	size_t link_count;
	struct guarded_file *files;
	size_t file_count;
	bool heeds_stop;
	uint64_t end_ns, grace_ns;
	uint64_t ended_ns;
};

struct link_fds {
	int *items;
	size_t count;
};

/* Moves the links of OWNER and PROBE to TAKEN. For either, NULL matches any. */
static void take_links(struct probe_guard *guard, const void *owner, const struct probe *probe,
		       struct link_fds *taken)
{
	size_t total = guard->link_count;

	guard->link_count = 0;
	for (size_t i = 0; i < total; i++) {
		if ((!owner || guard->links[i].owner == owner) &&
		    (!probe || guard->links[i].probe == probe))
			*APPEND(taken->items, taken->count) = guard->links[i].fd;
		else
			guard->links[guard->link_count++] = guard->links[i];
	}
}

/* Closes and frees LINKS. That can take seconds, so the lock is released meanwhile. */
static void close_unlocked(struct probe_guard *guard, struct link_fds links)
{
	pthread_mutex_unlock(&guard->lock);
	uprobe_close_links(links.items, links.count);
	free(links.items);
	pthread_mutex_lock(&guard->lock);
}

static void release_lease(struct guarded_file *guarded)
{
	if (guarded->has_lease)
		ceph_file_release_lease(guarded->file);
	guarded->has_lease = false;
}

/*
 * Any open for writing breaks the lease, even a non-blocking open that fails at once, as in
 * `touch`. The kernel refuses a new lease only while a writer is still blocked, so requesting one
 * shows whether there is a writer. If not, the broken lease is replaced. If the file has no lease,
 * each call tries to take one.
 */
static bool has_writer(struct guarded_file *guarded)
{
	if (!guarded->has_lease)
		guarded->has_lease = ceph_file_take_lease(guarded->file);
	if (!guarded->has_lease || fcntl(guarded->file->elf->fd, F_GETLEASE) == F_RDLCK)
		return false;
	if (!ceph_file_take_lease(guarded->file))
		return true;
	release_lease(guarded);
	guarded->has_lease = ceph_file_take_lease(guarded->file);
	return !guarded->has_lease;
}

static void withdraw_changing_files(struct probe_guard *guard)
{
	struct link_fds links = { 0 };

	for (size_t i = 0; i < guard->file_count; i++) {
		struct guarded_file *guarded = &guard->files[i];

		guarded->is_changing = guarded->is_changing || has_writer(guarded) ||
				       ceph_file_was_overwritten(guarded->file);
		if (guarded->is_changing)
			take_links(guard, guarded->file, NULL, &links);
	}
	close_unlocked(guard, links);
	for (size_t i = 0; i < guard->file_count; i++) {
		if (!guard->files[i].is_changing)
			continue;
		release_lease(&guard->files[i]);
		__atomic_store_n(&guard->files[i].file->was_withdrawn, true, __ATOMIC_RELEASE);
	}
}

static bool has_ended(const struct probe_guard *guard)
{
	return guard->ended_ns != UINT64_MAX;
}

static void end_if_due(struct probe_guard *guard)
{
	uint64_t now_ns = monotonic_ns();

	if (guard->heeds_stop && stop_requested_or_pending())
		guard->end_ns = min_u64(guard->end_ns, now_ns + guard->grace_ns);
	if (!has_ended(guard) && now_ns >= guard->end_ns)
		guard->ended_ns = now_ns;
}

static void wait_for_next_check(struct probe_guard *guard)
{
	uint64_t left_ns = guard->end_ns - min_u64(monotonic_ns(), guard->end_ns);
	uint64_t until_ns = clock_ns(CLOCK_MONOTONIC) + min_u64(left_ns, CHECK_EVERY_NS);
	struct timespec until = { (time_t)(until_ns / NS_PER_S), (long)(until_ns % NS_PER_S) };

	pthread_cond_timedwait(&guard->wake, &guard->lock, &until);
}

static bool is_background(const struct guarded_link *link)
{
	const struct declared_group *group = link->probe ? builtin_group(link->probe->group) : NULL;

	return group && group->is_background;
}

/* Perf events are removed one by one, so the probes that slow clients' ops must go first. */
static int compare_urgency(const void *left, const void *right)
{
	return COMPARE(is_background(left), is_background(right));
}

static void *run(void *context)
{
	struct probe_guard *guard = context;
	struct link_fds links = { 0 };
	struct error ignored;

	/* Capabilities are per thread. This thread needs only to lease other users' files. */
	privileges_keep_only(CAPABILITY(CAP_LEASE), &ignored);
	pthread_mutex_lock(&guard->lock);
	while (!has_ended(guard)) {
		wait_for_next_check(guard);
		end_if_due(guard);
		if (!has_ended(guard))
			withdraw_changing_files(guard);
	}
	if (guard->link_count)
		qsort(guard->links, guard->link_count, sizeof(*guard->links), compare_urgency);
	take_links(guard, NULL, NULL, &links);
	close_unlocked(guard, links);
	for (size_t i = 0; i < guard->file_count; i++)
		release_lease(&guard->files[i]);
	pthread_mutex_unlock(&guard->lock);
	return NULL;
}

struct probe_guard *probe_guard_create(struct error *err)
{
	SCOPED_FREE struct probe_guard *guard = NEW(struct probe_guard);
	pthread_condattr_t attributes;

	guard->end_ns = guard->ended_ns = UINT64_MAX;
	pthread_mutex_init(&guard->lock, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&guard->wake, &attributes);
	pthread_condattr_destroy(&attributes);
	if (thread_start(&guard->thread, run, guard))
		return TAKE(guard);
	error_set(err, "cannot start the thread that removes the probes");
	error_remedy(err, "Raise the limit on tasks: ulimit -u, or TasksMax of a service.");
	return NULL;
}

void probe_guard_destroy(struct probe_guard *guard)
{
	probe_guard_end(guard);
	pthread_join(guard->thread, NULL);
	pthread_cond_destroy(&guard->wake);
	pthread_mutex_destroy(&guard->lock);
	free(guard->links);
	free(guard->files);
	free(guard);
}

void probe_guard_set_end(struct probe_guard *guard, uint64_t end_ns, uint64_t grace_ns)
{
	pthread_mutex_lock(&guard->lock);
	guard->heeds_stop = true;
	guard->grace_ns = grace_ns;
	guard->end_ns = end_ns + min_u64(grace_ns, UINT64_MAX - end_ns);
	pthread_cond_signal(&guard->wake);
	pthread_mutex_unlock(&guard->lock);
}

void probe_guard_end(struct probe_guard *guard)
{
	pthread_mutex_lock(&guard->lock);
	guard->end_ns = 0;
	end_if_due(guard);
	pthread_cond_signal(&guard->wake);
	pthread_mutex_unlock(&guard->lock);
}

uint64_t probe_guard_ended_ns(struct probe_guard *guard)
{
	uint64_t ended_ns;

	pthread_mutex_lock(&guard->lock);
	ended_ns = guard->ended_ns;
	pthread_mutex_unlock(&guard->lock);
	return ended_ns;
}

static struct guarded_file *guard_file(struct probe_guard *guard, struct ceph_file *file)
{
	struct guarded_file *guarded;

	for (size_t i = 0; i < guard->file_count; i++) {
		if (guard->files[i].file == file)
			return &guard->files[i];
	}
	guarded = APPEND(guard->files, guard->file_count);
	*guarded = (struct guarded_file){ .file = file, .has_lease = ceph_file_take_lease(file) };
	file->is_guarded = true;
	/* The file may have changed between its check and the lease. */
	guarded->is_changing = ceph_file_was_overwritten(file);
	return guarded;
}

bool probe_guard_attach(struct probe_guard *guard, const struct uprobe_request *request,
			struct error *err)
{
	struct uprobe_place place = { request->site->file_offset, request->site->semaphore_offset };
	struct guarded_link link = { -1, request->file, request->probe, request->pid };
	bool ok = true;

	pthread_mutex_lock(&guard->lock);
	if (!has_ended(guard) && !guard_file(guard, request->file)->is_changing) {
		link.fd = uprobe_attach(request->method, request->program_fd,
					request->file->elf->fd, place, request->pid, err);
		ok = link.fd >= 0;
	}
	if (link.fd >= 0)
		*APPEND(guard->links, guard->link_count) = link;
	pthread_mutex_unlock(&guard->lock);
	return ok;
}

void probe_guard_adopt(struct probe_guard *guard, int link, const void *owner)
{
	struct link_fds late = { 0 };

	pthread_mutex_lock(&guard->lock);
	if (has_ended(guard))
		*APPEND(late.items, late.count) = link;
	else
		*APPEND(guard->links, guard->link_count) =
			(struct guarded_link){ link, owner, NULL, 0 };
	close_unlocked(guard, late);
	pthread_mutex_unlock(&guard->lock);
}

size_t probe_guard_remove(struct probe_guard *guard, const void *owner, const struct probe *probe)
{
	struct link_fds links = { 0 };

	pthread_mutex_lock(&guard->lock);
	take_links(guard, owner, probe, &links);
	close_unlocked(guard, links);
	pthread_mutex_unlock(&guard->lock);
	return links.count;
}

size_t probe_guard_count_uprobes(struct probe_guard *guard)
{
	size_t count = 0;

	pthread_mutex_lock(&guard->lock);
	for (size_t i = 0; i < guard->link_count; i++)
		count += guard->links[i].probe != NULL;
	pthread_mutex_unlock(&guard->lock);
	return count;
}

void probe_guard_prune_files(struct probe_guard *guard)
{
	struct link_fds useless = { 0 };
	size_t total;

	pthread_mutex_lock(&guard->lock);
	total = guard->file_count;
	guard->file_count = 0;
	for (size_t i = 0; i < total; i++) {
		struct guarded_file guarded = guard->files[i];

		if (!guarded.file->is_retired && !guarded.file->refusal) {
			guard->files[guard->file_count++] = guarded;
			continue;
		}
		take_links(guard, guarded.file, NULL, &useless);
		release_lease(&guarded);
		guarded.file->is_guarded = false;
	}
	pthread_mutex_unlock(&guard->lock);
	uprobe_discard_links(useless.items, useless.count);
}

void probe_guard_prune_processes(struct probe_guard *guard, const struct targets *targets)
{
	struct link_fds useless = { 0 };
	size_t total;

	pthread_mutex_lock(&guard->lock);
	total = guard->link_count;
	guard->link_count = 0;
	for (size_t i = 0; i < total; i++) {
		struct guarded_link link = guard->links[i];

		if (link.pid && targets_has_ended(targets, link.pid))
			*APPEND(useless.items, useless.count) = link.fd;
		else
			guard->links[guard->link_count++] = link;
	}
	pthread_mutex_unlock(&guard->lock);
	uprobe_discard_links(useless.items, useless.count);
}
