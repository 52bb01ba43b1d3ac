#include "tracer/record/group_metadata.h"

struct probe_choice groups_in_use(const struct probe_choice *choice,
				  const struct target_list *attached)
{
	struct probe_choice in_use = *choice;

	for (size_t i = 0; i < builtin()->group_count; i++) {
		const char *name = builtin()->groups[i]->name;
		bool is_lost = false, is_given = false;

		for (size_t j = 0; j < attached->count; j++) {
			const struct ceph_file *file = attached->items[j].file;

			if (lost_groups_find(&file->lost_groups, name))
				is_lost = true;
			else if (profile_has_group(file->stored->profile, name))
				is_given = true;
		}
		if (is_lost && !is_given)
			in_use.lost |= group_bit(name);
	}
	return in_use;
}

void metadata_set_lost_groups(struct trace_writer *writer, const struct ceph_file *file,
			      const struct probe_choice *choice)
{
	for (size_t i = 0; i < file->lost_groups.count; i++) {
		const struct lost_group *group = &file->lost_groups.items[i];
		SCOPED_FREE char *id = memory_printf("%s/%s", file->elf->build_id, group->name);
		const struct metadata_item items[] = {
			{ "group", TYPE_TEXT, value_string(group->name) },
			{ "path", TYPE_TEXT, value_string(file->elf->path) },
			{ "probe", TYPE_TEXT,
			  group->probe ? value_string(group->probe) : ABSENT_VALUE },
			{ "reason", TYPE_TEXT, value_string(group->reason) },
		};

		if (probe_choice_group_use(choice, group->name) != USE_NEVER)
			trace_writer_set_metadata(writer,
						  &(struct metadata){ "unavailable_groups", id,
								      items, ARRAY_SIZE(items) });
	}
}
