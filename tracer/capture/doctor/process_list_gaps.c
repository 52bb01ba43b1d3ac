#include "tracer/capture/doctor/process_list_gaps.h"

#include <inttypes.h>

#include "schema/cli/log.h"

static void tell_lost_groups(const struct ceph_file *file, const struct probe_choice *choice)
{
	for (size_t i = 0; i < file->lost_groups.count; i++) {
		const struct lost_group *group = &file->lost_groups.items[i];
		SCOPED_FREE char *cause = lost_group_cause(group);

		if (probe_choice_group_use(choice, group->name) == USE_ALWAYS)
			log_warning("%s: group %s is unavailable: %s", file->elf->path, group->name,
				    cause);
		else if (probe_choice_has_source(choice, builtin_group(group->name)->source))
			log_note("%s: group %s, which is not on by default, is unavailable: %s",
				 file->elf->path, group->name, cause);
	}
}

void inventory_tell_gaps(const struct process_list *survey, const struct probe_choice *choice)
{
	struct error gap;

	for (size_t i = 0; i < survey->crimson_pids.count; i++)
		log_warning("process %" PRIu64 " is an OSD without the classic OSD's code, such as "
			    "Crimson, which is not traced",
			    survey->crimson_pids.items[i]);
	for (size_t i = 0; i < survey->file_count; i++)
		tell_lost_groups(survey->files[i].file, choice);
	for (size_t i = 0; i < survey->process_count; i++) {
		const struct listed_process *process = &survey->processes[i];

		if (!process->shortfall.count)
			continue;
		client_shortfall_explain(&process->shortfall, process->pid, &gap);
		log_error_as_warning(&gap);
	}
}
