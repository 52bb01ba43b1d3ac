/* What a thread was last doing in an Objecter, which explains its next hit. */
#pragma once

#include "tracer/assemble/open_ops.h"

struct client_thread {
	struct hash_key key;
	bool handles_messages; /* it has handled a reply or an OSD map */
	struct {
		struct op_identity op;
		uint64_t time_ns;
	} finish;
	struct {
		uint64_t objecter, tid; /* no op has tid 0 */
		uint64_t time_ns;
		struct value pid;
		struct value attempt, result;
	} reply;
	struct {
		uint64_t objecter, last_tid;
	} map;
};

/* Only the few threads that handle replies and maps, or cancel ops, get an entry in THREADS. */
struct client_thread *client_thread_find(const struct hash_map *threads, const struct hit *hit);
struct client_thread *client_thread_get(struct hash_map *threads, const struct hit *hit);
void client_threads_forget_process(struct hash_map *threads, uint32_t process);

/* THREAD may be NULL. */
bool client_thread_just_answered(const struct client_thread *thread, struct op_identity op);
/* An op finishes once, so a second hit comes from another inlined piece of the same call. */
bool client_thread_repeats_finish(const struct client_thread *thread, struct op_identity op,
				  uint64_t time_ns);
/* client.finish fires before the op leaves its list. Until then, it is that thread's last op. */
bool client_threads_are_finishing(const struct hash_map *threads, struct op_identity op);
