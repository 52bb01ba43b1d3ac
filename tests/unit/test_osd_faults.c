/* Every script with a hit missing, two hits swapped or the clock stepped: no number may be wrong.
 */
#include <inttypes.h>
#include <stdio.h>

#include "tests/unit/assert_value.h"
#include "tests/unit/osd_scripts.h"

#define HOUR_NS (3600000 * (int64_t)MS)
/* The tracer knows the time of a step only roughly. */
#define STEP_WINDOW_US 200

struct self_test {
	struct fake_osd *osd;
	const struct script *script;
	const struct row *truth;
	char name[128];
	char fallbacks[256];
	bool may_lack_row;
};

#define expect(trial, index, condition)                                                         \
	do {                                                                                    \
		if (!(condition))                                                               \
			fail_msg("%s, %s: not %s\n  got  %s\n  true %s", (trial)->script->name, \
				 (trial)->name, #condition, fake_osd_text((trial)->osd, index), \
				 (trial)->script->row);                                         \
	} while (0)

static size_t hit_count(const struct script *script)
{
	size_t count = 0;

	while (script->hits[count].probe)
		count++;
	return count;
}

static void begin(struct self_test *trial)
{
	fake_osd_start(trial->osd, trial->script->groups);
	trial->may_lack_row = false;
	trial->fallbacks[0] = '\0';
}

static void allow(struct self_test *trial, const char *fallback)
{
	size_t length = strlen(trial->fallbacks);

	snprintf(trial->fallbacks + length, sizeof(trial->fallbacks) - length, " %s",
		 fallback ?: "");
}

static bool is_true_or_unknown(struct value value, struct value truth)
{
	return !value_present(&value) || (value_present(&truth) && value.u == truth.u);
}

static bool is_allowed(const struct self_test *trial, const char *name, struct value value,
		       struct value truth)
{
	char text[64];

	snprintf(text, sizeof(text), " %s %" PRIu64 ",", name, value.u);
	return is_true_or_unknown(value, truth) || strstr(trial->fallbacks, text);
}

/* Each record that is there must be, in order, one of the true ones. */
static bool is_part_of(const struct value *list, const struct value *truth, size_t width,
		       size_t first_number, size_t numbers)
{
	size_t found = 0;

	for (size_t i = 0; i < truth->length && found < list->length; i++) {
		bool agrees = true;

		for (size_t j = first_number; j < first_number + numbers; j++)
			agrees &= is_true_or_unknown(list->items[found * width + j],
						     truth->items[i * width + j]);
		found += agrees;
	}
	return found == list->length;
}

static void check_finished(struct self_test *trial, size_t index)
{
	const struct row *row = trial->osd->rig->rows[index];
	const struct value *values = row->values, *truth = trial->truth->values;
	bool all_known = true;
	uint64_t sum = 0;

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		struct value span = row_stage(row, stage);

		expect(trial, index,
		       is_allowed(trial, stage_names[stage], span, row_stage(trial->truth, stage)));
		if (stage < MAIN_STAGE_COUNT) {
			all_known &= span.state != VALUE_UNKNOWN;
			sum += span.u;
		}
	}
	expect(trial, index,
	       is_allowed(trial, "latency", values[COLUMN_LATENCY], truth[COLUMN_LATENCY]));
	expect(trial, index,
	       !all_known ||
		       (value_present(&values[COLUMN_LATENCY]) && sum == values[COLUMN_LATENCY].u));
	expect(trial, index, is_true_or_unknown(values[COLUMN_RESULT], truth[COLUMN_RESULT]));
	expect(trial, index,
	       is_part_of(&values[COLUMN_PEERS], &truth[COLUMN_PEERS], PEER_MEMBER_COUNT, PEER_OSD,
			  3));
	expect(trial, index,
	       is_part_of(&values[COLUMN_DELAYS], &truth[COLUMN_DELAYS], SPAN_MEMBER_COUNT,
			  SPAN_LATENCY, 1));
}

/* Returns how many rows are of an op that is still open. */
static size_t finish_and_check(struct self_test *trial)
{
	const struct rig *rig = trial->osd->rig;
	size_t open = 0;

	fake_osd_finish(trial->osd, SCRIPT_END_US);
	for (size_t i = 0; i < rig->row_count; i++) {
		if (!row_is_open(rig->rows[i])) {
			check_finished(trial, i);
			continue;
		}
		open++;
		expect(trial, i, !value_present(&rig->rows[i]->values[COLUMN_RESULT]));
		expect(trial, i, rig->rows[i]->values[COLUMN_LATENCY].u < SCRIPT_END_US);
	}
	assert_int_equal(rig->row_count - open, !trial->may_lack_row);
	return open;
}

static void for_each_script(void **state, void (*try)(struct self_test *))
{
	for (enum script_id id = 0; id < SCRIPT_COUNT; id++) {
		struct self_test trial = { .osd = *state, .script = &scripts[id] };
		struct row *truth;

		script_run(trial.osd, id, scripts[id].groups);
		assert_string_equal(fake_osd_text(trial.osd, 0), scripts[id].row);
		trial.truth = truth = row_clone(trial.osd->rig->rows[0]);
		try(&trial);
		free(truth);
	}
}

/* Without its events, a request ends at our last hit, and is queued at our first. */
static void allow_lack_of_events(struct self_test *trial)
{
	if (trial->osd->is_untracked)
		allow(trial, "dispatch 65, queue 405, latency 8105,");
}

static void drop(struct self_test *trial, size_t dropped, bool is_noted)
{
	const struct fake_hit *hits = trial->script->hits, *hit = &hits[dropped];

	begin(trial);
	snprintf(trial->name, sizeof(trial->name), "%s loss of hit %zu",
		 is_noted ? "noted" : "silent", dropped);
	allow(trial, hit->fallback);
	allow_lack_of_events(trial);
	trial->may_lack_row = !strcmp(hit->probe, "osd.done") && hit->request == hits->request;
	for (size_t i = 0; hits[i].probe; i++) {
		if (i != dropped)
			fake_osd_feed(trial->osd, &hits[i]);
		else if (is_noted)
			assembler_note_loss(trial->osd->rig->assembler, 0,
					    FAKE_NS(i ? hits[i - 1].at_us : 0),
					    FAKE_NS(hit[1].at_us ?: SCRIPT_END_US));
	}
	assert_int_equal(finish_and_check(trial), trial->may_lack_row);
	if (is_noted)
		expect(trial, 0,
		       value_is_text(&trial->osd->rig->rows[0]->values[COLUMN_STATE],
				     trial->may_lack_row ? STATE_UNKNOWN_END : STATE_DONE));
}

static void drop_each(struct self_test *trial)
{
	for (size_t i = 0; i < hit_count(trial->script); i++) {
		drop(trial, i, true);
		drop(trial, i, false);
	}
}

static void test_a_missing_hit(void **state)
{
	for_each_script(state, drop_each);
}

static void swap_each(struct self_test *trial)
{
	const struct fake_hit *hits = trial->script->hits;

	for (size_t first = 0; hits[first + 1].probe; first++) {
		begin(trial);
		snprintf(trial->name, sizeof(trial->name), "hits %zu and the next swapped", first);
		allow(trial, hits[first].fallback);
		allow(trial, hits[first + 1].fallback);
		allow_lack_of_events(trial);
		for (size_t i = 0; hits[i].probe; i++)
			fake_osd_feed(trial->osd, &hits[i + (i == first) - (i == first + 1)]);
		finish_and_check(trial);
	}
}

static void test_swapped_hits(void **state)
{
	for_each_script(state, swap_each);
}

static void step(struct self_test *trial, uint64_t at_us, int64_t by_ns, bool is_told)
{
	begin(trial);
	snprintf(trial->name, sizeof(trial->name), "%s step of %" PRId64 " ns at %" PRIu64,
		 is_told ? "told" : "untold", by_ns, at_us);
	trial->osd->step_at_us = at_us;
	trial->osd->step_ns = by_ns;
	for (const struct fake_hit *hit = trial->script->hits; hit->probe; hit++) {
		if (is_told && hit->at_us > at_us) {
			assembler_set_clock(
				trial->osd->rig->assembler, (int64_t)RIG_EPOCH_US * 1000 + by_ns,
				FAKE_NS(at_us - STEP_WINDOW_US), FAKE_NS(at_us + STEP_WINDOW_US));
			is_told = false;
		}
		fake_osd_feed(trial->osd, hit);
	}
	assert_int_equal(finish_and_check(trial), 0);
	expect(trial, 0,
	       value_is_text(&trial->osd->rig->rows[0]->values[COLUMN_STATE], STATE_DONE));
}

static void step_each_way(struct self_test *trial, uint64_t at_us)
{
	step(trial, at_us, HOUR_NS, true);
	/* No stamp has two meanings after that one. */
	expect(trial, 0, !strcmp(fake_osd_text(trial->osd, 0), trial->script->row));
	step(trial, at_us, -HOUR_NS, true);
	step(trial, at_us, 3 * MS, true);
	step(trial, at_us, -3 * (int64_t)MS, true);
	step(trial, at_us, HOUR_NS, false);
	step(trial, at_us, -HOUR_NS, false);
	step(trial, at_us, 3 * MS, false);
}

static void step_everywhere(struct self_test *trial)
{
	const struct fake_request *request = trial->script->hits->request;

	for (uint64_t at_us = 990; at_us <= 1030; at_us += 10)
		step_each_way(trial, at_us);
	for (const struct fake_event *event = request->events; event->name; event++)
		step_each_way(trial, event->at_us);
	/* While an answer is in the queue. */
	step_each_way(trial, 5950);
	step_each_way(trial, 8950);
}

static void test_a_step_of_the_clock(void **state)
{
	for_each_script(state, step_everywhere);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fake_osd_test(test_a_missing_hit),
		fake_osd_test(test_swapped_hits),
		fake_osd_test(test_a_step_of_the_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
