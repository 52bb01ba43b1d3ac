#include "schema/cli/options.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "schema/base/version.h"

#define HELP_INDENT 28

struct argv_parser {
	const struct option_set *sets;
	char **next; /* the next word of argv */
};

static void print_option(char letter, const char *name, const char *argument, const char *help)
{
	int width = letter ? printf("  -%c%s", letter, name ? ", " : "") : printf("      ");

	if (name)
		width += printf("--%s", name);
	if (argument)
		width += printf(" %s", argument);
	if (width > HELP_INDENT - 2) {
		putchar('\n');
		width = 0;
	}
	for (; *help; width = 0) {
		int length = (int)strcspn(help, "\n");

		printf("%*s%.*s\n", HELP_INDENT - width, "", length, help);
		help += length;
		if (*help)
			help++;
	}
}

static void print_help(const struct usage *usage, const struct option_set *sets)
{
	printf("Usage: %s %s\n\n%s\n", usage->command, usage->synopsis, usage->summary);
	for (const struct option_set *set = sets; set->specs; set++) {
		if (set->title)
			printf("\n%s:\n", set->title);
		for (const struct option_spec *spec = set->specs; spec->parse; spec++) {
			if (spec->help)
				print_option(spec->letter, spec->name, spec->argument, spec->help);
		}
	}
	putchar('\n');
	print_option('h', "help", NULL, "show this help");
	print_option('V', "version", NULL, "show the version");
	printf("\nExamples:\n%s\n", usage->examples);
}

/* Looks for NAME, of LENGTH bytes; or for LETTER, if NAME is NULL. */
static const struct option_spec *find_option(const struct argv_parser *parser, const char *name,
					     size_t length, char letter, void **destination)
{
	for (const struct option_set *set = parser->sets; set->specs; set++) {
		for (const struct option_spec *spec = set->specs; spec->parse; spec++) {
			if (name ? spec->name && strlen(spec->name) == length &&
					    !memcmp(spec->name, name, length)
				 : spec->letter == letter) {
				*destination = (char *)set->values + spec->offset;
				return spec;
			}
		}
	}
	return NULL;
}

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1];
}

/* ATTACHED is the value in --name=value or -nvalue, or NULL. */
static bool apply(struct argv_parser *parser, const struct option_spec *spec, void *destination,
		  const char *attached, struct error *err)
{
	if (!spec->argument && attached)
		return error_set(err, "takes no value");
	if (!spec->argument || attached)
		return spec->parse(destination, attached, err);
	if (spec->argument[0] == '[' && (!*parser->next || is_option(*parser->next)))
		return spec->parse(destination, NULL, err);
	if (!*parser->next)
		return error_set(err, "needs a value: %s", spec->argument);
	return spec->parse(destination, *parser->next++, err);
}

static bool parse_long(struct argv_parser *parser, const char *name, struct error *err)
{
	size_t length = strcspn(name, "=");
	void *destination;
	const struct option_spec *spec = find_option(parser, name, length, 0, &destination);

	if (!spec)
		return error_set(err, "unknown option --%.*s", (int)length, name);
	if (!apply(parser, spec, destination, name[length] ? name + length + 1 : NULL, err))
		return error_wrap(err, "--%s", spec->name);
	return true;
}

static bool parse_letters(struct argv_parser *parser, const char *letters, struct error *err)
{
	for (; *letters; letters++) {
		void *destination;
		const struct option_spec *spec =
			find_option(parser, NULL, 0, *letters, &destination);

		if (!spec)
			return error_set(err, "unknown option -%c", *letters);
		if (!apply(parser, spec, destination,
			   spec->argument && letters[1] ? letters + 1 : NULL, err))
			return error_wrap(err, "-%c", *letters);
		if (spec->argument)
			break;
	}
	return true;
}

static bool answer_built_in(const struct usage *usage, const struct option_set *sets,
			    const char *word)
{
	if (!strcmp(word, "-h") || !strcmp(word, "--help"))
		print_help(usage, sets);
	else if (!strcmp(word, "-V") || !strcmp(word, "--version"))
		printf("%.*s %s\n", (int)strcspn(usage->command, " "), usage->command,
		       CEPHTRACE_VERSION);
	else
		return false;
	return true;
}

static enum exit_status point_to_help(const struct usage *usage, struct error *err)
{
	error_remedy(err, "See: %s --help", usage->command);
	return EXIT_USAGE;
}

bool options_parse(const struct usage *usage, const struct option_set *sets, int argc, char **argv,
		   struct operands *operands, enum exit_status *status, struct error *err)
{
	struct argv_parser parser = { .sets = sets, .next = argc ? argv + 1 : argv };

	*operands = (struct operands){ .items = parser.next };
	*status = EXIT_OK;
	while (*parser.next) {
		char *word = *parser.next++;

		if (operands->has_dashes || !is_option(word)) {
			operands->items[operands->count++] = word;
			operands->before_dashes += !operands->has_dashes;
		} else if (!strcmp(word, "--")) {
			operands->has_dashes = true;
		} else if (answer_built_in(usage, sets, word)) {
			return false;
		} else if (word[1] == '-' ? !parse_long(&parser, word + 2, err)
					  : !parse_letters(&parser, word + 1, err)) {
			*status = point_to_help(usage, err);
			return false;
		}
	}
	operands->items[operands->count] = NULL;
	return true;
}

enum exit_status options_misuse(const struct usage *usage, struct error *err, const char *format,
				...)
{
	char message[sizeof(err->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	error_set(err, "%s", message);
	return point_to_help(usage, err);
}
