/* The library's functions on values. None allocates, so none can fail. */
#include "tracer/library/tree.h"

static const struct cephtrace_value unknown_member = { .state = CEPHTRACE_UNKNOWN };

enum cephtrace_type cephtrace_type_of(const struct cephtrace_value *value)
{
	return value ? value->type : CEPHTRACE_NO_TYPE;
}

enum cephtrace_state cephtrace_state_of(const struct cephtrace_value *value)
{
	return value ? value->state : CEPHTRACE_ABSENT;
}

const char *cephtrace_name_of(const struct cephtrace_value *value)
{
	return value ? value->name : NULL;
}

static bool has_members(const struct cephtrace_value *value)
{
	return value && (value->type == CEPHTRACE_LIST || value->type == CEPHTRACE_RECORD);
}

size_t cephtrace_count(const struct cephtrace_value *value)
{
	return has_members(value) ? value->length : 0;
}

const struct cephtrace_value *cephtrace_at(const struct cephtrace_value *value, size_t index)
{
	return index < cephtrace_count(value) ? &value->members[index] : NULL;
}

static const struct cephtrace_value *missing_member(const struct cephtrace_value *value)
{
	bool is_partial = value->state == CEPHTRACE_UNKNOWN || value->state == CEPHTRACE_CUT;

	return is_partial ? &unknown_member : NULL;
}

static const struct cephtrace_value *by_index(const struct cephtrace_value *list, const char *step,
					      size_t length)
{
	uint64_t index = 0;

	if (!length || strspn(step, "0123456789") != length)
		return NULL;
	for (size_t i = 0; i < length; i++)
		index = min_u64(10 * index + (step[i] - '0'), UINT32_MAX);
	return cephtrace_at(list, index) ?: missing_member(list);
}

static const struct cephtrace_value *by_name(const struct cephtrace_value *record, const char *step,
					     size_t length)
{
	for (size_t i = 0; i < record->length; i++) {
		const char *name = record->members[i].name;

		if (name[0] == step[0] && !strncmp(name, step, length) && !name[length])
			return &record->members[i];
	}
	return missing_member(record);
}

const struct cephtrace_value *cephtrace_get(const struct cephtrace_value *value, const char *path)
{
	while (path && has_members(value)) {
		size_t length = strcspn(path, ".");

		if (value->type == CEPHTRACE_LIST)
			value = by_index(value, path, length);
		else
			value = by_name(value, path, length);
		if (!path[length])
			return value;
		path += length + 1;
	}
	return path && value && value->type == CEPHTRACE_NO_TYPE ? missing_member(value) : NULL;
}

static bool is_whole_number(const struct cephtrace_value *value)
{
	const unsigned types = 1u << CEPHTRACE_UINT | 1u << CEPHTRACE_INT | 1u << CEPHTRACE_BOOL |
			       1u << CEPHTRACE_TIME | 1u << CEPHTRACE_PG | 1u << CEPHTRACE_POINTER;

	return value && value->state == CEPHTRACE_KNOWN && types & 1u << value->type;
}

bool cephtrace_as_uint(const struct cephtrace_value *value, uint64_t *number)
{
	if (!is_whole_number(value) || (value->type == CEPHTRACE_INT && value->i < 0))
		return false;
	*number = value->u;
	return true;
}

bool cephtrace_as_int(const struct cephtrace_value *value, int64_t *number)
{
	if (!is_whole_number(value) || (value->type != CEPHTRACE_INT && value->u > INT64_MAX))
		return false;
	*number = value->i;
	return true;
}

bool cephtrace_as_double(const struct cephtrace_value *value, double *number)
{
	if (is_whole_number(value))
		*number = value->type == CEPHTRACE_INT ? (double)value->i : (double)value->u;
	else if (value && value->type == CEPHTRACE_FLOAT && value->state == CEPHTRACE_KNOWN)
		*number = value->f;
	else
		return false;
	return true;
}

const char *cephtrace_as_text(const struct cephtrace_value *value, size_t *length)
{
	bool is_text = value && value->type == CEPHTRACE_TEXT;

	if (length)
		*length = is_text ? value->length : 0;
	return is_text ? value->text : NULL;
}

const char *cephtrace_as_enumerator(const struct cephtrace_value *value)
{
	return value ? value->enumerator : NULL;
}
