/* How the kernel client's rows look as text. */
#include <stdlib.h>
#include <time.h>

#include "tests/unit/assert_text.h"
#include "tests/unit/printed.h"

/* The row's line, with one space between its fields. */
static const char *line_of(void **state, const struct row *row)
{
	struct printed *printed = printed_start(state, (struct print_options){ .in_flight = true });
	char *line, *to;

	printed_add(printed, row);
	line = to = strchr(printed_finish(printed), '\n') + 1;
	for (const char *from = line; *from != '\n'; from++) {
		if (*from != ' ' || from[1] != ' ')
			*to++ = *from;
	}
	*to = 0;
	return line;
}

static struct row create_request(void)
{
	return (struct row){ .table = TABLE_MDS_OP,
			     .values = { [COLUMN_TIME] = value_uint(EXAMPLE_TIME_US),
					 [COLUMN_PID] = value_uint(512),
					 [COLUMN_COMM] = TEXT("touch"),
					 [COLUMN_CLIENT] = value_int(4324),
					 [COLUMN_TID] = value_uint(17),
					 [COLUMN_STATE] = TEXT(STATE_DONE),
					 [COLUMN_MDS] = value_int(0),
					 [COLUMN_OP] = TEXT("create"),
					 [COLUMN_PATH] = TEXT("/home/notes.txt"),
					 [COLUMN_NEW_PATH] = ABSENT_VALUE,
					 [COLUMN_ATTEMPTS] = value_uint(1),
					 [COLUMN_LATENCY] = value_uint(498),
					 [COLUMN_UNSAFE] = value_uint(498),
					 [COLUMN_SAFE] = value_uint(1499),
					 [COLUMN_RESULT] = value_int(0) } };
}

static void an_mds_request(void **state)
{
	struct row row = create_request();

	assert_string_equal(line_of(state, &row),
			    "09:41:07 512 touch 4324 17 0 create notes.txt 1 498μs 1.4ms OK");
	row.values[COLUMN_UNSAFE] = UNKNOWN_VALUE;
	row.values[COLUMN_SAFE] = value_uint(2999999);
	row.values[COLUMN_RESULT] = value_int(-2);
	row.values[COLUMN_NEW_PATH] = TEXT("/other/a b");
	assert_string_equal(line_of(state, &row),
			    "09:41:10 512 touch 4324 17 0 create a%20b 1 - 2.9s ERR error ENOENT");
}

static void an_open_request_shows_its_age(void **state)
{
	struct row row = create_request();

	row.values[COLUMN_STATE] = TEXT(STATE_IN_FLIGHT);
	row.values[COLUMN_LATENCY] = value_uint(4000000);
	row.values[COLUMN_UNSAFE] = row.values[COLUMN_SAFE] = UNKNOWN_VALUE;
	row.values[COLUMN_RESULT] = UNKNOWN_VALUE;
	assert_text_has(line_of(state, &row), " notes.txt 1 - >4.0s -");
}

static void names_are_cut_between_characters(void **state)
{
	struct row row = create_request();

	row.values[COLUMN_COMM] = TEXT("kworker/u4:12");
	row.values[COLUMN_PATH] = TEXT("/0123456789012345678901234567890éé");
	assert_text_has(line_of(state, &row),
			" kworker/u4:1 4324 17 0 create 0123456789012345678901234567890é 1 ");
}

static void an_osd_request_has_its_primary_first(void **state)
{
	struct example example;
	struct row *row = example_call(&example);

	row->table = TABLE_KERNEL_OP;
	row->values[COLUMN_PRIMARY] = value_int(0);
	assert_text_has(line_of(state, row),
			" 4119 6 1 7 READ [0,2,1] rbd_header.10ab 1 [call(rbd.get_size)] 311μs");
}

static void what_is_missing_keeps_its_column(void **state)
{
	assert_string_equal(line_of(state, &(struct row){ .table = TABLE_MDS_OP }),
			    "- - - - - - - - - - - -");
	assert_string_equal(line_of(state, &(struct row){ .table = TABLE_KERNEL_OP }),
			    "- - - - - - - - - - - - -");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		printed_test(an_mds_request),
		printed_test(an_open_request_shows_its_age),
		printed_test(names_are_cut_between_characters),
		printed_test(an_osd_request_has_its_primary_first),
		printed_test(what_is_missing_keeps_its_column),
	};

	setenv("TZ", "UTC0", 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
