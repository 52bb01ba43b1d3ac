/* The processes and probes that the user selected for tracing. */
#pragma once

#include "tracer/capture/host/daemon.h"
#include "tracer/capture/host/procfs.h"
#include "tracer/capture/plan/probe_choice.h"

/* With nothing set, the whole host. */
struct selection {
	struct number_list pids;
	struct number_list osds;
	bool waits;	/* --wait: also trace processes and libraries that appear later */
	char **command; /* ends with NULL; excludes `pids` and `osds` */
	struct probe_choice probes;
};

static inline bool selection_is_of_processes(const struct selection *selection)
{
	return selection->pids.count || selection->osds.count;
}

/* Adds the processes of `pids` to PIDS, each once. Fails if one does not exist. */
bool selection_find_pids(const struct selection *selection, struct number_list *pids,
			 struct error *err);
/* Fails unless each of `osds` is running. */
bool selection_check_osds(const struct selection *selection, struct error *err);
bool process_descends_from_us(struct process_stat stat);
