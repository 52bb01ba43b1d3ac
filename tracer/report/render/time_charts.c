#include "tracer/report/render/time_charts.h"

#include <math.h>

#include "tracer/format/escape.h"
#include "tracer/format/quantity.h"
#include "tracer/report/render/charts.h"

#define CHART_HEIGHT 84.0
#define TITLE_HEIGHT 32.0
#define SUSPECT_COLOURS 6 /* in page.css */

static void append_text(struct buffer *out, const char *text)
{
	escape_html(out, text, strlen(text));
}

/* The round figure at the top of CHART's scale. It is NAN if the chart has no point. */
static double top_of(const struct time_chart *chart, size_t point_count)
{
	static const double factors[] = { 1, 2, 4, 6, 8 };
	double largest = NAN, base = chart->unit == UNIT_BYTES ? 1024 : 10;
	double power = chart->unit == UNIT_SHARE ? 0.1 : 1; /* a tiny share must look tiny */

	for (size_t i = 0; i < chart->series_count; i++) {
		for (size_t at = 0; at < point_count; at++) {
			double point = chart->series[i].points[at];

			if (isfinite(point) && !(point <= largest))
				largest = point;
		}
	}
	if (isnan(largest))
		return NAN;
	while (power * base <= largest)
		power *= base;
	while (power * 10 <= largest)
		power *= 10;
	for (size_t i = 0; i < ARRAY_SIZE(factors); i++) {
		if (factors[i] * power >= largest)
			return factors[i] * power;
	}
	return 10 * power;
}

static void append_figure(struct buffer *out, enum unit unit, double figure)
{
	if (figure == 0)
		buffer_append_char(out, '0');
	else if (unit == UNIT_DURATION)
		quantity_duration(out, figure);
	else if (unit == UNIT_BYTES)
		quantity_bytes(out, figure);
	else if (unit == UNIT_SHARE)
		buffer_printf(out, "%.4g%%", 100 * figure);
	else
		quantity_number(out, figure);
}

static void append_scale(struct buffer *out, enum unit unit, double top)
{
	for (int half = 0; half <= 2; half++) {
		double y = CHART_HEIGHT * (2 - half) / 2;

		buffer_printf(out,
			      "<path class=\"rule\" d=\"M%.0f %.0fh%.0f\"/>"
			      "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"end\">",
			      PLOT_LEFT, y, PLOT_WIDTH, PLOT_LEFT - 8, y + 4);
		append_figure(out, unit, top * half / 2);
		buffer_append_string(out, "</text>");
	}
}

/* A point stands for a period, so it is drawn as a step. The line breaks at an unknown point. */
static void append_steps(struct buffer *out, const struct time_series *series, size_t count,
			 double top)
{
	for (size_t i = 0; i < count; i++) {
		double point = series->points[i];
		double y = CHART_HEIGHT * (1 - (point > 0 ? point / top : 0));

		if (!isfinite(point))
			continue;
		if (i && isfinite(series->points[i - 1]))
			buffer_printf(out, "V%.1f", y);
		else
			buffer_printf(out, "M%.1f %.1f",
				      PLOT_LEFT + PLOT_WIDTH * (double)i / (double)count, y);
		buffer_printf(out, "H%.1f",
			      PLOT_LEFT + PLOT_WIDTH * (double)(i + 1) / (double)count);
	}
}

/* The first suspect is drawn last, so that it lies on top. */
static void append_lines(struct buffer *out, const struct time_chart *chart, size_t point_count,
			 double top, bool of_suspects)
{
	for (size_t i = chart->series_count; i--;) {
		if (chart->series[i].is_suspect != of_suspects)
			continue;
		if (of_suspects)
			buffer_printf(out, "<path class=\"line suspect c%zu\" d=\"",
				      i % SUSPECT_COLOURS);
		else
			buffer_append_string(out, "<path class=\"line other\" d=\"");
		append_steps(out, &chart->series[i], point_count, top);
		buffer_append_string(out, "\"><title>");
		append_text(out, chart->series[i].label);
		buffer_append_string(out, "</title></path>");
	}
}

static double x_of(const struct cause_charts *charts, uint64_t time_us)
{
	uint64_t span_us = charts->step_us * charts->point_count;
	uint64_t into_us = min_u64(time_us - min_u64(time_us, charts->start_us), span_us);

	return PLOT_LEFT + PLOT_WIDTH * (double)into_us / (double)span_us;
}

static void append_chart(struct buffer *out, const struct cause_charts *charts, size_t index)
{
	const struct time_chart *chart = &charts->charts[index];
	double top = top_of(chart, charts->point_count), from = x_of(charts, charts->from_us);

	buffer_printf(out,
		      "<g class=\"chart\" transform=\"translate(0 %.0f)\">"
		      "<rect class=\"period\" x=\"%.1f\" width=\"%.1f\" height=\"%.0f\"/>"
		      "<text class=\"name\" x=\"%.0f\" y=\"-8\">",
		      (double)index * (TITLE_HEIGHT + CHART_HEIGHT) + TITLE_HEIGHT, from,
		      x_of(charts, max_u64(charts->from_us, charts->until_us)) - from, CHART_HEIGHT,
		      PLOT_LEFT);
	append_text(out, chart->title);
	buffer_append_string(out, isnan(top) ? ": not known</text>" : "</text>");
	if (!isnan(top)) {
		append_scale(out, chart->unit, top);
		append_lines(out, chart, charts->point_count, top, false);
		append_lines(out, chart, charts->point_count, top, true);
	}
	buffer_append_string(out, "</g>\n");
}

/* All charts of a cause have the same series. */
static void append_key(struct buffer *out, const struct time_chart *chart)
{
	size_t others = 0;

	buffer_append_string(out, "<p class=\"key\">");
	for (size_t i = 0; i < chart->series_count; i++) {
		if (!chart->series[i].is_suspect)
			continue;
		buffer_printf(out, "<span class=\"suspect c%zu\"><i></i>", i % SUSPECT_COLOURS);
		append_text(out, chart->series[i].label);
		buffer_append_string(out, "</span> ");
	}
	for (size_t i = 0; i < chart->series_count; i++) {
		if (chart->series[i].is_suspect)
			continue;
		buffer_append_string(out, others++ ? ", " : "<span class=\"other\"><i></i>");
		append_text(out, chart->series[i].label);
	}
	buffer_printf(
		out,
		"%s<span><i class=\"period\"></i>when the cause held; times are UTC</span></p>\n",
		others ? "</span> " : "");
}

void chart_cause(struct buffer *out, const struct cause_charts *charts)
{
	double height = (double)charts->chart_count * (TITLE_HEIGHT + CHART_HEIGHT);

	if (!charts->chart_count || !charts->point_count || !charts->step_us)
		return;
	buffer_printf(out,
		      "<div class=\"scroll\"><svg class=\"times\" role=\"img\" "
		      "aria-label=\"Latency and evidence over "
		      "time\" viewBox=\"0 8 %.0f %.0f\">\n",
		      PLOT_LEFT + PLOT_WIDTH, height + 16);
	for (size_t i = 0; i < charts->chart_count; i++)
		append_chart(out, charts, i);
	chart_time_axis(out, charts->start_us, charts->step_us * charts->point_count, height);
	buffer_append_string(out, "</svg></div>\n");
	append_key(out, &charts->charts[0]);
}
