/* The charts of a cause, with labels and figures that no ordinary trace gives. */
#include <math.h>

#include "tests/unit/assert_text.h"
#include "tracer/report/render/time_charts.h"

static void draw(struct buffer *out, const char *text, enum unit unit, const double points[4])
{
	struct time_series series[] = { { text, true, points }, { text, false, points } };
	struct time_chart chart = { text, unit, series, ARRAY_SIZE(series) };
	const struct cause_charts charts = {
		text, 1000000, 1000000, 4, 2000000, 3000000, &chart, 1
	};

	chart_cause(out, &charts);
}

static void names_stay_text(void **state)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };

	(void)state;
	draw(&out, "<b>", UNIT_NUMBER, (const double[]){ 1, 2, 3, 4 });
	assert_text_has(buffer_string(&out), "<title>&#60;b&#62;</title>");
	assert_null(strstr(buffer_string(&out), "<b>"));
}

static void a_line_breaks_where_a_point_is_no_number(void **state)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };

	(void)state;
	draw(&out, "osd.1", UNIT_BYTES, (const double[]){ 2048, NAN, INFINITY, -1 });
	assert_text_has(buffer_string(&out), "d=\"M64.0 0.0H314.0M814.0 84.0H1064.0\"");
	assert_text_has(buffer_string(&out), ">2.00 KiB<");
}

static void unknown_is_not_drawn_as_zero(void **state)
{
	RELEASED_BY(buffer_release) struct buffer unknown = { 0 };
	RELEASED_BY(buffer_release) struct buffer zero = { 0 };

	(void)state;
	draw(&unknown, "Swap", UNIT_SHARE, (const double[]){ NAN, NAN, NAN, NAN });
	assert_text_has(buffer_string(&unknown), "Swap: not known");
	assert_null(strstr(buffer_string(&unknown), "class=\"line"));
	draw(&zero, "Swap", UNIT_SHARE, (const double[]){ 0, 0, 0, 0 });
	assert_text_has(buffer_string(&zero), "d=\"M64.0 84.0H314.0V84.0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_stay_text),
		cmocka_unit_test(a_line_breaks_where_a_point_is_no_number),
		cmocka_unit_test(unknown_is_not_drawn_as_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
