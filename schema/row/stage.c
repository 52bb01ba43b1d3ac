#include "schema/row/stage.h"

#define STAGE_NAME(id, name) name,
const char *const stage_names[STAGE_COUNT] = { STAGES(STAGE_NAME) };

#define RETURN_IF_NAMED(id, text)      \
	if (value_is_text(name, text)) \
		return STAGE_##id;

enum stage stage_named(const struct value *name)
{
	STAGES(RETURN_IF_NAMED)
	return STAGE_COUNT;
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
