#include "tracer/capture/sample/cgroups.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "tracer/capture/host/container.h"
#include "tracer/capture/host/procfs.h"

#define HOST_CGROUP_NAMESPACE_INODE 0xeffffffbu
#define MAX_PID_LIST_BYTES (1 << 20)

static const char *const v1_names[CGROUP_CONTROLLER_COUNT] = {
	[CGROUP_CPU] = "cpu",
	[CGROUP_MEMORY] = "memory",
	[CGROUP_IO] = "blkio",
	[CGROUP_FREEZER] = "freezer",
};

static void forget_folders(struct cgroup *cgroup)
{
	while (cgroup->count)
		free(cgroup->folders[--cgroup->count]);
	cgroup->is_complete = false;
}

void cgroup_set_release(struct cgroup_set *set)
{
	for (size_t i = 0; i < CGROUP_CONTROLLER_COUNT; i++) {
		forget_folders(&set->of[i]);
		free(set->of[i].name);
	}
}

/* Whether WORD is among the LENGTH bytes of LIST, which commas separate. */
static bool has_word(const char *list, size_t length, const char *word)
{
	for (const char *at = list, *end = list + length; at < end;) {
		size_t word_length = min_u64(strcspn(at, ","), (size_t)(end - at));

		if (word_length == strlen(word) && !strncmp(at, word, word_length))
			return true;
		at += word_length + 1;
	}
	return false;
}

/* Each line of TEXT is `ID:CONTROLLERS:NAME`. That of v2 has no controller, so pass NULL for it. */
static const char *find_name(const char *text, const char *controller)
{
	for (const char *line = text; (line = strchr(line, ':')); line += strcspn(line, "\n")) {
		size_t length = strcspn(++line, ":\n");

		if (line[length] == ':' &&
		    (controller ? has_word(line, length, controller) : !length))
			return line + length + 1;
	}
	return NULL;
}

static bool has_file(const char *folder, const char *name)
{
	SCOPED_FREE char *path = memory_printf("%s/%s", folder, name);

	return access(path, F_OK) == 0;
}

static bool has_process(const char *folder, uint32_t pid)
{
	RELEASED_BY(buffer_release) struct buffer pids = { 0 };
	SCOPED_FREE char *path = memory_printf("%s/cgroup.procs", folder);
	struct error ignored;
	char line[16];

	snprintf(line, sizeof(line), "\n%" PRIu32 "\n", pid);
	buffer_append_char(&pids, '\n');
	return buffer_read_file(&pids, path, MAX_PID_LIST_BYTES, &ignored) &&
	       strstr(buffer_string(&pids), line);
}

/* Removes each leading "/.." from *NAME, and returns how many there were. "/" becomes "". */
static size_t skip_parents(const char **name)
{
	size_t count = 0;

	for (; !strncmp(*name, "/..", 3) && (!(*name)[3] || (*name)[3] == '/'); count++)
		*name += 3;
	if (!strcmp(*name, "/"))
		++*name;
	return count;
}

static void append_literal(struct buffer *pattern, const char *text)
{
	for (; *text; text++) {
		if (strchr("*?[\\", *text))
			buffer_append_char(pattern, '\\');
		buffer_append_char(pattern, *text);
	}
}

/*
 * The folder of the cgroup NAME, in a mount at TOP of the cgroup TOP_NAME; or NULL. The kernel
 * gives both names relative to our cgroup namespace. So the names of that namespace's own ancestors
 * are missing, and have to be searched for.
 */
static char *find_folder(const char *top, const char *top_name, const char *name, uint32_t pid)
{
	RELEASED_BY(buffer_release) struct buffer pattern = { 0 };
	RELEASED_BY(globfree) glob_t found = { 0 };
	size_t top_parents = skip_parents(&top_name), parents = skip_parents(&name);
	size_t length = strlen(top_name);

	if (parents > top_parents || (length && parents != top_parents) ||
	    strncmp(name, top_name, length) != 0 || (name[length] && name[length] != '/'))
		return NULL;
	if (parents == top_parents)
		return memory_printf("%s%s", top, name + length);
	append_literal(&pattern, top);
	for (; parents < top_parents; parents++)
		buffer_append_string(&pattern, "/*");
	append_literal(&pattern, name);
	if (glob(buffer_string(&pattern), GLOB_ONLYDIR | GLOB_NOSORT, NULL, &found) != 0)
		return NULL;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (has_process(found.gl_pathv[i], pid))
			return memory_strdup(found.gl_pathv[i]);
	}
	return NULL;
}

static void try_mount(struct cgroup *cgroup, const char *top, const char *top_name, uint32_t pid)
{
	SCOPED_FREE char *folder = find_folder(top, top_name, cgroup->name, pid);
	bool top_is_root;

	if (!folder || !has_file(folder, "cgroup.procs"))
		return;
	top_is_root =
		cgroup->is_v2 ? !has_file(top, "cgroup.events") : has_file(top, "release_agent");
	if (cgroup->count && !top_is_root)
		return;
	forget_folders(cgroup);
	for (; strlen(folder) >= strlen(top) + top_is_root; *strrchr(folder, '/') = '\0') {
		if (cgroup->count == MAX_CGROUP_LEVELS)
			return;
		cgroup->folders[cgroup->count++] = memory_strdup(folder);
	}
	cgroup->is_complete = top_is_root;
}

/* A line is `ID PARENT DEVICE ROOT MOUNT-POINT OPTIONS... - TYPE SOURCE OPTIONS`. */
void cgroup_locate(struct cgroup *cgroup, const char *controller, uint32_t pid, const char *root,
		   const char *mountinfo)
{
	SCOPED_FREE char *lines = memory_strdup(mountinfo);

	for (char *rest = lines, *line; !cgroup->is_complete && (line = strsep(&rest, "\n"));) {
		const char *tail = strstr(line, cgroup->is_v2 ? " - cgroup2 " : " - cgroup ");
		const char *options = tail ? strrchr(tail, ' ') + 1 : NULL;
		SCOPED_FREE char *top = NULL;
		char *fields[5];

		if (!tail || (!cgroup->is_v2 && !has_word(options, strlen(options), controller)))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			fields[i] = strsep(&line, " ");
		if (!line || fields[4][0] != '/')
			continue;
		top = memory_printf("%s%s", root, mountinfo_unescape(fields[4]));
		try_mount(cgroup, top, mountinfo_unescape(fields[3]), pid);
	}
}

static void locate_in_mounts_of(uint32_t owner, struct cgroup *cgroup, const char *controller,
				uint32_t pid)
{
	RELEASED_BY(buffer_release) struct buffer mounts = { 0 };
	char root[32] = "";

	if (owner != (uint32_t)getpid())
		snprintf(root, sizeof(root), "/proc/%" PRIu32 "/root", owner);
	procfs_read(owner, "mountinfo", &mounts);
	cgroup_locate(cgroup, controller, pid, root, buffer_string(&mounts));
}

static bool is_root(const char *name)
{
	struct stat status;

	return !strcmp(name, "/") && stat("/proc/self/ns/cgroup", &status) == 0 &&
	       status.st_ino == HOST_CGROUP_NAMESPACE_INODE;
}

static void follow(struct cgroup *cgroup, enum cgroup_controller controller, const char *text,
		   uint32_t pid)
{
	const char *v1_name = v1_names[controller];
	const char *name = v1_name ? find_name(text, v1_name) : NULL;
	bool is_v2 = !name;
	size_t length;

	if (is_v2 && controller != CGROUP_FREEZER)
		name = find_name(text, NULL);
	length = name ? strcspn(name, "\n") : 0;
	if (!name && !cgroup->name)
		return;
	if (name && cgroup->name && is_v2 == cgroup->is_v2 && strlen(cgroup->name) == length &&
	    !strncmp(name, cgroup->name, length))
		return;
	forget_folders(cgroup);
	free(cgroup->name);
	cgroup->name = name ? memory_printf("%.*s", (int)length, name) : NULL;
	cgroup->is_v2 = is_v2;
	cgroup->moves++;
	cgroup->is_complete = name && is_root(cgroup->name);
	if (name && !cgroup->is_complete)
		locate_in_mounts_of((uint32_t)getpid(), cgroup, v1_name, pid);
	/* A container's own mounts show only its own cgroup. */
	if (name && !cgroup->is_complete)
		locate_in_mounts_of(host_process(), cgroup, v1_name, pid);
}

void cgroup_set_update(struct cgroup_set *set, struct kernel_files *files, uint32_t pid)
{
	const char *text = kernel_file_read(files, "/proc/%" PRIu32 "/cgroup", pid);

	for (enum cgroup_controller i = 0; text && i < CGROUP_CONTROLLER_COUNT; i++)
		follow(&set->of[i], i, text, pid);
}

/* A cgroup's own file also shows the freezing of an ancestor. */
static struct value is_frozen(const struct cgroup *cgroup, struct kernel_files *files)
{
	const char *state;

	if (!cgroup->count)
		return cgroup->is_complete || !cgroup->name ? value_uint(false) : UNKNOWN_VALUE;
	if (cgroup->is_v2)
		return text_number_after(
			kernel_file_read(files, "%s/cgroup.events", cgroup->folders[0]), "frozen ");
	state = kernel_file_read(files, "%s/freezer.state", cgroup->folders[0]);
	return state ? value_uint(strcmp(state, "THAWED\n") != 0) : UNKNOWN_VALUE;
}

struct value cgroup_set_is_frozen(const struct cgroup_set *set, struct kernel_files *files)
{
	struct value v1 = is_frozen(&set->of[CGROUP_FREEZER], files);
	struct value v2 = is_frozen(&set->of[CGROUP_UNIFIED], files);

	return v1.u || v2.u ? value_uint(true) : value_sum(v1, v2);
}
