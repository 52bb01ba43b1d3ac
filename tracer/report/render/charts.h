/* The charts of the HTML report. Each function appends markup that page.css styles. */
#pragma once

#include "tracer/report/render/cells.h"

/* Where a chart over time lies in its SVG. Its scale is to the left. */
#define PLOT_LEFT 64.0
#define PLOT_WIDTH 1000.0

/* The ticks and labels below a plot whose bottom is at Y. SPAN_US must not be 0. */
void chart_time_axis(struct buffer *out, uint64_t start_us, uint64_t span_us, double y);
void chart_heat_map(struct buffer *out, const struct heat_map *map);
/* One bar of the main stages. */
void chart_stages(struct buffer *out, const char *label, const struct stage_sums *sums);
/* The legend: a colour for each stage that has time in SUMS. */
void chart_stage_key(struct buffer *out, const struct stage_sums *sums);
void chart_histogram(struct buffer *out, struct histogram_shape shape);
void chart_waterfall(struct buffer *out, const struct request *request);
