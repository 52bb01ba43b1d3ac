#include "tracer/capture/poll/osd_polls.h"

#include <inttypes.h>

#include "schema/base/clock.h"
#include "tracer/capture/poll/list_walk.h"
#include "tracer/capture/poll/untracked.h"

/* The ring is not drained meanwhile. No further OSD is begun after half of this time. */
#define MAX_WALK_NS (100 * NS_PER_MS)
/* A busy OSD's lists are nearly always torn somewhere, but rarely at a request that is stuck. */
#define MAX_TORN_WALKS 3
/* A walk that was cut passes quickly over the requests that are open, so the next gets further. */
#define MAX_CUT_WALKS 20

#define UNTRACKED "the op tracker is off; set osd_enable_op_tracker=true"

struct osd_poll {
	uint32_t pid;
	unsigned torn_walks, cut_walks;
};

/* One walk of one OSD. */
struct osd_walk {
	struct assembler *assembler;
	const struct binding *binding;
	struct hit hit;
	struct error *err;
	bool has_failed;
};

void osd_polls_release(struct osd_polls *polls)
{
	free(polls->due);
	hash_map_release(&polls->bindings);
}

/* The probed ceph-osd that the process runs, or NULL. */
static const struct ceph_file *find_osd_file(const struct osd_polls *polls, uint32_t pid)
{
	const struct file_set *files = targets_files_of(polls->targets, pid);

	for (size_t i = 0; files && i < files->count; i++) {
		const struct ceph_file *file = files->items[i];

		if (ceph_file_is_traceable(file) && file->is_guarded &&
		    profile_find_probe(file->stored->profile, "osd.done") &&
		    !lost_groups_find(&file->lost_groups, "timeline"))
			return file;
	}
	return NULL;
}

static bool is_due(const struct osd_polls *polls, uint32_t pid)
{
	for (size_t i = 0; i < polls->due_count; i++) {
		if (polls->due[i].pid == pid)
			return true;
	}
	return false;
}

void osd_polls_request(struct osd_polls *polls, const struct target *target)
{
	uint32_t pid;

	if (probe_choice_group_use(polls->attachments->choice, "timeline") == USE_NEVER)
		return;
	for (size_t position = 0; targets_next_process(polls->targets, &position, &pid);) {
		const struct ceph_file *file = find_osd_file(polls, pid);

		if (!file || is_due(polls, pid) ||
		    (target && (target->file != file || (target->pid && target->pid != pid))))
			continue;
		*APPEND(polls->due, polls->due_count) = (struct osd_poll){ .pid = pid };
	}
}

/* NULL if the profile has no list that this version can use. */
static const struct binding *get_binding(struct osd_polls *polls, const struct profile *profile,
					 const struct polled_list *list)
{
	const struct hash_key key = { (uintptr_t)list, 0, 0 };
	const struct binding *binding = hash_map_get(&polls->bindings, key);
	struct error ignored;

	if (binding || !list || !list->pointer_vaddr)
		return binding;
	binding = assembler_bind(polls->attachments->assembler, profile, &list->element, &ignored);
	if (binding)
		hash_map_put(&polls->bindings, key, (void *)binding);
	return binding;
}

static bool feed_request(void *context, const struct value *fields)
{
	struct osd_walk *walk = context;

	walk->hit.fields = fields;
	walk->has_failed = !assembler_feed(walk->assembler, walk->binding, &walk->hit, walk->err);
	return !walk->has_failed;
}

/* Returns why the OSD cannot be polled, or else NULL and sets *RESULT. */
static const char *walk_requests(struct osd_polls *polls, const struct ceph_file *file,
				 struct osd_walk *osd, enum walk_result *result)
{
	struct list_walk walk = { .pid = osd->hit.process,
				  .profile = file->stored->profile,
				  .deadline_ns = osd->hit.time_ns + MAX_WALK_NS,
				  .visit = feed_request,
				  .context = osd };

	if (probe_choice_group_use(polls->attachments->choice, "in_flight") == USE_NEVER ||
	    lost_groups_find(&file->lost_groups, "in_flight"))
		return UNPOLLED_WITHOUT_GROUP;
	walk.list = profile_find_list(walk.profile, "osd.requests");
	osd->binding = get_binding(polls, walk.profile, walk.list);
	if (!osd->binding)
		return UNPOLLED_OLD_PROFILE;
	walk.root = list_root_variable(walk.pid, file->elf, walk.list);
	if (!walk.root || !poll_has_own_pid(walk.pid))
		return UNPOLLED_DENIED;
	if (osd_tracker_is_off(walk.pid, file))
		return UNTRACKED;
	*result = list_walk(polls->reader, &walk);
	return *result == WALK_DENIED ? UNPOLLED_DENIED : NULL;
}

static bool note_unpolled(struct osd_polls *polls, uint32_t pid, const char *reason,
			  struct error *err)
{
	int64_t id = osd_id_of_process(pid);
	SCOPED_FREE char *name =
		id < 0 ? memory_strdup("an OSD") : memory_printf("osd.%" PRId64, id);

	return unpolled_add(polls->unpolled, pid, name, reason, err);
}

/* Sets *AGAIN if the OSD needs another walk. */
static bool poll_osd(struct osd_polls *polls, struct osd_poll *poll, bool *again, struct error *err)
{
	const struct ceph_file *file = find_osd_file(polls, poll->pid);
	struct osd_walk walk = { .assembler = polls->attachments->assembler,
				 .hit = { .time_ns = monotonic_ns(),
					  .process = poll->pid,
					  .pid = value_uint(poll->pid) },
				 .err = err };
	enum walk_result result = WALK_WHOLE;
	const char *reason = file ? walk_requests(polls, file, &walk, &result) : NULL;

	if (walk.has_failed)
		return false;
	if (result == WALK_CUT && ++poll->cut_walks == MAX_CUT_WALKS)
		reason = UNPOLLED_TOO_MANY;
	if (result == WALK_TORN)
		poll->torn_walks++;
	*again = !reason && result != WALK_WHOLE && poll->torn_walks < MAX_TORN_WALKS;
	return !reason || note_unpolled(polls, poll->pid, reason, err);
}

/* An OSD that needs another walk goes to the back, so that a long list holds up no other OSD. */
bool osd_polls_run(struct osd_polls *polls, struct error *err)
{
	uint64_t until_ns = monotonic_ns() + MAX_WALK_NS / 2;

	for (size_t left = polls->due_count; left && monotonic_ns() < until_ns; left--) {
		struct osd_poll poll = polls->due[0];
		bool again;

		memmove(polls->due, polls->due + 1, --polls->due_count * sizeof(poll));
		if (!poll_osd(polls, &poll, &again, err))
			return false;
		if (again)
			polls->due[polls->due_count++] = poll;
	}
	return true;
}

bool osd_polls_finish(struct osd_polls *polls, struct error *err)
{
	for (size_t i = 0; i < polls->due_count; i++) {
		const struct osd_poll *poll = &polls->due[i];

		if (poll->cut_walks && !note_unpolled(polls, poll->pid, UNPOLLED_TOO_MANY, err))
			return false;
	}
	return true;
}
