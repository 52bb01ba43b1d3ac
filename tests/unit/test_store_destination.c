/* Which files the writer will write to, and what it leaves behind. Each test has its own folder. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "tests/unit/memory_trace.h"
#include "tracer/store/write/destination.h"

#define OLD_TEXT "precious"
#define OLD_BYTES 100000

static int enter_folder(void **state)
{
	char *folder = strdup("/tmp/cephtrace-test-XXXXXX");

	*state = folder;
	return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static int remove_folder(void **state)
{
	SCOPED_FREE char *folder = *state;

	return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void make_old_file(const char *path)
{
	SCOPED_FD fd = open(path, O_WRONLY | O_CREAT, 0644);

	assert_int_equal(write(fd, BYTES(OLD_TEXT)), strlen(OLD_TEXT));
	assert_int_equal(ftruncate(fd, OLD_BYTES), 0);
}

static struct stat status_of(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	return status;
}

static struct trace_writer *open_writer(const char *path, bool force)
{
	struct error err;
	struct trace_writer *writer = trace_writer_open(path, force, &err);

	if (!writer)
		fail_msg("%s", err.message);
	return writer;
}

static void assert_refused(const char *path, bool force, const char *words)
{
	struct error err;

	assert_null(trace_writer_open(path, force, &err));
	if (!strstr(err.message, words) && !strstr(err.remedy, words))
		fail_msg("%s", err.message);
}

static void a_new_file_is_private_and_stays_only_if_flushed(void **state)
{
	struct trace_writer *writer;

	(void)state;
	umask(0);
	trace_writer_close(open_writer("new", false));
	assert_int_equal(access("new", F_OK), -1);
	writer = open_writer("new", false);
	flush_at(writer, EXAMPLE_TIME_US);
	trace_writer_close(writer);
	assert_int_equal(status_of("new").st_mode, S_IFREG | 0600);
	assert_refused("nowhere/new", false, "cannot create nowhere/new");
}

static void an_old_file_needs_force_and_lasts_until_the_first_flush(void **state)
{
	(void)state;
	make_old_file("old");
	assert_refused("old", false, "--force");
	trace_writer_close(open_writer("old", true));
	assert_int_equal(status_of("old").st_size, OLD_BYTES);
	finish_at(open_writer("old", true), EXAMPLE_TIME_US);
	assert_in_range(status_of("old").st_size, 1, OLD_BYTES / 10);
	assert_int_equal(status_of("old").st_mode, S_IFREG | 0600);
}

static void force_spares_what_was_not_named(void **state)
{
	(void)state;
	make_old_file("victim");
	assert_int_equal(symlink("victim", "soft"), 0);
	assert_refused("soft", true, "symbolic link");
	assert_int_equal(symlink("absent", "dangling"), 0);
	assert_refused("dangling", true, "symbolic link");
	assert_int_equal(access("absent", F_OK), -1);
	assert_int_equal(link("victim", "hard"), 0);
	assert_refused("hard", true, "hard links");
	assert_refused(".", true, "directory");
	assert_int_equal(mknod("socket", S_IFSOCK | 0600, 0), 0);
	assert_refused("socket", true, "device or a socket");
	assert_int_equal(status_of("victim").st_size, OLD_BYTES);
}

static void force_spares_the_file_of_another_user(void **state)
{
	(void)state;
	make_old_file("theirs");
	if (chown("theirs", geteuid() + 1, getegid()) != 0)
		skip();
	assert_refused("theirs", true, "another user");
}

static void force_spares_a_running_recording(void **state)
{
	struct trace_writer *running = open_writer("busy", false);

	(void)state;
	assert_refused("busy", true, "another recording");
	finish_at(running, EXAMPLE_TIME_US);
	finish_at(open_writer("busy", true), EXAMPLE_TIME_US);
}

static void a_fifo_and_the_null_device_need_no_force(void **state)
{
	SCOPED_FD fifo = -1;
	char byte;

	(void)state;
	finish_at(open_writer("/dev/null", false), EXAMPLE_TIME_US);
	assert_int_equal(mkfifo("fifo", 0600), 0);
	fifo = open("fifo", O_RDONLY | O_NONBLOCK);
	finish_at(open_writer("fifo", false), EXAMPLE_TIME_US);
	assert_int_equal(read(fifo, &byte, 1), 1);
}

static void a_full_disk_fails_from_then_on(void **state)
{
	SCOPED(trace_writer) writer = open_writer("/dev/full", false);
	struct row row = example_event();
	struct error first, later, last;

	(void)state;
	assert_false(trace_writer_flush(writer, EXAMPLE_TIME_US, &first));
	assert_int_equal(first.code, ENOSPC);
	assert_string_equal(first.message, "cannot write to /dev/full: No space left on device");
	assert_false(trace_writer_add(writer, &row, &later));
	assert_false(trace_writer_finish(writer, EXAMPLE_TIME_US, &last));
	assert_string_equal(later.message, first.message);
	assert_string_equal(last.message, first.message);
}

static void on_alarm(int number)
{
	(void)number;
}

/* Small reads keep the pipe full, so that the writer is mostly waiting when a signal comes. */
static bool pipe_counts_up(int fd, uint32_t count)
{
	uint32_t number, expected = 0;

	while (read(fd, &number, sizeof(number)) == sizeof(number) && number == expected)
		expected++;
	return expected == count;
}

static void write_under_signals(int flags)
{
	const uint32_t count = 100000;
	SCOPED_FREE uint32_t *numbers = calloc(count, sizeof(*numbers));
	struct destination destination = { .name = "a pipe" };
	struct error err;
	int ends[2], status;
	pid_t reader;

	assert_int_equal(pipe(ends), 0);
	reader = fork();
	close(ends[!reader]);
	if (!reader)
		_exit(!pipe_counts_up(ends[0], count));
	for (uint32_t i = 0; i < count; i++)
		numbers[i] = i;
	destination.fd = ends[1];
	fcntl(destination.fd, F_SETFL, flags);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	assert_true(
		destination_write(&destination, (char *)numbers, count * sizeof(*numbers), &err));
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	assert_true(destination_finish(&destination, &err));
	assert_int_equal(waitpid(reader, &status, 0), reader);
	assert_int_equal(status, 0);
}

static void interrupted_and_short_writes_lose_nothing(void **state)
{
	(void)state;
	write_under_signals(0);
	write_under_signals(O_NONBLOCK);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FOLDER(a_new_file_is_private_and_stays_only_if_flushed),
		IN_FOLDER(an_old_file_needs_force_and_lasts_until_the_first_flush),
		IN_FOLDER(force_spares_what_was_not_named),
		IN_FOLDER(force_spares_the_file_of_another_user),
		IN_FOLDER(force_spares_a_running_recording),
		IN_FOLDER(a_fifo_and_the_null_device_need_no_force),
		cmocka_unit_test(a_full_disk_fails_from_then_on),
		cmocka_unit_test(interrupted_and_short_writes_lose_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
