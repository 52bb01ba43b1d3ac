#include "schema/elf/shared_libraries.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "schema/base/buffer.h"
#include "tests/unit/assert_text.h"

/* Each test runs in a folder of its own, whose real path is the state. */
static int enter_new_folder(void **state)
{
	char name[] = "/tmp/cephtrace-libraries.XXXXXX";

	*state = mkdtemp(name) ? realpath(name, NULL) : NULL;
	return *state ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
	(void)status;
	(void)kind;
	(void)where;
	return remove(path);
}

static int remove_folder(void **state)
{
	SCOPED_FREE char *folder = *state;

	return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void make_library(const char *folder)
{
	SCOPED_FREE char *file = memory_printf("%s/libx.so", folder);

	assert_int_equal(mkdir(folder, 0700), 0);
	assert_int_equal(close(creat(file, 0600)), 0);
}

static void assert_folders(const struct library_path *path, const char *expected)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };

	for (size_t i = 0; i < path->folders.count; i++)
		buffer_printf(&text, "%s%s", i ? " " : "", path->folders.items[i]);
	assert_string_equal(buffer_string(&text), expected);
}

/* EXPECTED is below TOP, or NULL for the end of the search. */
static void assert_next(const struct library_path *path, size_t *position, const char *top,
			const char *expected)
{
	SCOPED_FREE char *found = library_path_find(path, "libx.so", position);
	SCOPED_FREE char *whole = expected ? memory_printf("%s/%s", top, expected) : NULL;

	assert_string_equal(found ?: "nothing", whole ?: "nothing");
}

static void a_run_path_on_the_host(void **state)
{
	RELEASED_BY(library_path_release) struct library_path path = { 0 };

	(void)state;
	library_path_add(&path, NULL, "/opt/bin");
	library_path_add(&path, ":/a::$ORIGIN:$ORIGIN/../b:${ORIGIN}/c:relative:", "/opt/bin");
	assert_folders(&path, "/a /opt/bin /opt/bin/../b /opt/bin/c relative");
}

static void a_run_path_under_a_root(void **state)
{
	RELEASED_BY(library_path_release) struct library_path path = { .root = "/tree" };
	RELEASED_BY(library_path_release) struct library_path top = { .root = "" };

	(void)state;
	library_path_add(&path, "/a:relative::$ORIGIN/b:/tree/lib:/trees", "/tree/bin");
	assert_folders(&path, "/tree/a /tree/bin/b /tree/lib /tree/trees");
	library_path_add(&top, "/a:relative:", "/bin");
	assert_folders(&top, "/a");
}

static void the_folders_of_a_prefix(void **state)
{
	RELEASED_BY(library_path_release)
	struct library_path host = { 0 }, other = { .root = "/r" };

	(void)state;
	library_path_add_prefix(&host, "/usr", architecture_by_name("x86_64"), false);
	assert_folders(&host, "/usr/lib/x86_64-linux-gnu /usr/lib64 /usr/lib");
	library_path_add_prefix(&other, "", architecture_by_name("aarch64"), true);
	assert_folders(&other, "/r/lib/aarch64-linux-gnu /r/lib/aarch64-linux-gnu/ceph /r/lib64 "
			       "/r/lib64/ceph /r/lib /r/lib/ceph");
}

static void every_file_is_found_in_order(void **state)
{
	RELEASED_BY(library_path_release) struct library_path path = { 0 };
	size_t position = 0;

	make_library("a");
	make_library("b");
	library_path_add(&path, "missing:b:$ORIGIN:$ORIGIN/a", *state);
	assert_next(&path, &position, *state, "b/libx.so");
	assert_next(&path, &position, *state, "a/libx.so");
	assert_next(&path, &position, *state, NULL);
}

static void an_absolute_link_stays_under_the_root(void **state)
{
	RELEASED_BY(library_path_release)
	struct library_path host = { 0 }, path = { .root = *state };
	SCOPED_FREE char *on_host = memory_printf("%s/real/libx.so", (char *)*state);
	size_t position = 0;

	make_library("real");
	assert_int_equal(mkdir("out", 0700) || symlink(on_host, "out/libx.so"), 0);
	assert_int_equal(mkdir("in", 0700) || symlink("/real/libx.so", "in/libx.so.1"), 0);
	assert_int_equal(symlink("libx.so.1", "in/libx.so"), 0);
	library_path_add(&path, "/out:/in", *state);
	assert_next(&path, &position, *state, "/real/libx.so");
	assert_int_equal(position, 2);
	library_path_add(&host, "out", *state);
	assert_next(&host, &(size_t){ 0 }, *state, "real/libx.so");
}

static void a_loop_of_links_is_no_library(void **state)
{
	RELEASED_BY(library_path_release)
	struct library_path host = { 0 }, path = { .root = *state };

	assert_int_equal(symlink("libx.so", "libx.so"), 0);
	library_path_add(&host, "$ORIGIN", *state);
	library_path_add(&path, "$ORIGIN", *state);
	assert_next(&host, &(size_t){ 0 }, *state, NULL);
	assert_next(&path, &(size_t){ 0 }, *state, NULL);
}

static void this_program_needs_libelf(void **state)
{
	RELEASED_BY(dynamic_section_release) struct dynamic_section dynamic = { 0 };
	struct error err;
	SCOPED(elf_file) file = elf_file_open("/proc/self/exe", &err);
	size_t count = 0;

	(void)state;
	assert_non_null(file);
	dynamic_section_read(&dynamic, file);
	for (size_t i = 0; i < dynamic.needed.count; i++)
		count += !strcmp(dynamic.needed.items[i], "libelf.so.1");
	assert_int_equal(count, 1);
	assert_null(dynamic.soname);
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_run_path_on_the_host),
		cmocka_unit_test(a_run_path_under_a_root),
		cmocka_unit_test(the_folders_of_a_prefix),
		IN_A_FOLDER(every_file_is_found_in_order),
		IN_A_FOLDER(an_absolute_link_stays_under_the_root),
		IN_A_FOLDER(a_loop_of_links_is_no_library),
		cmocka_unit_test(this_program_needs_libelf),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
