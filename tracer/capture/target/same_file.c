/*
 * The kernel keys a shared futex by the same inode as a uprobe. So a thread waits on a word of one
 * file, and the waiters on that word of the other file are counted.
 */
#include "tracer/capture/target/same_file.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "schema/base/clock.h"
#include "schema/cli/thread.h"

#define WINDOW_BYTES 4096
#define PAUSE_US 100
#define TIMEOUT_NS (10 * NS_PER_S)

struct futex_waiter {
	const uint32_t *word;
	uint32_t value;
	bool must_end, has_ended;
	int code;
};

static long futex(const uint32_t *word, int operation, uint32_t value)
{
	return syscall(SYS_futex, word, operation, value, NULL, NULL, 0);
}

static void *keep_waiting(void *context)
{
	struct futex_waiter *waiter = context;

	while (!waiter->code && !__atomic_load_n(&waiter->must_end, __ATOMIC_ACQUIRE)) {
		if (futex(waiter->word, FUTEX_WAIT, waiter->value) < 0 && errno != EINTR)
			waiter->code = errno;
	}
	__atomic_store_n(&waiter->has_ended, true, __ATOMIC_RELEASE);
	return NULL;
}

/* Requeueing the waiters of a word to the same word counts them, and wakes none. */
static bool is_waited_on(const uint32_t *word)
{
	return syscall(SYS_futex, word, FUTEX_REQUEUE, 0, (long)INT_MAX, word, 0) > 0;
}

static bool has_ended(const struct futex_waiter *waiter)
{
	return __atomic_load_n(&waiter->has_ended, __ATOMIC_ACQUIRE);
}

/* Returns 0 or an errno. */
static int compare(struct futex_waiter *waiter, const uint32_t *other_word, bool *is_same)
{
	uint64_t end_ns = monotonic_ns() + TIMEOUT_NS;
	bool is_known = false;
	pthread_t thread;

	if (!thread_start(&thread, keep_waiting, waiter))
		return EAGAIN;
	while (!is_known && !has_ended(waiter) && monotonic_ns() < end_ns) {
		bool was_waiting = is_waited_on(waiter->word);

		*is_same = was_waiting && is_waited_on(other_word);
		is_known = was_waiting && is_waited_on(waiter->word);
		if (!is_known)
			usleep(PAUSE_US);
	}
	__atomic_store_n(&waiter->must_end, true, __ATOMIC_RELEASE);
	while (!has_ended(waiter)) {
		futex(waiter->word, FUTEX_WAKE, INT_MAX);
		usleep(PAUSE_US);
	}
	pthread_join(thread, NULL);
	return is_known ? 0 : waiter->code ?: ETIMEDOUT;
}

bool same_file_compare(int fd, int other_fd, bool *is_same, struct error *err)
{
	/* A random word, so that two tracers that test the same file do not interfere. */
	size_t index = monotonic_ns() / 1000 % (WINDOW_BYTES / sizeof(uint32_t));
	uint32_t *words = mmap(NULL, WINDOW_BYTES, PROT_READ, MAP_SHARED, fd, 0);
	uint32_t *other_words = mmap(NULL, WINDOW_BYTES, PROT_READ, MAP_SHARED, other_fd, 0);
	struct futex_waiter waiter = { 0 };
	int code = errno;

	/* pread, since reading the mapping raises SIGBUS if the file has been truncated. */
	if (words != MAP_FAILED && other_words != MAP_FAILED) {
		waiter.word = words + index;
		code = pread(fd, &waiter.value, sizeof(uint32_t),
			     (off_t)(index * sizeof(uint32_t))) < 0
			       ? errno
			       : compare(&waiter, other_words + index, is_same);
	}
	if (words != MAP_FAILED)
		munmap(words, WINDOW_BYTES);
	if (other_words != MAP_FAILED)
		munmap(other_words, WINDOW_BYTES);
	return !code || error_errno(err, code, "cannot tell whether two files share an inode");
}
