/* The Ceph processes of this host, and how far each can be traced. */
#pragma once

#include "tracer/capture/host/process_names.h"
#include "tracer/capture/target/catalog.h"
#include "tracer/capture/target/client_probes.h"

struct listed_file {
	struct ceph_file *file;
	/* Of the profile: "yes", "partial", "missing", "outdated", "broken" or "unreachable". */
	const char *state;
	bool is_traceable;
};

struct listed_process {
	uint32_t pid;
	const char *comm;
	const char *role;
	struct process_names names;
	const char *ceph_version; /* or NULL */
	const char *traceable;	  /* "yes", "partly" or "no" */
	struct listed_file *files;
	size_t file_count;
	struct missing_probes missing_probes;
};

struct process_list {
	struct arena arena;
	struct catalog catalog;
	struct listed_process *processes;
	size_t process_count;
	struct listed_file *files; /* the files of all the processes, each once */
	size_t file_count;
	size_t unreadable_count; /* processes that could not be read, wholly or in part */
	struct error unreadable; /* a message with that count and the first error */
	struct number_list crimson_pids;
};

/* Warns of each broken profile. Release LIST whether or not this succeeds. */
bool process_list_take(struct process_list *list, const struct profile_search *search,
		       const struct probe_choice *choice, struct error *err);
void process_list_release(struct process_list *list);
/* The message for a list that has no process. */
const char *process_list_why_empty(const struct process_list *list);
