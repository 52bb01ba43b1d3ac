/* Asks a process's own messengers, through the lists of its profiles, who is at each socket. */
#pragma once

#include "schema/cli/option_values.h"
#include "tracer/capture/poll/remote_read.h"
#include "tracer/capture/target/catalog.h"

struct peer_name {
	const char *entity; /* static; NULL if the peer is not known */
	int64_t id;
};

struct peer_source {
	uint32_t pid;
	struct remote_reader *reader;
	const struct file_set *files;	     /* the process's; may be NULL */
	const struct number_list *objecters; /* the addresses of those that are known in it */
};

struct peer_sink {
	void (*add)(void *context, int fd, struct peer_name peer);
	void *context;
};

/* Whether there is any list to read. A client has none until one of its Objecters is known. */
bool peer_source_is_usable(const struct peer_source *source);
/* Gives the connections whose handshake is complete. It can miss some, so ask again later. */
void peer_names_read(const struct peer_source *source, struct peer_sink sink);
