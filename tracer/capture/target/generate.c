#include "tracer/capture/target/generate.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "schema/cli/log.h"
#include "tracer/capture/target/installed.h"

#define SYMGEN "cephtrace-symgen"
#define NICENESS 10

static char *find_symgen(void)
{
	SCOPED_FREE char *folder = program_folder();
	SCOPED_FREE char *beside = memory_printf("%s/" SYMGEN, folder ?: "/usr/bin");
	struct error ignored;

	return installed_resolve_command(beside, &ignored)
		       ?: installed_resolve_command(SYMGEN, &ignored);
}

/* symgen can use nearly a gigabyte, so the OOM killer must choose it before any daemon. */
static _Noreturn void become_symgen(char *const *argv)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (write(fd, "1000", 4) != 4)
		log_debug("cannot set oom_score_adj for " SYMGEN ": %s", strerror(errno));
	setpriority(PRIO_PROCESS, 0, NICENESS);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	execv(argv[0], argv);
	log_warning("cannot run %s: %s", argv[0], strerror(errno));
	_exit(EXIT_FAILED);
}

/* A signal that interrupts the wait is a request to stop, so symgen is killed. */
static void run_symgen(char *const *argv)
{
	pid_t child = fork();

	if (child < 0)
		log_warning("cannot run %s: %s", argv[0], strerror(errno));
	if (child == 0)
		become_symgen(argv);
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		kill(child, SIGKILL);
}

static void add_word(struct string_list *words, const char *word)
{
	*APPEND(words->items, words->count) = word;
}

/* With --pid, symgen also finds a file in a container, or one that an upgrade replaced. */
static void add_files(const struct file_set *files, struct arena *arena, struct string_list *words)
{
	RELEASED_BY(number_list_release) struct number_list pids = { 0 };

	for (size_t i = 0; i < files->count; i++) {
		const struct ceph_file *file = files->items[i];

		log_note("making a profile for %s", file->elf->path);
		add_word(words, arena_printf(arena, "--build-id=%s", file->elf->build_id));
		if (!file->found_in_pid) {
			add_word(words, file->elf->path);
		} else if (!number_list_contains(&pids, file->found_in_pid)) {
			*APPEND(pids.items, pids.count) = file->found_in_pid;
			add_word(words, arena_printf(arena, "--pid=%" PRIu32, file->found_in_pid));
		}
	}
}

static void take_profile(struct profile_store *store, const char *folder, const char *build_id)
{
	SCOPED_FREE char *path = memory_printf("%s/%s.yaml", folder, build_id);
	struct stored_profile *stored;
	struct error err;

	if (access(path, F_OK) != 0)
		return;
	if (!profile_store_add_file(store, path, &err))
		log_error_as_warning(&err);
	stored = profile_store_find(store, build_id);
	if (stored && !strcmp(stored->path, path))
		stored->path = "(made for this run)";
	unlink(path);
}

static void generate(struct profile_store *store, const char *symgen, const struct file_set *files)
{
	SCOPED_FREE char *folder = memory_printf("%s/cephtrace.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	RELEASED_BY(string_list_release) struct string_list words = { 0 };
	RELEASED_BY(arena_release) struct arena arena = { 0 };

	if (!mkdtemp(folder)) {
		log_warning("cannot make a folder such as %s: %s", folder, strerror(errno));
		return;
	}
	add_word(&words, symgen);
	add_word(&words, arena_printf(&arena, "--output=%s", folder));
	add_files(files, &arena, &words);
	add_word(&words, NULL);
	run_symgen((char *const *)words.items);
	for (size_t i = 0; i < files->count; i++)
		take_profile(store, folder, files->items[i]->elf->build_id);
	rmdir(folder);
}

bool generate_missing_profiles(struct profile_store *store, const struct target_list *targets)
{
	RELEASED_BY(file_set_release) struct file_set missing = { 0 };
	SCOPED_FREE char *symgen = find_symgen();

	for (size_t i = 0; i < targets->count; i++) {
		struct ceph_file *file = targets->items[i].file;
		/* Keep an outdated profile that has user probes, which a new one would lack. */
		bool has_none = !file->stored || (file->is_outdated && file->refusal);

		if (has_none && file->elf->build_id[0])
			file_set_add(&missing, file);
	}
	if (!missing.count || !symgen)
		return !missing.count;
	generate(store, symgen, &missing);
	for (size_t i = 0; i < missing.count; i++)
		ceph_file_set_profile(missing.items[i],
				      profile_store_find(store, missing.items[i]->elf->build_id));
	return true;
}
