/*
 * The floor of the benchmark: probes whose program does nothing, until SIGINT.
 *
 *   empty_probes best|perf FILE:OFFSET:PID...      a PID of 0 is every process
 */
#include <bpf/bpf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/cli/log.h"
#include "tracer/capture/probe/uprobe.h"

static int attach(enum uprobe_method method, int program, char *site, struct error *err)
{
	SCOPED_FD file = open(strsep(&site, ":"), O_RDONLY | O_CLOEXEC);
	struct uprobe_place place = { .file_offset = strtoull(strsep(&site, ":") ?: "", NULL, 0) };

	return uprobe_attach(method, program, file, place, (uint32_t)strtoul(site ?: "", NULL, 10),
			     err);
}

int main(int argc, char **argv)
{
	const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };
	enum uprobe_method method =
		argc > 1 && !strcmp(argv[1], "perf") ? UPROBE_PERF_EVENT : uprobe_best_method();
	LIBBPF_OPTS(bpf_prog_load_opts, options,
		    .expected_attach_type = uprobe_attach_type(method));
	int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "Dual BSD/GPL", return_zero,
				    ARRAY_SIZE(return_zero), &options);
	SCOPED_FREE int *links = memory_alloc((size_t)argc, sizeof(*links));
	struct error err;
	size_t count = 0;
	sigset_t signals;
	int received;

	log_set_program("empty_probes");
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	for (int i = 2; i < argc; i++) {
		links[count] = attach(method, program, argv[i], &err);
		if (links[count++] < 0) {
			log_error(&err);
			return 1;
		}
	}
	log_note("tracing, with %s", method == UPROBE_MULTI_LINK ? "uprobe_multi" : "perf events");
	sigwait(&signals, &received);
	uprobe_close_links(links, count);
	return 0;
}
