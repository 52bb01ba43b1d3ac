#include "symgen/elf/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "schema/base/clock.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/cli/log.h"

/* libdebuginfod's own defaults. A server may first have to unpack a large package. */
#define DEFAULT_TIMEOUT_S 90
#define DEFAULT_RETRIES 2
#define TIMEOUT_AFTER_A_STALL_S 5
/* The timeout for the second try of a download that is slower than 100 KiB a second. */
#define MAX_SLOW_S 3600
/* libdebuginfod's timeout is this much longer than ours, so that ours detects a stall first. */
#define TIMEOUT_LEAD_S 3
#define RESPONSE "server response "

struct failed_fetch {
	enum debuginfod_artifact artifact;
	char *build_id;
	struct error why;
};

struct download {
	enum debuginfod_artifact artifact;
	const char *noun, *build_id;
	long timeout_s;
	long bytes;
	uint64_t progress_s; /* when `bytes` last changed */
	bool has_stalled, is_too_slow;
	bool was_cached, may_retry;
};

/* Until a server sends data, DONE only counts the callbacks. Returning 1 aborts the download. */
static int on_progress(debuginfod_client *client, long done, long total)
{
	struct download *download = debuginfod_get_user_data(client);

	if (debuginfod_get_url(client) && done != download->bytes) {
		download->bytes = done;
		download->progress_s = clock_ns(CLOCK_MONOTONIC) / NS_PER_S;
	}
	if (download->bytes && total > 0)
		log_progress("fetching the %s of %.12s: %ld of %ld MiB", download->noun,
			     download->build_id, done >> 20, total >> 20);
	else
		log_progress("asking for the %s of %.12s", download->noun, download->build_id);
	download->has_stalled =
		download->timeout_s > 0 && (long)(clock_ns(CLOCK_MONOTONIC) / NS_PER_S -
						  download->progress_s) > download->timeout_s;
	return download->has_stalled;
}

void debuginfod_servers_release(struct debuginfod_servers *servers)
{
	if (servers->client)
		debuginfod_end(servers->client);
	for (size_t i = 0; i < servers->failure_count; i++)
		free(servers->failures[i].build_id);
	free(servers->failures);
}

bool debuginfod_servers_exist(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && urls[strspn(urls, " ")];
}

static long get_setting(const char *variable, long usual)
{
	const char *text = getenv(variable) ?: "";
	char *end;
	long number = strtol(text, &end, 10);

	return end == text ? usual : number;
}

/* libdebuginfod reads its settings anew for each query. */
static void set_setting(const char *variable, long number)
{
	SCOPED_FREE char *text = memory_printf("%ld", number);

	setenv(variable, text, 1);
}

/* libdebuginfod's own retries append to what the failed try has left in the file. */
static void begin(struct debuginfod_servers *servers)
{
	long timeout_s = get_setting(DEBUGINFOD_TIMEOUT_ENV_VAR, DEFAULT_TIMEOUT_S);

	servers->timeout_s = timeout_s > 0 ? (long)min_u64(timeout_s, INT32_MAX / 2) : 0;
	servers->retries = get_setting("DEBUGINFOD_RETRY_LIMIT", DEFAULT_RETRIES);
	set_setting("DEBUGINFOD_RETRY_LIMIT", 0);
	servers->client = debuginfod_begin();
	if (!servers->client)
		memory_exhausted();
	debuginfod_set_progressfn(servers->client, on_progress);
}

/* libdebuginfod caches most failures as "not found", with an empty file. This removes that file. */
static void clear_negative_cache(const struct download *download)
{
	const char *home = getenv("HOME") ?: "/";
	const char *const caches[][2] = { { getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR), "" },
					  { home, "/.debuginfod_client_cache" },
					  { home, "/.cache/debuginfod_client" },
					  { getenv("XDG_CACHE_HOME"), "/debuginfod_client" } };
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		SCOPED_FREE char *mark = memory_printf(
			"%s%s/%s/%s", caches[i][0] ?: "", caches[i][1], download->build_id,
			download->artifact == ARTIFACT_BINARY ? "executable" : "debuginfo");

		if (caches[i][0] && lstat(mark, &status) == 0 && !status.st_size)
			unlink(mark);
	}
}

/*
 * Only libdebuginfod's log tells HTTP 404 from other failures. For each server it has the line
 * "server response TEXT", and usually "url N DETAILS" after it, both in libcurl's words. Returns
 * the first answer that does not say that the file is absent, or NULL if all of them say so.
 */
static const char *find_failure(char *log)
{
	const char *failure = "libdebuginfod gave no reason";

	while (log) {
		const char *line = strsep(&log, "\n"), *answer;

		if (strncmp(line, RESPONSE, strlen(RESPONSE)) != 0)
			continue;
		answer = line + strlen(RESPONSE);
		if (log && !strncmp(log, "url ", strlen("url "))) {
			answer = strsep(&log, "\n") + strlen("url ");
			answer += strspn(answer, "0123456789 ");
		}
		if (!strstr(answer, "returned error: 404") && !strstr(line, "read a file:// file"))
			return strcmp(answer, "No error") ? answer : "its answer holds no file";
		failure = NULL;
	}
	return failure;
}

/* The addresses are left out of messages, since they can hold a password. */
static void explain(const struct download *download, int code, char *log, struct error *err)
{
	const char *failure = find_failure(log);

	if (download->has_stalled) {
		if (download->bytes)
			error_set(err,
				  "the debuginfod server sent %ld bytes of the %s of %s, and then "
				  "no more for %ld s",
				  download->bytes, download->noun, download->build_id,
				  download->timeout_s);
		else
			error_set(err,
				  "the debuginfod server sent nothing of the %s of %s for %ld s",
				  download->noun, download->build_id, download->timeout_s);
		error_remedy(err,
			     "Check DEBUGINFOD_URLS, or raise DEBUGINFOD_TIMEOUT; 0 is no limit.");
	} else if (download->is_too_slow) {
		error_set(err,
			  "the debuginfod server is too slow: it sent %ld bytes of the %s of %s",
			  download->bytes, download->noun, download->build_id);
		error_remedy(err, "Set DEBUGINFOD_TIMEOUT=0 to wait however long it takes.");
	} else if (code == ENOENT && !failure) {
		error_set(err, "the debuginfod server has no %s of %s", download->noun,
			  download->build_id);
		err->code = ENOENT;
	} else {
		error_set(err, "cannot get the %s of %s from the debuginfod server: %s",
			  download->noun, download->build_id,
			  code == ENOENT ? failure : strerror(code));
		if (code == EFBIG)
			error_remedy(err, "Raise or unset DEBUGINFOD_MAXSIZE.");
		else if (code == ETIME && getenv("DEBUGINFOD_MAXTIME"))
			error_remedy(err, "Raise or unset DEBUGINFOD_MAXTIME.");
		else
			error_remedy(err,
				     "Try again later, or check DEBUGINFOD_URLS, any proxy and the "
				     "room in the cache. DEBUGINFOD_VERBOSE=1 shows more.");
	}
}

/* libdebuginfod keeps whatever comes with HTTP 200. */
static bool check_file(const struct download *download, int fd, struct error *err)
{
	SCOPED_FREE char *name = memory_printf("what the debuginfod server sent for the %s of %s",
					       download->noun, download->build_id);
	SCOPED(elf_file) file = elf_file_adopt(fcntl(fd, F_DUPFD_CLOEXEC, 0), name, err);

	if (file && !strcmp(file->build_id, download->build_id))
		return true;
	if (file)
		error_set(err, "%s has another build-id: %s", name,
			  file->build_id[0] ? file->build_id : "none");
	err->remedy[0] = '\0';
	return error_remedy(err, "Check DEBUGINFOD_URLS, and whether the network or a proxy wants "
				 "you to sign in. Then try again.");
}

/* Returns a descriptor or -errno. The caller frees *PATH (the file in the cache) and *LOG. */
static int query(debuginfod_client *client, struct download *download, char **path, char **log)
{
	const unsigned char *build_id = (const unsigned char *)download->build_id;
	SCOPED_FD log_fd = memfd_create("debuginfod", MFD_CLOEXEC);
	off_t log_bytes;
	int fd;

	debuginfod_set_user_data(client, download);
	debuginfod_set_verbose_fd(client, log_fd);
	if (download->artifact == ARTIFACT_BINARY)
		fd = debuginfod_find_executable(client, build_id, 0, path);
	else
		fd = debuginfod_find_debuginfo(client, build_id, 0, path);
	log_bytes = lseek(log_fd, 0, SEEK_END);
	*log = memory_alloc(log_bytes > 0 ? (size_t)log_bytes + 1 : 1, 1);
	if (log_bytes > 0 && pread(log_fd, *log, (size_t)log_bytes, 0) > 0 &&
	    getenv(DEBUGINFOD_VERBOSE_ENV_VAR))
		fputs(*log, stderr);
	return fd;
}

/* Ignores cached failures, and leaves none in the cache. */
static int fetch_once(debuginfod_client *client, struct download *download, struct error *err)
{
	SCOPED_FREE char *log = NULL;
	SCOPED_FREE char *path = NULL;
	bool has_timed_out;
	int fd;

	download->bytes = 0;
	download->progress_s = clock_ns(CLOCK_MONOTONIC) / NS_PER_S;
	clear_negative_cache(download);
	fd = query(client, download, &path, &log);
	download->was_cached = fd >= 0 && !debuginfod_get_url(client);
	download->may_retry = fd == -ECONNREFUSED || fd == -ECONNRESET || fd == -EHOSTUNREACH;
	/* DEBUGINFOD_MAXTIME gives ETIME too, but before any server's response is logged. */
	has_timed_out = fd == -ETIME && download->timeout_s && strstr(log, RESPONSE);
	download->has_stalled |= has_timed_out && !download->bytes;
	download->is_too_slow = has_timed_out && download->bytes;
	if (fd < 0) {
		clear_negative_cache(download);
		explain(download, -fd, log, err);
		return -1;
	}
	if (check_file(download, fd, err))
		return fd;
	unlink(path);
	close(fd);
	return -1;
}

/*
 * Both timeouts are needed. Newer versions of libdebuginfod call on_progress only once a server
 * sends data. The library's own timeout also aborts a download below 100 KiB a second, which is
 * then retried with a long one.
 */
static int fetch_allowing_slow(struct debuginfod_servers *servers, struct download *download,
			       struct error *err)
{
	long timeout_s = download->timeout_s;
	int fd;

	set_setting(DEBUGINFOD_TIMEOUT_ENV_VAR, timeout_s ? timeout_s + TIMEOUT_LEAD_S : 0);
	fd = fetch_once(servers->client, download, err);
	if (!download->is_too_slow)
		return fd;
	set_setting(DEBUGINFOD_TIMEOUT_ENV_VAR, timeout_s + MAX_SLOW_S);
	return fetch_once(servers->client, download, err);
}

int debuginfod_servers_fetch(struct debuginfod_servers *servers, enum debuginfod_artifact artifact,
			     const char *build_id, struct error *err)
{
	struct download download = { .artifact = artifact,
				     .noun = artifact == ARTIFACT_BINARY ? "binary" : "debug file",
				     .build_id = build_id };
	int fd;

	for (size_t i = 0; i < servers->failure_count; i++) {
		const struct failed_fetch *failed = &servers->failures[i];

		if (failed->artifact == artifact && !strcmp(failed->build_id, build_id)) {
			*err = failed->why;
			return -1;
		}
	}
	log_debug("asking debuginfod for the %s of %s", download.noun, build_id);
	if (!servers->client)
		begin(servers);
	download.timeout_s = servers->timeout_s;
	fd = fetch_allowing_slow(servers, &download, err);
	if (fd < 0 && download.was_cached)
		fd = fetch_allowing_slow(servers, &download, err);
	for (long i = 0; download.may_retry && !download.has_stalled && i < servers->retries; i++)
		fd = fetch_allowing_slow(servers, &download, err);
	if (fd >= 0)
		return fd;
	if (download.has_stalled)
		servers->timeout_s = (long)min_u64(servers->timeout_s, TIMEOUT_AFTER_A_STALL_S);
	*APPEND(servers->failures, servers->failure_count) =
		(struct failed_fetch){ artifact, memory_strdup(build_id), *err };
	return -1;
}
