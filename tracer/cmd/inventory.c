#include "tracer/cmd/inventory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "schema/base/log.h"
#include "tracer/assemble/assembler.h"
#include "tracer/capture/catalog.h"
#include "tracer/capture/procfs.h"
#include "tracer/output/escape.h"

#define PROCESS_LINE "%8s  %-15s  %4s  %-7s  %-40s  %s\n"
#define PROFILE_LINE "%-40s  %-7s  %-10s  %-26s  %s\n"

/* TEXT as one column, kept in WORDS. */
static const char *word(struct arena *words, const char *text)
{
	RELEASED_BY(buffer_release) struct buffer escaped = { 0 };

	if (!text)
		return "-";
	escape_word(&escaped, text, strlen(text));
	return arena_copy(words, escaped.bytes, escaped.length);
}

static const char *profile_state(struct ceph_file *file)
{
	const struct profile *profile;
	struct error err;

	if (!file->stored)
		return "missing";
	profile = ceph_file_checked_profile(file, &err);
	if (profile && assembler_check_profile(profile, &err))
		return "yes";
	if (profile)
		error_wrap(&err, "cannot use profile %s", file->stored->path);
	log_error_as_warning(&err);
	return "broken";
}

static void print_process(uint32_t pid, const struct process_stat *stat,
			  const struct file_set *files)
{
	RELEASED_BY(arena_release) struct arena words = { 0 };
	int64_t osd = procfs_osd_id(pid);

	for (size_t i = 0; i < files->count; i++) {
		const struct elf_file *elf = files->items[i]->elf;

		printf(PROCESS_LINE, arena_printf(&words, "%" PRIu32, pid),
		       word(&words, stat->comm),
		       osd < 0 ? "-" : arena_printf(&words, "%" PRId64, osd),
		       profile_state(files->items[i]), elf->build_id[0] ? elf->build_id : "-",
		       word(&words, elf->path));
	}
}

bool inventory_print_processes(const struct profile_search *search,
			       const struct probe_choice *choice, struct error *err)
{
	RELEASED_BY(catalog_release) struct catalog catalog;
	RELEASED_BY(number_list_release) struct number_list pids = { 0 };
	size_t listed = 0, closed = 0;

	if (!catalog_init(&catalog, search, choice, err))
		return false;
	procfs_list_pids(&pids);
	for (size_t i = 0; i < pids.count; i++) {
		RELEASED_BY(file_set_release) struct file_set files = { 0 };
		uint32_t pid = (uint32_t)pids.items[i];
		struct process_stat stat;

		if (!procfs_stat(pid, &stat) || stat.is_kernel_thread)
			continue;
		if (!catalog_look_at_process(&catalog, pid, &files, err))
			closed += err->code == EACCES || err->code == EPERM;
		if (files.count && !listed++)
			printf(PROCESS_LINE, "PID", "COMMAND", "OSD", "PROFILE", "BUILD-ID",
			       "FILE");
		print_process(pid, &stat, &files);
	}
	if (!listed && closed && geteuid() != 0) {
		error_set(err, "found no Ceph process, but %zu processes could not be looked at",
			  closed);
		return error_remedy(err, "Run as root, for example with sudo.");
	}
	if (!listed)
		log_note("no Ceph client or OSD was found running");
	if (closed)
		log_warning("%zu processes could not be looked at; that needs root", closed);
	return true;
}

bool inventory_print_profiles(const struct profile_search *search, struct error *err)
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
		const struct profile *profile;

		if (!stored_profile_load(store.items[i], err)) {
			log_error_as_warning(err);
			broken++;
			continue;
		}
		profile = store.items[i]->profile;
		printf(PROFILE_LINE, profile->build_id, profile->architecture->name,
		       word(&words, profile->ceph_version), word(&words, profile->file),
		       word(&words, store.items[i]->path));
	}
	return !broken || error_set(err, "%zu of the profiles cannot be read", broken);
}
