/*
 * The processes whose lists of open ops cannot be read, so that ops which were stuck before their
 * probes came are unseen. Each gets an event `unpolled`. It does not make the recording incomplete.
 */
#pragma once

#include "tracer/assemble/assembler.h"
#include "tracer/capture/target/selection.h"

#define UNPOLLED_OLD_PROFILE                                                         \
	"the profile lacks the list of open ops; make it again with this version's " \
	"cephtrace-symgen"
#define UNPOLLED_DENIED \
	"the memory cannot be read; record with CAP_SYS_PTRACE, in the host's PID namespace"
#define UNPOLLED_TOO_MANY "only some of the open ops could be read in time; ask the admin socket"
#define UNPOLLED_WITHOUT_GROUP "the probe group in_flight is off or unavailable; see --groups help"

/* Set the first member, and zero the rest. */
struct unpolled {
	struct assembler *assembler;

	struct unpolled_process *items;
	size_t count;
};

void unpolled_release(struct unpolled *unpolled);

/*
 * Writes the event, once for each process and reason. WHO names the process, or with a PID of 0
 * a kind of them. REASON is static, and has the remedy.
 */
bool unpolled_add(struct unpolled *unpolled, uint32_t pid, const char *who, const char *reason,
		  struct error *err);
/* On a whole host, installed files are probed also in the processes that no scan may look at. */
bool unpolled_add_unreadable(struct unpolled *unpolled, const struct selection *selection,
			     struct error *err);
/* Writes the events again, for the processes that still run. */
bool unpolled_repeat_events(struct unpolled *unpolled, struct error *err);

/* False if the process's hits have HIT_PID_FOREIGN, and so would not end an op that was polled. */
bool poll_has_own_pid(uint32_t pid);
