#include "schema/base/embed.h"
#include "schema/base/version.h"
#include "tracer/format/escape.h"
#include "tracer/format/quantity.h"
#include "tracer/format/value_format.h"
#include "tracer/report/compose.h"
#include "tracer/report/render/charts.h"
#include "tracer/report/render/formats.h"
#include "tracer/request/request_text.h"

#define MAX_WATERFALLS 10

EMBED(report_page_css, "tracer/report/render/page.css");
EMBED(report_page_js, "tracer/report/render/page.js");

static void append_element(struct buffer *out, const char *tag, const char *class, const char *text)
{
	if (!text)
		return;
	buffer_printf(out, class ? "<%s class=\"%s\">" : "<%s>", tag, class);
	escape_html(out, text, strlen(text));
	buffer_printf(out, "</%s>\n", tag);
}

static void append_findings(struct buffer *out, const struct document *document)
{
	static const char *const classes[] = { "fault", "note", "clear" };

	buffer_append_string(out, "<section id=\"findings\"><h2>Findings</h2>\n");
	for (size_t i = 0; i < document->finding_count; i++) {
		const struct finding *finding = &document->findings[i];

		buffer_printf(out, "<div class=\"finding %s\">", classes[finding->severity]);
		append_element(out, "h3", NULL, finding->headline);
		append_element(out, "p", NULL, finding->detail);
		append_element(out, "p", "dim", finding->advice);
		buffer_append_string(out, "</div>\n");
	}
	buffer_append_string(out, "</section>\n");
}

static void append_heat_maps(struct buffer *out, const struct report_stats *stats)
{
	bool is_drawn[SIDE_COUNT] = { 0 }; /* by the outermost side */

	for (enum side_id side = 0; side < SIDE_COUNT; side++) {
		enum side_id outermost = side_outermost(&op_sides[side])->id;

		if (!stats->sides[side].heat.column_count || is_drawn[outermost])
			continue;
		is_drawn[outermost] = true;
		buffer_printf(out, "<section class=\"heat-map\"><h2>Latency of %s over time</h2>\n",
			      op_sides[side].title);
		chart_heat_map(out, &stats->sides[side].heat);
		buffer_append_string(out, "</section>\n");
	}
}

/* A number's cell has its exact value, to be sorted by. */
static void append_cell(struct buffer *out, const struct table *table, const struct table_row *row,
			size_t index)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	const struct value *cell = &row->cells[index];
	enum unit unit = table->fields[index].unit;

	buffer_append_string(out, unit_is_numeric(unit) ? "<td class=\"n\"" : "<td");
	if (unit_is_numeric(unit) && value_present(cell)) {
		buffer_append_string(out, " data-v=\"");
		format_plain(out, unit_column(unit)->type, cell);
		buffer_append_char(out, '"');
	}
	buffer_append_char(out, '>');
	cell_append(&text, unit, cell);
	escape_html(out, text.bytes, text.length);
	if (unit == UNIT_HISTOGRAM)
		chart_histogram(out, histogram_shape_of(table, index, cell));
	if (unit == UNIT_SHARE_BAR)
		buffer_printf(out, "<span class=\"bar\"><i style=\"width:%.1f%%\"></i></span>",
			      value_present(cell) ? 100 * cell->f : 0);
}

static void append_table(struct buffer *out, const struct document *document,
			 const struct table *table)
{
	uint64_t shown = 0;
	size_t hidden = 0;

	buffer_append_string(out, "<div class=\"scroll\"><table class=\"data\"><thead><tr>");
	for (size_t i = 0; i < table->field_count; i++) {
		shown |= (uint64_t)field_is_shown(document, table, i) << i;
		if (shown >> i & 1)
			buffer_printf(out, "<th%s><button>%s</button>",
				      unit_is_numeric(table->fields[i].unit) ? " class=\"n\"" : "",
				      table->fields[i].title);
	}
	buffer_append_string(out, "<tbody>\n");
	for (const struct table_row *row = table->rows; row < table->rows + table->row_count;
	     row++) {
		hidden += row->is_detail;
		if (row->is_detail)
			continue;
		buffer_append_string(out, row->is_marked ? "<tr class=\"marked\">" : "<tr>");
		for (size_t i = 0; i < table->field_count; i++) {
			if (shown >> i & 1)
				append_cell(out, table, row, i);
		}
		buffer_append_char(out, '\n');
	}
	buffer_append_string(out, "</table></div>\n");
	if (hidden)
		buffer_printf(out, "<p class=\"dim\">The JSON report has %zu more.</p>\n", hidden);
}

static void append_section(struct buffer *out, const struct document *document,
			   const struct table *table)
{
	buffer_printf(out, "<section class=\"%s\">", table->key ?: "histogram");
	append_element(out, "h2", NULL, table->title);
	append_element(out, "p", "dim", table->note);
	if (table->sums) {
		chart_stages(out, "All ops", &table->sums[0]);
		if (table->sums[1].ops)
			chart_stages(out, "Slowest 1%", &table->sums[1]);
		chart_stage_key(out, &table->sums[0]);
		buffer_append_string(out, "<details><summary>Each stage</summary>");
	}
	append_table(out, document, table);
	buffer_append_string(out, table->sums ? "</details></section>\n" : "</section>\n");
}

static void append_waterfalls(struct buffer *out, const char *title, const struct longest *list)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };

	if (!list->count)
		return;
	buffer_printf(out,
		      "<section class=\"waterfalls\"><h2>%s</h2>\n"
		      "<p class=\"dim\">Stages of under 1%% are left out.</p>\n",
		      title);
	for (size_t i = 0; i < min_u64(list->count, MAX_WATERFALLS); i++) {
		const struct op_record *head = request_head(list->requests[i]);

		text.length = 0;
		request_id_append(&text, &head->id);
		if (duration_known(head->latency_us)) {
			buffer_append_string(&text, ", ");
			quantity_duration(&text, (double)head->latency_us);
		}
		buffer_append_string(&text, ": ");
		request_describe(&text, list->requests[i]);
		buffer_append_string(out, i ? "<details>" : "<details open>");
		append_element(out, "summary", NULL, buffer_string(&text));
		chart_waterfall(out, list->requests[i]);
		buffer_append_string(out, "</details>\n");
	}
	buffer_append_string(out, "</section>\n");
}

/* Those with a picture come first, then the OSDs, then the rest. */
static int place_of(const struct table *table)
{
	if (table->sums)
		return 0;
	return table->key && (!strcmp(table->key, "osds") || !strcmp(table->key, "hosts")) ? 1 : 2;
}

static void append_sections(struct buffer *out, const struct document *document, int place)
{
	for (size_t i = 0; i < document->table_count; i++) {
		if (table_is_shown(document->tables[i]) && place_of(document->tables[i]) == place)
			append_section(out, document, document->tables[i]);
	}
}

void report_append_html(struct buffer *out, const struct document *document)
{
	buffer_printf(out,
		      "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		      "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		      "<link rel=\"icon\" href=\"data:,\"><title>cephtrace report</title>\n"
		      "<style>\n%s</style></head>\n<body><header><h1>cephtrace report</h1>\n",
		      report_page_css_start);
	append_element(out, "p", "dim", document->scope);
	buffer_append_string(out, "</header>\n");
	append_findings(out, document);
	if (document->has_heat)
		append_heat_maps(out, document->stats);
	append_sections(out, document, 0);
	append_sections(out, document, 1);
	append_waterfalls(out, "Waterfalls of the stuck ops", &document->stats->stuck);
	append_waterfalls(out, "Waterfalls of the slowest ops", &document->stats->slowest);
	append_sections(out, document, 2);
	if (document->gap_count)
		buffer_append_string(
			out,
			"<section id=\"gaps\"><h2>What the traces lost or do not cover</h2>\n");
	for (size_t i = 0; i < document->gap_count; i++)
		append_element(out, "p", NULL, document->gaps[i]);
	buffer_printf(out,
		      "%s<footer class=\"dim\">cephtrace " CEPHTRACE_VERSION "</footer>\n"
		      "<script>\n%s</script></body></html>\n",
		      document->gap_count ? "</section>\n" : "", report_page_js_start);
}
