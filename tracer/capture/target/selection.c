#include "tracer/capture/target/selection.h"

#include <inttypes.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"

/* A bound for the walk, in case reused pids form a loop of parents. */
#define MAX_ANCESTORS 32768

bool selection_find_pids(const struct selection *selection, struct number_list *pids,
			 struct error *err)
{
	for (size_t i = 0; i < selection->pids.count; i++) {
		uint64_t asked = selection->pids.items[i];
		/* A thread's id stands for its process. */
		uint64_t pid =
			asked > INT32_MAX ? 0 : procfs_status_number((uint32_t)asked, "Tgid");
		struct process_stat stat;

		if (!pid || !procfs_stat((uint32_t)pid, &stat)) {
			error_set(err, "no such process: %" PRIu64, asked);
			return error_remedy(err, "See the Ceph processes with:  cephtrace list");
		}
		if (!number_list_contains(pids, pid))
			*APPEND(pids->items, pids->count) = pid;
	}
	return true;
}

bool selection_check_osds(const struct selection *selection, struct error *err)
{
	const struct number_list *osds = &selection->osds;
	RELEASED_BY(number_list_release) struct number_list pids = { 0 };
	RELEASED_BY(number_list_release) struct number_list running = { 0 };

	if (osds->count)
		procfs_list_pids(&pids);
	for (size_t i = 0; i < pids.count; i++) {
		int64_t id = osd_id_of_process((uint32_t)pids.items[i]);

		if (id >= 0)
			*APPEND(running.items, running.count) = (uint64_t)id;
	}
	for (size_t i = 0; i < osds->count; i++) {
		if (!number_list_contains(&running, osds->items[i])) {
			error_set(err, "osd.%" PRIu64 " is not running on this host",
				  osds->items[i]);
			return error_remedy(err, "To see the running OSDs:  cephtrace list");
		}
	}
	return true;
}

/* The tracer adopts its command's orphans, so every descendant's parents lead back to it. */
bool process_descends_from_us(struct process_stat stat)
{
	for (int i = 0; i < MAX_ANCESTORS && stat.parent; i++) {
		if (stat.parent == (uint32_t)getpid())
			return true;
		if (!procfs_stat(stat.parent, &stat))
			break;
	}
	return false;
}
