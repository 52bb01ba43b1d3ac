#include "tracer/print/classic/osdtrace_format.h"

#include <inttypes.h>

#include "schema/row/stage.h"
#include "tracer/format/value_format.h"
#include "tracer/print/classic/classic_list.h"

/* PREFIX includes the spaces around it. */
static void append_column(struct buffer *out, const char *prefix, const struct row *row,
			  enum column_id column)
{
	buffer_append_string(out, prefix);
	format_word(out, columns[column].type, &row->values[column]);
}

static void append_pair(struct buffer *out, enum column_type type, const struct value *name,
			const struct value *latency)
{
	buffer_append_char(out, '(');
	format_text(out, COLUMN_OF_TYPE(type), name);
	buffer_append_string(out, ", ");
	format_word(out, TYPE_UINT, latency);
	buffer_append_char(out, ')');
}

static void print_peer(struct buffer *out, const struct value *peer)
{
	append_pair(out, TYPE_INT, &peer[PEER_OSD], &peer[PEER_LATENCY]);
}

static void print_delay(struct buffer *out, const struct value *delay)
{
	append_pair(out, TYPE_TEXT, &delay[SPAN_NAME], &delay[SPAN_LATENCY]);
}

static void append_pairs(struct buffer *out, const char *prefix, const struct row *row,
			 enum column_id column, value_printer print_record)
{
	buffer_append_string(out, prefix);
	classic_append_list(out, column, &row->values[column], ", ", print_record);
}

static bool has_entries(const struct value *list)
{
	return list->state == VALUE_CUT || (list->state == VALUE_KNOWN && list->length);
}

static bool is_kind(const struct row *row, const char *kind)
{
	return value_is_text(&row->values[COLUMN_KIND], kind);
}

/* The optional fields at the end of a line. Delay reasons keep their spaces, for grep. */
static void append_remarks(struct buffer *out, const struct row *row)
{
	const struct value *result = &row->values[COLUMN_RESULT];
	struct value logging = row_stage(row, STAGE_LOG_COMMIT);

	if (!is_kind(row, KIND_WRITE) && has_entries(&row->values[COLUMN_PEERS]))
		append_pairs(out, " peers ", row, COLUMN_PEERS, print_peer);
	if (has_entries(&row->values[COLUMN_DELAYS]))
		append_pairs(out, " delays ", row, COLUMN_DELAYS, print_delay);
	if (value_present(&logging))
		buffer_printf(out, " log_commit_lat %" PRIu64, logging.u);
	if (result->state == VALUE_UNKNOWN || (value_present(result) && result->i < 0))
		append_column(out, " result ", row, COLUMN_RESULT);
	if (value_is_text(&row->values[COLUMN_STATE], STATE_DROPPED) ||
	    value_is_text(&row->values[COLUMN_STATE], STATE_UNKNOWN_END))
		append_column(out, " state ", row, COLUMN_STATE);
	if (row_is_open(row)) {
		buffer_append_string(out, " stage ");
		format_text(out, &columns[COLUMN_STAGE], &row->values[COLUMN_STAGE]);
	}
}

struct osdtrace_line {
	struct buffer *out;
	bool is_classic;
	struct buffer unknown; /* the titles of the unknown columns, comma-separated */
};

/* Appends TITLE. In a classic line, appends FILLER for a missing VALUE and returns false. */
static bool begin_column(struct osdtrace_line *line, const char *title, const struct value *value,
			 const char *filler)
{
	buffer_append_char(line->out, ' ');
	buffer_append_string(line->out, title);
	buffer_append_char(line->out, ' ');
	if (!line->is_classic || value_present(value))
		return true;
	buffer_append_string(line->out, filler);
	if (value->state == VALUE_UNKNOWN)
		buffer_printf(&line->unknown, "%s%s", line->unknown.length ? "," : "", title);
	return false;
}

static void append_number(struct osdtrace_line *line, const char *title, const struct row *row,
			  enum column_id column)
{
	if (begin_column(line, title, &row->values[column], "0"))
		format_word(line->out, columns[column].type, &row->values[column]);
}

static void append_stage(struct osdtrace_line *line, const char *title, const struct row *row,
			 enum stage stage)
{
	struct value latency = row_stage(row, stage);

	if (begin_column(line, title, &latency, "0"))
		format_word(line->out, TYPE_UINT, &latency);
}

static void append_op(struct buffer *out, const struct row *row, bool is_classic)
{
	bool is_subop = is_kind(row, KIND_SUB_WRITE) || is_kind(row, KIND_SUB_READ);
	const struct value *ops = &row->values[COLUMN_OPS], *peers = &row->values[COLUMN_PEERS];
	struct osdtrace_line line = { .out = out, .is_classic = is_classic };

	append_column(out, "osd ", row, COLUMN_OSD);
	append_column(out, " pg ", row, COLUMN_PG);
	append_column(out, " ", row, COLUMN_KIND);
	append_number(&line, "size", row, COLUMN_SIZE);
	append_number(&line, "client", row, COLUMN_CLIENT);
	append_number(&line, "tid", row, COLUMN_TID);
	append_column(out, " object ", row, COLUMN_OBJECT);
	if (begin_column(&line, is_kind(row, KIND_SUB_WRITE) ? "txn_ops" : "osd_ops", ops, "[]"))
		classic_append_list(out, COLUMN_OPS, ops, ",", classic_append_op);
	append_stage(&line, "throttle_lat", row, STAGE_THROTTLE);
	append_stage(&line, "recv_lat", row, STAGE_RECEIVE);
	append_stage(&line, "dispatch_lat", row, STAGE_DISPATCH);
	append_stage(&line, "queue_lat", row, STAGE_QUEUE);
	append_stage(&line, "osd_lat", row, STAGE_OSD);
	if (is_kind(row, KIND_WRITE) && begin_column(&line, "peers", peers, "[]"))
		classic_append_list(out, COLUMN_PEERS, peers, ", ", print_peer);
	append_stage(&line, "bluestore_lat", row, STAGE_STORE);
	append_column(out, is_subop ? " subop_lat " : " op_lat ", row, COLUMN_LATENCY);
	append_remarks(out, row);
	if (line.unknown.length)
		buffer_printf(out, " unknown [%s]", buffer_string(&line.unknown));
	buffer_release(&line.unknown);
}

void osdtrace_append_op(struct buffer *out, const struct row *row)
{
	append_op(out, row, false);
}

void osdtrace_append_classic_op(struct buffer *out, const struct row *row)
{
	append_op(out, row, true);
}

void osdtrace_append_timer(struct buffer *out, const struct row *row)
{
	append_column(out, "osd ", row, COLUMN_OSD);
	append_column(out, " bluestore ", row, COLUMN_TIMER);
	append_column(out, " lat ", row, COLUMN_LATENCY);
	buffer_append_string(out, " us");
}
