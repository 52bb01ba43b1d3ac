#include "tracer/capture/poll/untracked.h"

#include <inttypes.h>

#include "schema/base/clock.h"
#include "schema/cli/log.h"
#include "tracer/capture/host/procfs.h"
#include "tracer/capture/target/missing_profiles.h"

void untracked_osds_release(struct untracked_osds *osds)
{
	number_list_release(&osds->found);
	hash_map_release(&osds->known);
}

void untracked_osds_add(struct untracked_osds *osds, uint32_t pid)
{
	*APPEND(osds->found.items, osds->found.count) = pid;
}

/* Only ceph-osd's profile has the constants. */
bool osd_tracker_is_off(uint32_t pid, const struct ceph_file *file)
{
	const struct profile *profile = ceph_file_is_traceable(file) ? file->stored->profile : NULL;
	int64_t pointer_vaddr, flag_offset;
	uint64_t osd, entry;
	GElf_Ehdr header;
	uint8_t is_on;

	if (!profile || !profile_find_constant(profile, "osd_pointer", &pointer_vaddr) ||
	    !profile_find_constant(profile, "tracker_flag", &flag_offset))
		return false;
	entry = procfs_entry_address(pid);
	return entry && gelf_getehdr(file->elf->elf, &header) &&
	       process_read_memory(pid, entry - header.e_entry + (uint64_t)pointer_vaddr, &osd,
				   sizeof(osd)) &&
	       osd &&
	       process_read_memory(pid, osd + (uint64_t)flag_offset, &is_on, sizeof(is_on)) &&
	       !is_on;
}

void untracked_osds_look(struct untracked_osds *osds, const struct targets *targets)
{
	const struct file_set *files;
	uint32_t pid;

	for (size_t position = 0; (files = targets_next_process(targets, &position, &pid));) {
		for (size_t i = 0; i < files->count; i++) {
			if (osd_tracker_is_off(pid, files->items[i]))
				untracked_osds_add(osds, pid);
		}
	}
}

static void log_first_untracked(const struct untracked_osds *osds, uint32_t pid, enum probe_use use,
				bool is_too_late)
{
	int64_t id = osd_id_of_process(pid);
	SCOPED_FREE char *name =
		id < 0 ? memory_strdup("an OSD") : memory_printf("osd.%" PRId64, id);

	if (osds->known.count)
		return;
	log_note("%s has osd_enable_op_tracker=false: %s", name,
		 use == USE_NEVER
			 ? "without the group 'untracked', most stages of such OSDs are unknown"
		 : use == USE_ON_DEMAND && is_too_late
			 ? "most of its stages are unknown, since -p adds probes only with --wait"
			 : "such OSDs get extra probes for their stages, which cost more");
}

static bool has_lost_group(const struct targets *targets, uint32_t pid)
{
	const struct file_set *files = targets_files_of(targets, pid);

	for (size_t i = 0; files && i < files->count; i++) {
		if (lost_groups_find(&files->items[i]->lost_groups, "untracked"))
			return true;
	}
	return false;
}

static bool attach(uint32_t pid, struct targets *targets, struct attachments *attachments,
		   struct error *err)
{
	RELEASED_BY(target_list_release) struct target_list list = { 0 };
	RELEASED_BY(file_set_release) struct file_set files = { 0 };

	targets_look_at_process(targets, pid, &files);
	for (size_t i = 0; i < files.count; i++) {
		if (ceph_file_is_traceable(files.items[i]))
			*APPEND(list.items, list.count) =
				(struct target){ files.items[i], pid, pid };
	}
	return attachments_add(attachments, &list, USE_ON_DEMAND, err) &&
	       missing_profiles_remove(&list, false, err);
}

bool untracked_osds_attach(struct untracked_osds *osds, struct targets *targets,
			   struct attachments *attachments, struct error *err)
{
	enum probe_use use = probe_choice_group_use(attachments->choice, "untracked");

	while (osds->found.count) {
		uint32_t pid = (uint32_t)osds->found.items[--osds->found.count];
		struct process_stat stat = { 0 };
		bool is_visible = !(pid & HIT_PID_FOREIGN) && procfs_stat(pid, &stat);
		struct hash_key key = { pid, stat.start_ticks, 0 };
		bool lacks_group;

		if (hash_map_get(&osds->known, key))
			continue;
		lacks_group = (use == USE_ON_DEMAND && !is_visible) || has_lost_group(targets, pid);
		log_first_untracked(osds, pid, lacks_group ? USE_NEVER : use,
				    attachments->has_dropped_privileges);
		hash_map_put(&osds->known, key, osds);
		if (!assembler_event(attachments->assembler, monotonic_ns(), "untracked",
				     is_visible ? pid : 0, ABSENT_VALUE, NULL, err) ||
		    (is_visible && !attachments->has_dropped_privileges &&
		     !attach(pid, targets, attachments, err)))
			return false;
	}
	return true;
}
