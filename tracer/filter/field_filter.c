#include "tracer/filter/field_filter.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "schema/base/memory.h"

#define PATH_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every integer of 64 bits");

enum field_comparison {
	BELOW = 1,
	EQUAL = 2,
	ABOVE = 4,
	OTHER = 8, /* unequal and unordered: other text, or NaN */
};

struct field_test {
	char *path;
	unsigned accepted; /* the field_comparison bits that pass the test */
	struct glob_list texts;
	bool is_number;
	long double number;
};

static const struct {
	const char *sign;
	unsigned accepted;
} operators[] = {
	{ "==", EQUAL },	 { "=", EQUAL }, { "!=", BELOW | ABOVE | OTHER },
	{ "<=", BELOW | EQUAL }, { "<", BELOW }, { ">=", ABOVE | EQUAL },
	{ ">", ABOVE },
};

static bool add_test(struct field_filter *filter, const char *text, size_t path_length,
		     unsigned accepted, const char *operand, struct error *err)
{
	struct field_test *test = APPEND(filter->tests, filter->count);
	char *end;

	test->path = memory_printf("%.*s", (int)path_length, text);
	test->accepted = accepted;
	glob_list_add(&test->texts, operand, GLOB_WILDCARDS);
	test->number = strtold(operand, &end);
	test->is_number = end > operand && !*end;
	if (test->is_number || accepted == EQUAL || (accepted & OTHER))
		return true;
	return error_set(err, "'%s' is not a number, and < <= > >= compare only numbers", operand);
}

bool option_field_test(void *destination, const char *text, struct error *err)
{
	size_t length = strspn(text, PATH_CHARACTERS), blanks = strspn(text + length, " ");
	const char *sign = text + length + blanks;

	for (size_t i = 0; length && i < ARRAY_SIZE(operators); i++) {
		const char *operand = sign + strlen(operators[i].sign);

		if (strncmp(sign, operators[i].sign, strlen(operators[i].sign)) != 0)
			continue;
		return add_test(destination, text, length, operators[i].accepted,
				operand + (blanks ? strspn(operand, " ") : 0), err);
	}
	error_set(err,
		  "'%s' is not a test of the form NAME=VALUE; the operators are = != < <= > >=",
		  text);
	return error_remedy(err, "In a shell, quote it:  --field 'size>4096'");
}

static unsigned compare_number(const struct field_test *test, const struct field_node *node)
{
	long double have = node->value.u, wanted = test->number;

	if (node->type == NODE_INT) {
		have = node->value.i;
	} else if (node->type == NODE_FLOAT || node->type == NODE_DOUBLE) {
		have = node->value.f;
		wanted = node->type == NODE_FLOAT ? (float)wanted : (double)wanted;
	}
	if (isnan(have) || isnan(wanted))
		return isnan(have) && isnan(wanted) ? EQUAL : OTHER;
	return have < wanted ? BELOW : have > wanted ? ABOVE : EQUAL;
}

/* Returns a field_comparison, or 0 if the value is unknown or cut and cannot be compared. */
static unsigned compare(const struct field_test *test, const struct field_node *node)
{
	struct value text = node->type == NODE_STRING ? node->value : node->label;

	if (!value_present(&node->value) || node_is_container(node->type))
		return 0;
	if (node->type != NODE_STRING && test->is_number)
		return compare_number(test, node);
	if (node->type == NODE_BOOL)
		text = value_string(node->value.u ? "true" : "false");
	if (glob_list_matches(&test->texts, &text))
		return test->accepted == EQUAL || (test->accepted & OTHER) ? EQUAL : 0;
	return text.state == VALUE_CUT ? 0 : OTHER;
}

/* In PATH, a list is followed by an index. Without one, any element may pass. */
static bool passes(const struct field_test *test, struct field_node node, const char *path)
{
	size_t length = strcspn(path, ".");
	const char *rest = path[length] ? path + length + 1 : path + length;
	struct field_nodes children = node.children;

	if (node.type == NODE_LIST) {
		bool is_index = length && strspn(path, "0123456789") == length;
		uint64_t index = strtoull(path, NULL, 10);

		for (uint64_t i = 0; field_nodes_next(&children, &node); i++) {
			if ((!is_index || i == index) && passes(test, node, is_index ? rest : path))
				return true;
		}
		return false;
	}
	if (!*path)
		return compare(test, &node) & test->accepted;
	return field_nodes_find(children, path, length, &node) && passes(test, node, rest);
}

static bool are_alternatives(const struct field_test *a, const struct field_test *b)
{
	return a == b ||
	       (a->accepted == EQUAL && b->accepted == EQUAL && !strcmp(a->path, b->path));
}

bool field_filter_accepts(const struct field_filter *filter, const struct value *fields)
{
	for (size_t i = 0; i < filter->count; i++) {
		const struct field_node top = { .type = NODE_RECORD,
						.children = field_nodes_of(fields) };
		bool holds = false;

		for (size_t j = 0; j < filter->count && !holds; j++)
			holds = are_alternatives(&filter->tests[i], &filter->tests[j]) &&
				passes(&filter->tests[j], top, filter->tests[j].path);
		if (!holds)
			return false;
	}
	return true;
}

void field_filter_release(struct field_filter *filter)
{
	for (size_t i = 0; i < filter->count; i++) {
		free(filter->tests[i].path);
		glob_list_release(&filter->tests[i].texts);
	}
	free(filter->tests);
	*filter = (struct field_filter){ 0 };
}
