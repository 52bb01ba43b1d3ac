#include "tracer/capture/doctor/process_list_format.h"

#include <inttypes.h>
#include <stdio.h>

#include "schema/cli/log.h"
#include "tracer/capture/doctor/process_list.h"
#include "tracer/capture/doctor/process_list_gaps.h"
#include "tracer/format/escape.h"
#include "tracer/format/value_format.h"

#define PROCESS_COLUMNS 12
#define PROFILE_LINE "%-40s  %-7s  %-10s  %-26s  %s\n"

struct line {
	const char *cells[PROCESS_COLUMNS];
};

/* TEXT as one column, kept in WORDS. */
static const char *word(struct arena *words, const char *text)
{
	RELEASED_BY(buffer_release) struct buffer escaped = { 0 };

	if (!text || !*text)
		return "-";
	escape_word(&escaped, text, strlen(text));
	return arena_copy(words, escaped.bytes, escaped.length);
}

/* The name by which its owner would look for it. */
static const char *container_text(struct arena *words, const struct container_names *container)
{
	if (container->pod[0])
		return arena_printf(words, "%s/%s", container->pod_namespace, container->pod);
	return container->name[0] ? container->name : container->id;
}

static struct line line_of(struct arena *words, const struct listed_process *process,
			   const struct listed_file *file)
{
	const struct process_names *names = &process->names;
	const struct elf_file *elf = file->file->elf;

	return (struct line){ { arena_printf(words, "%" PRIu32, process->pid),
				word(words, process->comm), process->role,
				process->osd < 0 ? "-"
						 : arena_printf(words, "%" PRId64, process->osd),
				word(words, names->daemon.name), word(words, names->daemon.fsid),
				word(words, container_text(words, &names->container)),
				word(words, process->ceph_version), process->traceable, file->state,
				elf->build_id[0] ? elf->build_id : "-", word(words, elf->path) } };
}

static void print_table(struct process_list *survey)
{
	SCOPED_FREE struct line *lines = NULL;
	size_t count = 0, widths[PROCESS_COLUMNS] = { 0 };

	*APPEND(lines, count) =
		(struct line){ { "PID", "COMMAND", "ROLE", "OSD", "DAEMON", "FSID", "CONTAINER",
				 "CEPH", "TRACEABLE", "PROFILE", "BUILD-ID", "FILE" } };
	for (size_t i = 0; i < survey->process_count; i++) {
		for (size_t j = 0; j < survey->processes[i].file_count; j++)
			*APPEND(lines, count) = line_of(&survey->arena, &survey->processes[i],
							&survey->processes[i].files[j]);
	}
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < PROCESS_COLUMNS; j++)
			widths[j] = max_u64(widths[j], strlen(lines[i].cells[j]));
	}
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j + 1 < PROCESS_COLUMNS; j++)
			printf("%-*s  ", (int)widths[j], lines[i].cells[j]);
		puts(lines[i].cells[PROCESS_COLUMNS - 1]);
	}
}

static void json_member(struct buffer *out, const char *key, enum column_type type,
			struct value value)
{
	format_json_member(out, key, COLUMN_OF_TYPE(type), &value);
}

static void json_text(struct buffer *out, const char *key, const char *text)
{
	json_member(out, key, TYPE_TEXT, value_string(text));
}

static void json_names(struct buffer *out, const struct process_names *names)
{
	const char *const members[][2] = {
		{ "daemon", names->daemon.name },
		{ "fsid", names->daemon.fsid },
		{ "container", names->container.id },
		{ "container_name", names->container.name },
		{ "pod", names->container.pod },
		{ "pod_namespace", names->container.pod_namespace },
	};

	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		json_text(out, members[i][0], members[i][1][0] ? members[i][1] : NULL);
}

static void json_process(struct buffer *out, const struct listed_process *process)
{
	const struct listed_file *files = process->files, *end = files + process->file_count;

	buffer_append_char(out, '{');
	json_member(out, "pid", TYPE_UINT, value_uint(process->pid));
	json_text(out, "comm", process->comm);
	json_text(out, "role", process->role);
	json_member(out, "osd", TYPE_INT,
		    process->osd < 0 ? UNKNOWN_VALUE : value_int(process->osd));
	json_names(out, &process->names);
	json_text(out, "ceph_version", process->ceph_version);
	json_text(out, "traceable", process->traceable);
	inventory_json_missing_probes(out, process);
	buffer_append_string(out, ",\"missing_build_ids\":[");
	for (const struct listed_file *file = files; file < end; file++) {
		if (!file->is_traceable && file->file->elf->build_id[0])
			buffer_printf(out, "%s\"%s\"",
				      out->bytes[out->length - 1] == '[' ? "" : ",",
				      file->file->elf->build_id);
	}
	buffer_append_string(out, "],\"files\":[");
	for (const struct listed_file *file = files; file < end; file++) {
		buffer_append_string(out, file == files ? "{" : ",{");
		json_text(out, "path", file->file->elf->path);
		json_text(out, "build_id",
			  file->file->elf->build_id[0] ? file->file->elf->build_id : NULL);
		json_text(out, "profile", file->state);
		json_text(out, "profile_path",
			  file->file->stored ? file->file->stored->path : NULL);
		inventory_json_lost_groups(out, file->file);
		buffer_append_char(out, '}');
	}
	buffer_append_string(out, "]}");
}

static void print_json(const struct process_list *survey)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };

	for (size_t i = 0; i < survey->process_count; i++) {
		buffer_append_string(&out, i ? ",\n" : "");
		json_process(&out, &survey->processes[i]);
	}
	printf("[%s]\n", buffer_string(&out));
}

bool process_list_print(const struct profile_search *search, const struct probe_choice *choice,
			bool as_json, struct error *err)
{
	RELEASED_BY(process_list_release) struct process_list survey;

	if (!process_list_take(&survey, search, choice, err))
		return false;
	*err = survey.closed;
	if (survey.closed_count)
		error_wrap(err, "%zu process%s could not be looked at", survey.closed_count,
			   survey.closed_count == 1 ? "" : "es");
	if (survey.closed_count && !survey.process_count && geteuid() != 0)
		return error_wrap(err, "found no Ceph process");
	if (as_json)
		print_json(&survey);
	else if (survey.process_count)
		print_table(&survey);
	fflush(stdout);
	inventory_tell_gaps(&survey, choice);
	if (!survey.process_count)
		log_note("%s", process_list_why_empty(&survey));
	if (survey.closed_count)
		log_error_as_warning(err);
	return true;
}

bool profile_list_print(const struct profile_search *search, struct error *err)
{
	RELEASED_BY(profile_store_release) struct profile_store store;
	RELEASED_BY(arena_release) struct arena words = { 0 };
	size_t broken = 0;

	if (!profile_store_init(&store, search, err))
		return false;
	if (store.count)
		printf(PROFILE_LINE, "BUILD-ID", "ARCH", "CEPH", "FILE", "PROFILE");
	else
		log_note("no profiles are installed");
	for (size_t i = 0; i < store.count; i++) {
		struct stored_profile *stored =
			profile_store_find(&store, store.items[i]->build_id);
		const struct profile *profile;

		if (!stored_profile_load(stored, err)) {
			log_error_as_warning(err);
			broken++;
			continue;
		}
		profile = stored->profile;
		printf(PROFILE_LINE, profile->build_id, profile->architecture->name,
		       word(&words, profile->ceph_version), word(&words, profile->file),
		       word(&words, stored->path));
	}
	return !broken || error_set(err, "%zu of the profiles cannot be read", broken);
}
