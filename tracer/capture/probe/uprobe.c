#include "tracer/capture/probe/uprobe.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/cli/thread.h"
#include "tracer/capture/probe/perf_probe.h"

#define MAX_CLOSERS 64

/* BPF_TRACE_UPROBE_MULTI and its part of union bpf_attr, which headers before Linux 6.6 lack. */
#define ATTACH_UPROBE_MULTI 48

struct multi_link_request {
	uint32_t program_fd, target_fd, attach_type, link_flags;
	uint64_t path, offsets, semaphore_offsets, cookies;
	uint32_t count, flags, pid, unused;
};

static int link_multi(int program_fd, const char *path, struct uprobe_place place, uint32_t pid)
{
	struct multi_link_request request = {
		.program_fd = (uint32_t)program_fd,
		.attach_type = ATTACH_UPROBE_MULTI,
		.path = (uintptr_t)path,
		.offsets = (uintptr_t)&place.file_offset,
		.semaphore_offsets = (uintptr_t)&place.semaphore_offset,
		.count = 1,
		.pid = pid,
	};

	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

enum uprobe_method uprobe_best_method(void)
{
	const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };
	const struct uprobe_place nowhere = { 0 };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = ATTACH_UPROBE_MULTI);
	SCOPED_FD program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "Dual BSD/GPL", return_zero,
					  ARRAY_SIZE(return_zero), &options);

	/*
	 * Both attempts must fail, and the errors tell what the kernel supports. EBADF for a folder
	 * means that it has uprobe_multi links. Their first version filtered by thread and not by
	 * process. The fix for that also rejects a negative pid with EINVAL.
	 */
	if (program >= 0 && link_multi(program, "/", nowhere, 0) < 0 && errno == EBADF &&
	    link_multi(program, "/", nowhere, (uint32_t)-1) < 0 && errno == EINVAL)
		return UPROBE_MULTI_LINK;
	return UPROBE_PERF_EVENT;
}

unsigned uprobe_attach_type(enum uprobe_method method)
{
	return method == UPROBE_MULTI_LINK ? ATTACH_UPROBE_MULTI : 0;
}

int uprobe_attach(enum uprobe_method method, int program_fd, int file_fd, struct uprobe_place place,
		  uint32_t pid, struct error *err)
{
	char path[32];
	int link;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", file_fd);
	link = method == UPROBE_PERF_EVENT
		       ? perf_probe_attach_uprobe(program_fd, path, place.file_offset,
						  place.semaphore_offset, pid, err)
		       : link_multi(program_fd, path, place, pid);
	if (link < 0 && method == UPROBE_MULTI_LINK)
		error_errno(err, errno, "cannot make a uprobe");
	if (link < 0)
		attach_failure_explain(uprobe_attempt(method), err);
	return link;
}

struct link_closer {
	const int *links;
	size_t count;
	size_t next;
};

static void *close_some(void *context)
{
	struct link_closer *closing = context;
	size_t i;

	while ((i = __atomic_fetch_add(&closing->next, 1, __ATOMIC_RELAXED)) < closing->count)
		close(closing->links[i]);
	return NULL;
}

void uprobe_close_links(const int *links, size_t count)
{
	struct link_closer closing = { .links = links, .count = count };
	pthread_t closers[MAX_CLOSERS];
	size_t started = 0;

	while (started + 1 < count && started < MAX_CLOSERS &&
	       thread_start(&closers[started], close_some, &closing))
		started++;
	close_some(&closing);
	while (started)
		pthread_join(closers[--started], NULL);
}

static void *close_all(void *context)
{
	SCOPED_FREE struct link_closer *closing = context;

	uprobe_close_links(closing->links, closing->count);
	free((void *)closing->links);
	return NULL;
}

void uprobe_discard_links(int *links, size_t count)
{
	struct link_closer *closing = NEW(struct link_closer);
	pthread_t closer;

	*closing = (struct link_closer){ .links = links, .count = count };
	if (count && thread_start(&closer, close_all, closing))
		pthread_detach(closer);
	else
		close_all(closing);
}
