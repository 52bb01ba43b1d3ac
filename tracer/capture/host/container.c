#include "tracer/capture/host/container.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "schema/base/scoped.h"
#include "schema/yaml/yaml_tree.h"
#include "tracer/capture/host/procfs.h"

#define ID_DIGITS 64
#define MAX_ANCESTORS 64

/* A name that does not fit is left out, since a truncated one could be mistaken for another. */
#define SET_NAME(field, text) set_name(field, sizeof(field), text)

static void set_name(char *field, size_t size, const char *text)
{
	if (snprintf(field, size, "%s", text) >= (int)size)
		field[0] = '\0';
}

/* Docker, Podman, containerd and CRI-O put the id in the cgroup's name. The last is innermost. */
static const char *find_id(const char *text)
{
	const char *id = NULL;

	for (size_t digits; *text; text += digits ?: 1) {
		digits = strspn(text, "0123456789abcdef");
		if (digits == ID_DIGITS)
			id = text;
	}
	return id;
}

void container_from_cgroups(const char *text, struct container_names *container)
{
	static const struct {
		const char *before, *ends, *kind;
	} named[] = {
		{ "/snap.", "./\n", "snap" },
		{ "/lxc.payload.", "/\n", "lxc" },
		{ "/lxc/", "/\n", "lxc" },
	};
	const char *id = find_id(text);

	if (id)
		snprintf(container->id, sizeof(container->id), "%.*s", SHORT_ID_DIGITS, id);
	for (size_t i = 0; !container->id[0] && i < ARRAY_SIZE(named); i++) {
		const char *name = strstr(text, named[i].before);

		if (!name)
			continue;
		name += strlen(named[i].before);
		snprintf(container->id, sizeof(container->id), "%s:%.*s", named[i].kind,
			 (int)strcspn(name, named[i].ends), name);
	}
}

/* AT_STATX_DONT_SYNC avoids waiting for the server of a network file system. */
static bool stat_entry(uint32_t pid, const char *name, struct statx *status)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/%s", pid, name);
	return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, status) == 0;
}

/* 0 if the process has ended, or we lack the permission. */
static uint64_t mount_namespace(uint32_t pid)
{
	struct statx status;

	return stat_entry(pid, "ns/mnt", &status) ? status.stx_ino : 0;
}

bool process_roots_differ(uint32_t pid, uint32_t other_pid)
{
	struct statx root, other;

	return stat_entry(pid, "root", &root) && stat_entry(other_pid, "root", &other) &&
	       (root.stx_dev_major != other.stx_dev_major ||
		root.stx_dev_minor != other.stx_dev_minor || root.stx_ino != other.stx_ino);
}

uint32_t host_process(void)
{
	uint32_t own_pid = (uint32_t)getpid(), pid = own_pid;
	struct process_stat stat;

	if (mount_namespace(1))
		return 1;
	for (int i = 0; i < MAX_ANCESTORS && procfs_stat(pid, &stat); i++) {
		pid = stat.parent;
		if (process_roots_differ(pid, own_pid))
			return pid;
	}
	return own_pid;
}

/* Splits TEXT at each '_', which no Kubernetes name has. False unless that gives COUNT fields. */
static bool split(char *text, const char **fields, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		fields[i] = strsep(&text, "_");
		if (!fields[i] || !*fields[i])
			return false;
	}
	return !text;
}

static void set_pod(struct container_names *container, const char *namespace, const char *pod)
{
	SET_NAME(container->pod_namespace, namespace);
	SET_NAME(container->pod, pod);
	if (!container->pod[0] || !container->pod_namespace[0])
		container->pod[0] = container->pod_namespace[0] = '\0';
}

/* CRI-O and cri-dockerd call a container k8s_NAME_POD_NAMESPACE_UID_ATTEMPT. */
static void set_engine_name(struct container_names *container, const char *name)
{
	SCOPED_FREE char *copy = memory_strdup(name);
	const char *fields[6];

	if (split(copy, fields, ARRAY_SIZE(fields)) && !strcmp(fields[0], "k8s")) {
		name = fields[1];
		set_pod(container, fields[3], fields[2]);
	}
	SET_NAME(container->name, name);
}

/* The word of a command line that follows OPTION, or NULL. */
static const char *word_after(struct buffer *words, const char *option)
{
	const char *word = buffer_string(words), *end = word + words->length;

	while (word < end && strcmp(word, option) != 0)
		word += strlen(word) + 1;
	return word + strlen(option) + 1 < end ? word + strlen(option) + 1 : NULL;
}

/* The pid of the conmon that Podman or CRI-O runs above and outside the container, or 0. */
static uint32_t find_conmon(uint32_t pid)
{
	uint64_t inside = mount_namespace(pid);
	struct process_stat stat;

	for (int i = 0; inside && i < MAX_ANCESTORS && procfs_stat(pid, &stat); i++) {
		if (!strcmp(stat.comm, "conmon") && mount_namespace(pid) != inside)
			return pid;
		pid = stat.parent;
	}
	return 0;
}

/*
 * ID is NULL if the cgroups do not give it. conmon is used because Podman's /run/.containerenv is
 * empty unless the container is privileged.
 */
static bool name_by_conmon(uint32_t pid, const char *id, struct container_names *container)
{
	RELEASED_BY(buffer_release) struct buffer words = { 0 };
	uint32_t conmon = find_conmon(pid);
	const char *conmon_id, *name;

	if (!conmon || !procfs_read(conmon, "cmdline", &words))
		return false;
	conmon_id = word_after(&words, "-c");
	name = word_after(&words, "-n");
	if (!conmon_id || !name || find_id(conmon_id) != conmon_id ||
	    (id && strncmp(id, conmon_id, ID_DIGITS) != 0))
		return false;
	snprintf(container->id, sizeof(container->id), "%.*s", SHORT_ID_DIGITS, conmon_id);
	set_engine_name(container, name);
	return true;
}

/* The kubelet links each container's log as POD_NAMESPACE_NAME-ID.log, whatever the runtime. */
static bool name_by_kubelet(struct process_root *host, const char *id,
			    struct container_names *container)
{
	int fd = process_root_open_folder(host, "/var/log/containers");
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	char ending[ID_DIGITS + sizeof("-.log")];
	const struct dirent *entry;
	bool is_found = false;

	if (!folder) {
		scoped_close(&fd);
		return false;
	}
	snprintf(ending, sizeof(ending), "-%.*s.log", ID_DIGITS, id);
	while (!is_found && (entry = readdir(folder))) {
		const char *end = strstr(entry->d_name, ending), *fields[3];
		SCOPED_FREE char *names =
			end ? memory_printf("%.*s", (int)(end - entry->d_name), entry->d_name)
			    : NULL;

		if (!names || !split(names, fields, ARRAY_SIZE(fields)))
			continue;
		set_pod(container, fields[1], fields[0]);
		SET_NAME(container->name, fields[2]);
		is_found = true;
	}
	closedir(folder);
	return is_found;
}

static void name_by_docker(struct process_root *host, const char *id,
			   struct container_names *container)
{
	SCOPED_FREE char *path =
		memory_printf("/var/lib/docker/containers/%.*s/config.v2.json", ID_DIGITS, id);
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	RELEASED_BY(arena_release) struct arena arena = { 0 };
	const struct yaml_node *documents, *name;
	struct error ignored;

	if (!process_root_read_file(host, path, &text))
		return;
	documents = yaml_tree_parse(&arena, text.bytes, text.length, path, &ignored);
	name = yaml_get(yaml_next(documents, NULL), "Name");
	if (name && name->kind == YAML_SCALAR && name->text[0] == '/')
		set_engine_name(container, name->text + 1);
}

/*
 * Rook sets these variables for each daemon. The host name is no help: with host networking it is
 * the node's.
 */
static void pod_by_environment(uint32_t pid, struct container_names *container)
{
	RELEASED_BY(buffer_release) struct buffer environment = { 0 };

	if (procfs_read(pid, "environ", &environment))
		set_pod(container, environment_value(&environment, "POD_NAMESPACE") ?: "",
			environment_value(&environment, "POD_NAME") ?: "");
}

void container_of_process(uint32_t pid, struct process_root *host,
			  struct container_names *container)
{
	RELEASED_BY(buffer_release) struct buffer cgroups = { 0 };
	const char *id;
	uint64_t mounts;

	*container = (struct container_names){ 0 };
	procfs_read(pid, "cgroup", &cgroups);
	container_from_cgroups(buffer_string(&cgroups), container);
	id = find_id(cgroups.bytes);
	/* Many services have their own mount namespace. Only a container has its own root. */
	if (!id && !process_roots_differ(pid, host->pid))
		return;
	if (!name_by_conmon(pid, id, container) && id && !name_by_kubelet(host, id, container))
		name_by_docker(host, id, container);
	if (!container->id[0] && (mounts = mount_namespace(pid)))
		snprintf(container->id, sizeof(container->id), "mnt:%" PRIu64, mounts);
	if (!container->pod[0])
		pod_by_environment(pid, container);
}
