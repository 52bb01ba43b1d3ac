/* cephtrace show: draws one op as a waterfall, from all the files that have a row of it. */
#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>

#include "schema/cli/log.h"
#include "tracer/cmd/commands.h"
#include "tracer/input/input.h"
#include "tracer/print/output_stream.h"
#include "tracer/request/join.h"
#include "tracer/request/request_text.h"

#define DEFAULT_WIDTH 100
#define MAX_WIDTH 200
#define MAX_SHOWN 100
#define MAX_PROBE_ROWS 1000

struct op_search {
	const char *entity; /* NULL for any */
	uint64_t client, tid;
	struct value incarnation;
	struct op_record_maker maker;
	struct join *join;
	struct output_stream out;
	struct request *requests[MAX_SHOWN];
	size_t request_count;
	struct row *probe_rows[MAX_PROBE_ROWS]; /* rows of probes and spans that have the id */
	size_t probe_row_count;
	uint64_t unshown;
};

static const struct usage usage = {
	.command = "cephtrace show",
	.synopsis = "[OPTION...] CLIENT:TID FILE...",
	.summary =
		"Draws one op as a waterfall, across its client, its primary, each replica or\n"
		"shard, and BlueStore. Give the op's id from `cephtrace report` (4119:5) or from\n"
		"Ceph's logs (client.4119.0:5). On large files, --since and --until save time.",
	.examples = "  cephtrace show 4119:5 client.ctrace osd-host*.ctrace",
};

static bool take_number(const char **text, uint64_t *number)
{
	const char *start = *text;

	errno = 0;
	*number = strtoull(start, NULL, 10);
	*text += strspn(start, "0123456789");
	return *text > start && !errno;
}

/* [ENTITY.]NUMBER[.INCARNATION]:TID */
static bool parse_id(struct op_search *search, const char *text)
{
	size_t letters = strspn(text, "abcdefghijklmnopqrstuvwxyz");

	if (letters && text[letters] == '.') {
		search->entity = arena_copy(&search->maker.names.arena, text, letters);
		text += letters + 1;
	}
	if (!take_number(&text, &search->client))
		return false;
	if (*text == '.') {
		text++;
		search->incarnation.state = VALUE_KNOWN;
		if (!take_number(&text, &search->incarnation.u))
			return false;
	}
	return *text++ == ':' && take_number(&text, &search->tid) && !*text;
}

static bool is_number(const struct value *value, uint64_t number)
{
	return value_present(value) && value->u == number;
}

static bool is_wanted(const struct op_search *search, const struct value *values)
{
	return is_number(&values[COLUMN_TID], search->tid) &&
	       is_number(&values[COLUMN_CLIENT], search->client) &&
	       (!search->entity || values[COLUMN_ENTITY].state == VALUE_ABSENT ||
		value_is_text(&values[COLUMN_ENTITY], search->entity)) &&
	       (!value_present(&search->incarnation) ||
		!value_present(&values[COLUMN_INCARNATION]) ||
		values[COLUMN_INCARNATION].u == search->incarnation.u);
}

/* A shard's read may lack its request id. The join then finds it through the primary's row. */
static bool add_row(void *context, const struct row *row, struct error *err)
{
	struct op_search *search = context;
	const struct value *values = row->values;

	(void)err;
	if (table_is_probe(row->table) && is_wanted(search, values)) {
		if (search->probe_row_count < MAX_PROBE_ROWS)
			search->probe_rows[search->probe_row_count++] = row_clone(row);
		else
			search->unshown++;
	} else if (is_wanted(search, values) || (!value_present(&values[COLUMN_TID]) &&
						 value_present(&values[COLUMN_BACKEND_TID]))) {
		join_add(search->join, op_record_make(&search->maker, row));
	}
	return true;
}

static size_t terminal_width(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_col)
		return DEFAULT_WIDTH;
	return min_u64(size.ws_col, MAX_WIDTH);
}

/* One id can match several requests: one in each cluster, and one to an MDS. */
static void keep_request(void *context, struct request *given)
{
	SCOPED(request) request = given;
	struct op_search *search = context;

	if (!request_head(request)->id.entity)
		return;
	if (search->request_count < MAX_SHOWN)
		search->requests[search->request_count++] = TAKE(request);
	else
		search->unshown++;
}

static bool matches_if_known(const struct value *value, const struct value *name)
{
	return !value_present(value) || !name || !name_compare(value, name);
}

/* A client's MDS requests and its OSD ops have separate tids, so one id can name both. */
static bool belongs_to(const struct row *probe_row, const struct op_record *head)
{
	const struct value *values = probe_row->values;
	bool is_of_mds = values[COLUMN_MDS].state != VALUE_ABSENT ||
			 (value_is_text(&values[COLUMN_COMM], "ceph-mds") &&
			  !value_is_text(head->id.entity, "mds"));

	return (is_of_mds ? head->side == &op_sides[SIDE_MDS] : head->side->is_rados) &&
	       matches_if_known(&values[COLUMN_FSID], head->id.cluster) &&
	       matches_if_known(&values[COLUMN_ENTITY], head->id.entity) &&
	       (!value_present(&values[COLUMN_INCARNATION]) ||
		values[COLUMN_INCARNATION].i == head->id.incarnation);
}

static int compare_times(const void *left, const void *right)
{
	return COMPARE(row_time_us(*(struct row *const *)left),
		       row_time_us(*(struct row *const *)right));
}

/* Draws each request with its probe rows, and then the probe rows that fit no request. */
static void draw(struct op_search *search)
{
	struct buffer *out = &search->out.buffer;
	bool is_drawn[MAX_PROBE_ROWS] = { 0 };

	qsort(search->probe_rows, search->probe_row_count, sizeof(*search->probe_rows),
	      compare_times);
	for (size_t i = 0; i <= search->request_count; i++) {
		const struct request *request =
			i < search->request_count ? search->requests[i] : NULL;
		const struct row *probe_rows[MAX_PROBE_ROWS];
		size_t count = 0;

		for (size_t j = 0; j < search->probe_row_count; j++) {
			if (request ? !belongs_to(search->probe_rows[j], request_head(request))
				    : is_drawn[j])
				continue;
			probe_rows[count++] = search->probe_rows[j];
			is_drawn[j] = true;
		}
		if (!request && !count)
			break;
		if (i > 0)
			buffer_append_char(out, '\n');
		request_append_waterfall(out, request, probe_rows, count, terminal_width());
	}
	if (search->unshown)
		log_warning("%" PRIu64
			    " more matches for this id are not shown; add filters to select fewer",
			    search->unshown);
}

static void search_release(struct op_search *search)
{
	if (search->join)
		join_destroy(search->join);
	while (search->request_count)
		request_destroy(search->requests[--search->request_count]);
	while (search->probe_row_count)
		free(search->probe_rows[--search->probe_row_count]);
	op_record_maker_release(&search->maker);
	output_stream_close(&search->out);
}

static enum exit_status show(struct op_search *search, const char *id, const struct operands *files,
			     struct row_filter *filter, struct error *err)
{
	const struct input_options reading = { filter, .each_op_once = true,
					       .drops_duplicates = true, .progress = true };
	SCOPED(input) input = input_open(files, &reading, err);
	const struct input_consumer consumer = { .sink = { add_row, search } };
	enum exit_status status;

	search->join = join_create((struct request_sink){ keep_request, search }, JOIN_WINDOW_OPS);
	if (!input || !input_read(input, &consumer, err))
		return input_failure(err);
	join_finish(search->join);
	draw(search);
	if (!output_stream_finish(&search->out, err))
		return input_failure(err);
	status = input_conclude(input);
	if (search->request_count || search->probe_row_count)
		return status;
	error_set(err, "no op %s is in %s%s", id,
		  files->count == 1 ? files->items[0] : "these traces",
		  row_filter_is_empty(filter) ? "" : " with these filters");
	error_remedy(err, "`cephtrace report` lists the ids of the slowest ops, and `cephtrace "
			  "replay` lists every op.");
	return EXIT_FAILED;
}

enum exit_status show_main(int argc, char **argv, struct error *err)
{
	RELEASED_BY(row_filter_release) struct row_filter filter = { 0 };
	RELEASED_BY(search_release) struct op_search search = { .maker.object_bytes = UINT16_MAX };
	const struct option_set sets[] = { { "Filters", row_filter_options, &filter }, { 0 } };
	struct operands words;
	enum exit_status status;

	if (!options_parse(&usage, sets, argc, argv, &words, &status, err))
		return status;
	if (words.count && !parse_id(&search, words.items[0]))
		return options_misuse(&usage, err,
				      "'%s' is not an op's id, such as 4119:5 or client.4119.0:5",
				      words.items[0]);
	if (words.count < 2)
		return options_misuse(&usage, err,
				      "give an op's id, such as 4119:5, and a trace file");
	return show(&search, words.items[0],
		    &(struct operands){ .items = words.items + 1, .count = words.count - 1 },
		    &filter, err);
}
