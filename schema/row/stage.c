#include "schema/row/stage.h"

#define STAGE_NAME(id, name) name,
const char stage_names[STAGE_COUNT][STAGE_NAME_BYTES] = { STAGES(STAGE_NAME) };

enum stage stage_search(const struct value *name)
{
	enum stage stage = 0;

	while (stage < STAGE_COUNT && !value_is_text(name, stage_names[stage]))
		stage++;
	return stage;
}

void stage_share_name(struct value *name)
{
	enum stage stage = stage_search(name);

	if (stage < STAGE_COUNT)
		name->text = stage_names[stage];
}

struct value row_stage(const struct row *row, enum stage stage)
{
	const struct value *stages = &row->values[COLUMN_STAGES];

	if (!value_present(stages))
		return UNKNOWN_VALUE;
	for (size_t i = 0; i < stages->length; i++) {
		const struct value *span = &stages->items[i * SPAN_MEMBER_COUNT];

		if (value_is_text(&span[SPAN_NAME], stage_names[stage]))
			return span[SPAN_LATENCY];
	}
	return ABSENT_VALUE;
}
