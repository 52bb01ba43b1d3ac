#include "tracer/output/osdtrace_format.h"

#include "schema/stage.h"
#include "tracer/output/classic_list.h"
#include "tracer/output/value_format.h"

/* Each LABEL has the spaces that go around it. */
static void append_column(struct buffer *out, const char *label, const struct row *row,
			  enum column_id column)
{
	buffer_append_string(out, label);
	format_word(out, columns[column].type, &row->values[column]);
}

static void append_stage(struct buffer *out, const char *label, const struct row *row,
			 enum stage stage)
{
	struct value latency = row_stage(row, stage);

	buffer_append_string(out, label);
	format_word(out, TYPE_UINT, &latency);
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

static void append_pairs(struct buffer *out, const char *label, const struct row *row,
			 enum column_id column, value_printer print_record)
{
	buffer_append_string(out, label);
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

/* No position counts here, so Ceph's phrases keep their spaces and can be found with grep. */
static void append_remarks(struct buffer *out, const struct row *row)
{
	const struct value *result = &row->values[COLUMN_RESULT];
	struct value logging = row_stage(row, STAGE_LOG_COMMIT);

	if (!is_kind(row, KIND_WRITE) && has_entries(&row->values[COLUMN_PEERS]))
		append_pairs(out, " peers ", row, COLUMN_PEERS, print_peer);
	if (has_entries(&row->values[COLUMN_DELAYS]))
		append_pairs(out, " delays ", row, COLUMN_DELAYS, print_delay);
	if (value_present(&logging))
		append_stage(out, " log_commit_lat ", row, STAGE_LOG_COMMIT);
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

void osdtrace_append_op(struct buffer *out, const struct row *row)
{
	bool is_subop = is_kind(row, KIND_SUB_WRITE) || is_kind(row, KIND_SUB_READ);

	append_column(out, "osd ", row, COLUMN_OSD);
	append_column(out, " pg ", row, COLUMN_PG);
	append_column(out, " ", row, COLUMN_KIND);
	append_column(out, " size ", row, COLUMN_SIZE);
	append_column(out, " client ", row, COLUMN_CLIENT);
	append_column(out, " tid ", row, COLUMN_TID);
	append_column(out, " object ", row, COLUMN_OBJECT);
	buffer_append_string(out, is_kind(row, KIND_SUB_WRITE) ? " txn_ops " : " osd_ops ");
	classic_append_list(out, COLUMN_OPS, &row->values[COLUMN_OPS], ",", classic_append_op);
	append_stage(out, " throttle_lat ", row, STAGE_THROTTLE);
	append_stage(out, " recv_lat ", row, STAGE_RECEIVE);
	append_stage(out, " dispatch_lat ", row, STAGE_DISPATCH);
	append_stage(out, " queue_lat ", row, STAGE_QUEUE);
	append_stage(out, " osd_lat ", row, STAGE_OSD);
	if (is_kind(row, KIND_WRITE))
		append_pairs(out, " peers ", row, COLUMN_PEERS, print_peer);
	append_stage(out, " bluestore_lat ", row, STAGE_STORE);
	append_column(out, is_subop ? " subop_lat " : " op_lat ", row, COLUMN_LATENCY);
	append_remarks(out, row);
}

void osdtrace_append_timer(struct buffer *out, const struct row *row)
{
	append_column(out, "osd ", row, COLUMN_OSD);
	append_column(out, " bluestore ", row, COLUMN_TIMER);
	append_column(out, " lat ", row, COLUMN_LATENCY);
	buffer_append_string(out, " us");
}
