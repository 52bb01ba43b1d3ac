#include "tracer/assemble/client/client_thread.h"

void client_threads_forget_process(struct hash_map *threads, uint32_t process)
{
	struct hash_map kept = { 0 };
	struct client_thread *thread;

	for (size_t position = 0; (thread = hash_map_next(threads, &position));) {
		if (thread->key.a == process)
			free(thread);
		else
			hash_map_put(&kept, thread->key, thread);
	}
	hash_map_release(threads);
	*threads = kept;
}

struct client_thread *client_thread_find(const struct hash_map *threads, const struct hit *hit)
{
	return hash_map_get(threads, (struct hash_key){ hit->process, hit->thread, 0 });
}

struct client_thread *client_thread_get(struct hash_map *threads, const struct hit *hit)
{
	struct client_thread *thread = client_thread_find(threads, hit);

	if (!thread) {
		thread = NEW(struct client_thread);
		thread->key = (struct hash_key){ hit->process, hit->thread, 0 };
		hash_map_put(threads, thread->key, thread);
	}
	return thread;
}

bool client_thread_just_answered(const struct client_thread *thread, struct op_identity op)
{
	return thread && op.number && thread->reply.tid == op.number &&
	       thread->reply.objecter == op.key.b;
}

bool client_thread_repeats_finish(const struct client_thread *thread, struct op_identity op,
				  uint64_t time_ns)
{
	return op.number && thread->finish.op.number == op.number &&
	       !memcmp(&thread->finish.op.key, &op.key, sizeof(op.key)) &&
	       thread->finish.time_ns < time_ns;
}

bool client_threads_are_finishing(const struct hash_map *threads, struct op_identity op)
{
	const struct client_thread *thread;

	for (size_t position = 0; (thread = hash_map_next(threads, &position));) {
		if (client_thread_repeats_finish(thread, op, UINT64_MAX))
			return true;
	}
	return false;
}
