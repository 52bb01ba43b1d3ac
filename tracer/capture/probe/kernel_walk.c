#include "tracer/capture/probe/kernel_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>

#include "schema/base/buffer.h"
#include "schema/base/clock.h"
#include "schema/cli/log.h"
#include "tracer/capture/probe/kernel_support.h"

/* A client that hangs while it maps an image is not in sysfs, so every timer gets one period. */
#define MIN_ATTACHED_NS (7 * NS_PER_S)
/* The option `osdkeepalive` can make a client's period longer. */
#define MAX_ATTACHED_S 60

void kernel_walk_release(struct kernel_walk *walk)
{
	if (walk->state == KERNEL_WALK_LOADED)
		close(walk->program);
	hash_map_release(&walk->walked);
	*walk = (struct kernel_walk){ 0 };
}

void kernel_walk_load(struct kernel_walk *walk, enum kernel_object object,
		      const struct bpf_object *programs)
{
	walk->object = object;
	walk->program = fcntl(runtime_program_fd(programs, WALK_PROGRAM), F_DUPFD_CLOEXEC, 0);
	if (walk->program < 0)
		error_errno(&walk->unseen, errno, "cannot duplicate a BPF program's descriptor");
	else
		walk->state = KERNEL_WALK_LOADED;
}

/* Each client of CephFS has a backing device, in whatever namespace it is mounted. */
static size_t count_cephfs_clients(void)
{
	RELEASED_BY(globfree) glob_t devices = { 0 };

	glob("/sys/class/bdi/ceph-*", GLOB_NOSORT, NULL, &devices);
	return devices.gl_pathc;
}

/* Images can share a client. */
static size_t count_rbd_clients(void)
{
	RELEASED_BY(hash_map_release) struct hash_map ids = { 0 };
	RELEASED_BY(globfree) glob_t files = { 0 };

	glob("/sys/bus/rbd/devices/*/client_id", GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		RELEASED_BY(buffer_release) struct buffer id = { 0 };
		struct error unmapped;

		if (buffer_read_file(&id, files.gl_pathv[i], 64, &unmapped))
			hash_map_put(&ids,
				     (struct hash_key){ hash_bytes(0, id.bytes, id.length), 0, 0 },
				     &ids);
	}
	return ids.count;
}

static size_t count_clients(enum kernel_object object)
{
	if (object == KERNEL_OBJECT_MDS)
		return count_cephfs_clients();
	return count_cephfs_clients() +
	       max_u64(count_rbd_clients(), kernel_module_is_in_use("rbd"));
}

static void attach(struct kernel_walk *walk, struct probe_guard *guard, uint64_t now_ns)
{
	SCOPED_FD program = walk->program;
	int link;

	walk->state = KERNEL_WALK_OFF;
	if (!count_clients(walk->object))
		return;
	link = kernel_symbol_attach(&walk->timer, program, &walk->unseen);
	if (link < 0)
		return;
	/* The first of two attempts may have failed. */
	*walk->unseen.message = '\0';
	log_debug("attached %s at %s", WALK_PROGRAM, walk->timer.name);
	probe_guard_adopt(guard, link, walk);
	walk->state = KERNEL_WALK_ATTACHED;
	walk->attached_ns = now_ns;
}

/* Clients that came later count too, since a walk's hit does not say how old its client is. */
static bool has_walked_all(const struct kernel_walk *walk)
{
	return walk->walked.count >= count_clients(walk->object);
}

void kernel_walk_advance(struct kernel_walk *walk, struct probe_guard *guard, uint64_t now_ns)
{
	if (walk->state == KERNEL_WALK_LOADED) {
		attach(walk, guard, now_ns);
		return;
	}
	if (walk->state != KERNEL_WALK_ATTACHED || now_ns < walk->attached_ns + MIN_ATTACHED_NS)
		return;
	if (!has_walked_all(walk)) {
		if (now_ns < walk->attached_ns + MAX_ATTACHED_S * NS_PER_S)
			return;
		error_set(&walk->unseen, "a client's list was not read within %d s",
			  MAX_ATTACHED_S);
	}
	probe_guard_remove(guard, walk, NULL);
	log_debug("removed %s from %s", WALK_PROGRAM, walk->timer.name);
	walk->state = KERNEL_WALK_OFF;
}

void kernel_walk_note_end(struct kernel_walk *walk, const struct kernel_walk_end *end)
{
	if (walk->state != KERNEL_WALK_ATTACHED || end->outcome == WALK_INTERRUPTED)
		return;
	hash_map_put(&walk->walked, (struct hash_key){ end->client, 0, 0 }, walk);
	if (end->outcome == WALK_AT_BOUND)
		error_set(&walk->unseen, "a client had too many requests, and at most %d were read",
			  KERNEL_WALK_MAX_REQUESTS);
}

void kernel_walk_finish(struct kernel_walk *walk)
{
	if (walk->state != KERNEL_WALK_OFF && !has_walked_all(walk))
		error_set(&walk->unseen,
			  "the recording ended before their lists were read, which takes 6 s");
}
