#include "symgen/elf/server.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "schema/base/log.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"

/* libdebuginfod's own default. A server may first have to unpack a large package. */
#define PATIENCE_S 90
#define PATIENCE_AFTER_A_STALL_S 5

/* libdebuginfod's timeout does not cover connecting, and starts again with each retry. */
struct download {
	const char *what, *build_id;
	long patience_s;
	long bytes;
	time_t moved_s;
	bool has_stalled;
};

static time_t monotonic_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

/* Until a server sends, DONE counts calls. Returning 1 ends the download. */
static int watch(debuginfod_client *client, long done, long total)
{
	struct download *download = debuginfod_get_user_data(client);

	if (debuginfod_get_url(client) && done != download->bytes) {
		download->bytes = done;
		download->moved_s = monotonic_s();
	}
	if (download->bytes && total > 0)
		log_progress("fetching the %s of %.12s: %ld of %ld MiB", download->what,
			     download->build_id, done >> 20, total >> 20);
	else
		log_progress("asking for the %s of %.12s", download->what, download->build_id);
	download->has_stalled = monotonic_s() - download->moved_s > download->patience_s;
	return download->has_stalled;
}

void server_release(struct server *server)
{
	if (server->client)
		debuginfod_end(server->client);
}

bool server_is_configured(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && urls[strspn(urls, " ")];
}

static long patience_s(const struct server *server)
{
	long chosen_s = strtol(getenv(DEBUGINFOD_TIMEOUT_ENV_VAR) ?: "", NULL, 10);

	chosen_s = chosen_s > 0 ? chosen_s : PATIENCE_S;
	return server->has_stalled ? (long)min_u64(chosen_s, PATIENCE_AFTER_A_STALL_S) : chosen_s;
}

/* libdebuginfod takes a download that we ended for a file that is absent, and remembers that. */
static void forget_absence(enum served what, const char *build_id)
{
	const char *const caches[][2] = { { DEBUGINFOD_CACHE_PATH_ENV_VAR, "" },
					  { "HOME", "/.debuginfod_client_cache" },
					  { "HOME", "/.cache/debuginfod_client" },
					  { "XDG_CACHE_HOME", "/debuginfod_client" } };
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		SCOPED_FREE char *mark =
			memory_printf("%s%s/%s/%s", getenv(caches[i][0]) ?: "", caches[i][1],
				      build_id, what == SERVED_BINARY ? "executable" : "debuginfo");

		if (getenv(caches[i][0]) && lstat(mark, &status) == 0 && !status.st_size)
			unlink(mark);
	}
}

/* The addresses are left out of messages, since they can hold a password. */
static void explain(const struct download *download, int code, struct error *err)
{
	if (download->has_stalled) {
		error_set(err, "the debuginfod server sent nothing of the %s of %s for %ld s",
			  download->what, download->build_id, download->patience_s);
		error_remedy(err, "Check DEBUGINFOD_URLS, or raise DEBUGINFOD_TIMEOUT.");
	} else if (code == ENOENT) {
		error_set(err, "the debuginfod server has no %s of %s", download->what,
			  download->build_id);
		err->code = ENOENT;
	} else {
		error_errno(err, code, "cannot get the %s of %s from the debuginfod server",
			    download->what, download->build_id);
		error_remedy(err, "Check DEBUGINFOD_URLS and the room in its cache. "
				  "DEBUGINFOD_VERBOSE=1 shows more.");
	}
}

int server_fetch(struct server *server, enum served what, const char *build_id, struct error *err)
{
	struct download download = { .what = what == SERVED_BINARY ? "binary" : "debug file",
				     .build_id = build_id,
				     .patience_s = patience_s(server),
				     .moved_s = monotonic_s() };
	int fd = -ENOMEM;

	log_debug("asking debuginfod for the %s of %s", download.what, build_id);
	server->client = server->client ?: debuginfod_begin();
	if (server->client) {
		debuginfod_set_user_data(server->client, &download);
		debuginfod_set_progressfn(server->client, watch);
		fd = (what == SERVED_BINARY ? debuginfod_find_executable
					    : debuginfod_find_debuginfo)(
			server->client, (const unsigned char *)build_id, 0, NULL);
	}
	if (fd >= 0)
		return fd;
	if (download.has_stalled)
		forget_absence(what, build_id);
	download.has_stalled |= fd == -ETIME;
	server->has_stalled |= download.has_stalled;
	explain(&download, -fd, err);
	return -1;
}
