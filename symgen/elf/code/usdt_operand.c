#include "symgen/elf/code/usdt_operand.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <stdio.h>

#define SYMBOL_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"
#define LONGEST_REGISTER_NAME 7

/* A register plus a number, or the memory at that address. */
struct parsed_operand {
	const struct cpu_register *base; /* or NULL */
	unsigned shift;
	int64_t number;
	bool has_symbol; /* `number` includes a symbol's address */
	bool in_memory;
};

size_t usdt_operand_length(const char *text)
{
	size_t length = 0;

	for (int depth = 0; text[length] && (depth > 0 || text[length] != ' '); length++)
		depth +=
			(strchr("([", text[length]) != NULL) - (strchr(")]", text[length]) != NULL);
	return length;
}

static bool take(const char **text, char wanted)
{
	const char *at = *text + strspn(*text, " ");

	if (*at == wanted)
		*text = at + 1;
	return *at == wanted;
}

/* Early notes state no size, and only recent ones mark floats. */
static bool take_type(const char **text, struct scalar_type *type, struct error *err)
{
	char *end;
	long size = strtol(*text, &end, 10);
	bool is_float = *end == 'f';

	if (is_float)
		end++;
	if (*end != '@') {
		*type = (struct scalar_type){ .kind = SCALAR_UNSIGNED, .bits = 64 };
		return true;
	}
	*text = end + 1;
	if (!size || size < -8 || size > 8 || 8 % size || (is_float && size % 4))
		return error_set(err, "a field cannot be of that size");
	type->kind = is_float ? SCALAR_FLOAT : size < 0 ? SCALAR_SIGNED : SCALAR_UNSIGNED;
	type->bits = 8 * labs(size);
	return true;
}

static bool is_unknown_form(struct error *err)
{
	return error_set(err, "a profile cannot express that operand");
}

/* Adds up numbers and at most one symbol, as in "8+table" or "-16". There may be none. */
static bool take_sum(const struct operand_context *context, const char **text,
		     struct parsed_operand *operand, struct error *err)
{
	for (bool is_first = true;; is_first = false) {
		bool is_negative = take(text, '-');
		bool has_sign = is_negative || take(text, '+');
		size_t length = strspn(*text, SYMBOL_CHARACTERS);
		SCOPED_FREE char *word = memory_printf("%.*s", (int)length, *text);
		uint64_t value;
		char *end;

		if (!has_sign && (!length || !is_first))
			return true;
		*text += length;
		if (isdigit((unsigned char)*word)) {
			errno = 0;
			value = strtoull(word, &end, 0);
			if (errno || *end)
				return is_unknown_form(err);
		} else if (!length || is_negative || operand->has_symbol) {
			return is_unknown_form(err);
		} else {
			value = context->find_symbol(context->finder_context, word);
			operand->has_symbol = true;
			if (!value)
				return error_set(err, "no symbol table says where %.80s is", word);
		}
		operand->number =
			(int64_t)((uint64_t)operand->number + (is_negative ? -value : value));
	}
}

static void take_word(const char **text, char word[static LONGEST_REGISTER_NAME + 1])
{
	size_t length = 0;

	while (length < LONGEST_REGISTER_NAME && isalnum((unsigned char)**text))
		word[length++] = *(*text)++;
	word[length] = '\0';
}

/* The note gives the size, so a partial register such as eax stands for the whole register. */
static bool take_x86_register(const struct operand_context *context, const char **text,
			      struct parsed_operand *operand, struct error *err)
{
	char word[LONGEST_REGISTER_NAME + 1] = "", whole[LONGEST_REGISTER_NAME + 2];

	take_word(text, word);
	if (word[0] == 'r' && isdigit((unsigned char)word[1])) {
		snprintf(whole, sizeof(whole), "%.*s", (int)strcspn(word, "dwb"), word);
	} else if (strlen(word) == 2 && strchr("lh", word[1])) {
		snprintf(whole, sizeof(whole), "r%cx", word[0]);
		operand->shift = word[1] == 'h' ? 8 : 0;
	} else {
		snprintf(whole, sizeof(whole), "r%.2s",
			 word[0] == 'r' || word[0] == 'e' ? word + 1 : word);
	}
	operand->base = register_by_name(context->architecture, whole);
	return operand->base || error_set(err, "a uprobe can read only the general registers");
}

/* %reg, $sum, sum(%reg) or sum. */
static bool take_x86(const struct operand_context *context, const char **text,
		     struct parsed_operand *operand, struct error *err)
{
	bool is_relative;

	if (take(text, '%'))
		return take_x86_register(context, text, operand, err);
	operand->in_memory = !take(text, '$');
	if (!take_sum(context, text, operand, err))
		return false;
	if (!operand->in_memory || !take(text, '('))
		return true;
	if (!take(text, '%') || !take_x86_register(context, text, operand, err) || !take(text, ')'))
		return is_unknown_form(err);
	/* "symbol(%rip)" is the symbol's own address. With another register it is a sum of two. */
	is_relative = operand->base == register_program_counter(context->architecture);
	return is_relative == operand->has_symbol || is_unknown_form(err);
}

static bool take_arm_register(const struct operand_context *context, const char **text,
			      struct parsed_operand *operand, struct error *err)
{
	char word[LONGEST_REGISTER_NAME + 1];

	take_word(text, word);
	if (word[0] == 'w')
		word[0] = 'x';
	operand->base = register_by_name(context->architecture, word);
	return operand->base || !strcmp(word, "xzr") ||
	       error_set(err, "a uprobe can read only the general registers");
}

/* A register, a number, [reg] or [reg, number]. clang writes # before a number. */
static bool take_arm(const struct operand_context *context, const char **text,
		     struct parsed_operand *operand, struct error *err)
{
	operand->in_memory = take(text, '[');
	if (isalpha((unsigned char)**text)) {
		if (!take_arm_register(context, text, operand, err))
			return false;
		if (!operand->in_memory || take(text, ']'))
			return true;
		if (!take(text, ','))
			return is_unknown_form(err);
	}
	*text += strspn(*text, " #");
	if ((!isdigit((unsigned char)**text) && **text != '-') ||
	    !take_sum(context, text, operand, err))
		return is_unknown_form(err);
	return !operand->in_memory || take(text, ']') || is_unknown_form(err);
}

static bool to_argument(const struct operand_context *context, struct parsed_operand operand,
			struct scalar_type type, struct argument *argument)
{
	unsigned spare_bits = 64 - type.bits;
	uint64_t top = (uint64_t)operand.number << spare_bits;

	if (operand.has_symbol) {
		operand.base = register_program_counter(context->architecture);
		operand.number = (int64_t)((uint64_t)operand.number - context->site_vaddr);
	}
	argument->is_constant = !operand.base;
	if (argument->is_constant) {
		argument->constant = type.kind == SCALAR_SIGNED ? (int64_t)top >> spare_bits
								: (int64_t)(top >> spare_bits);
		return !operand.in_memory;
	}
	if (operand.number < -REF_MAX_OFFSET || operand.number > REF_MAX_OFFSET ||
	    operand.shift > spare_bits)
		return false;
	type.kind = type.kind == SCALAR_SIGNED ? SCALAR_SIGNED : SCALAR_UNSIGNED;
	type.shift = operand.shift;
	if (operand.has_symbol && !operand.in_memory)
		type = (struct scalar_type){ .kind = SCALAR_ADDRESS, .bits = 64 };
	argument->location =
		(struct ref){ .type = type,
			      .base = operand.base->name,
			      .offset_count = operand.in_memory || operand.has_symbol ? 1 : 0,
			      .offsets = { (int32_t)operand.number } };
	return true;
}

bool usdt_operand_parse(const struct operand_context *context, const char *text,
			struct scalar_type *type, struct argument *argument, struct error *err)
{
	bool is_x86 = context->architecture->elf_machine == EM_X86_64;
	struct parsed_operand operand = { 0 };

	*type = (struct scalar_type){ 0 };
	if (!take_type(&text, type, err))
		return false;
	if (!*text || !strcmp(text, "$"))
		return is_unknown_form(err);
	if (is_x86 ? !take_x86(context, &text, &operand, err)
		   : !take_arm(context, &text, &operand, err))
		return false;
	return (!*text && to_argument(context, operand, *type, argument)) || is_unknown_form(err);
}
