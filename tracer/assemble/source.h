/* What the assembler needs of each kind of traced program, and what it gives them. */
#pragma once

#include "tracer/assemble/self_check.h"

struct assembly {
	struct open_ops open;
	struct open_ops spans; /* apart, so that those that never end cannot crowd out ops */
	struct self_check checks;
	struct arena row_space; /* for the text and lists of the row that is being made */
};

enum probe_trait {
	PROBE_OPENS_OPS = 1,
};

struct probe_to_bind {
	const struct profile *profile;
	const struct probe *probe;
	const struct probe_handler *handler;
	void *state;
	struct arena *arena; /* which lasts as long as the binding */
};

/* One probe that a source understands. */
struct probe_handler {
	const char *probe;
	unsigned traits;
	/* Fills LAYOUT, of `layout_bytes`, with the places of the fields that `feed` will read. */
	bool (*bind)(const struct probe_to_bind *what, void *layout, struct error *err);
	size_t layout_bytes;
	bool (*feed)(void *state, const void *layout, const struct hit *hit, struct error *err);
	const void *detail; /* the source's own */
};

struct source {
	const char *name;
	unsigned tables; /* IN() bits, of its ops */
	const struct probe_handler *handlers;
	size_t handler_count;
	void *(*create)(struct assembly *assembly);
	void (*destroy)(void *state);
	/* These may be NULL. The last tick has the time UINT64_MAX. */
	void (*note_exit)(void *state, uint32_t process); /* before its open ops are written */
	void (*forget_process)(void *state, uint32_t process);
	void (*note_loss)(void *state, const struct loss *loss); /* of one of its `tables` */
	void (*note_unavailable)(void *state, const struct probe *probe,
				 const struct probe_handler *handler);
	bool (*tick)(void *state, uint64_t now_ns, struct error *err);
};

/* Each of these folders defines NAME_source. The assembler calls them in this order. */
#define HIT_SOURCES(SOURCE) SOURCE(kernel) SOURCE(client) SOURCE(osd)

#define DECLARE_SOURCE(name) extern const struct source name##_source;
HIT_SOURCES(DECLARE_SOURCE)
#undef DECLARE_SOURCE

/* For a probe of USER_SOURCE. Its state is the assembly. */
const struct probe_handler *user_probe_handler(const struct profile *profile,
					       const struct probe *probe);
