#include "tests/unit/printed.h"

#include <sys/mman.h>

#include "schema/base/memory.h"

int printed_setup(void **state)
{
	*state = NEW(struct printed);
	return 0;
}

static void stop(struct printed *printed)
{
	if (printed->printer) {
		printer_destroy(printed->printer);
		close(printed->fd);
	}
	buffer_release(&printed->out);
	buffer_release(&printed->listing);
}

int printed_teardown(void **state)
{
	stop(*state);
	free(*state);
	return 0;
}

struct printed *printed_start(void **state, struct print_options options)
{
	struct printed *printed = *state;

	stop(printed);
	printed->fd = memfd_create("output", 0);
	printed->printer = printer_create(printed->fd, "the output", &options);
	return printed;
}

void printed_add(struct printed *printed, const struct row *row)
{
	struct error err;

	assert_true(printer_write(printed->printer, row, &err));
}

static const char *read_back(struct buffer *text, int fd)
{
	size_t length = (size_t)lseek(fd, 0, SEEK_CUR);

	text->length = 0;
	assert_int_equal(pread(fd, buffer_reserve(text, length), length, 0), length);
	text->length = length;
	return buffer_string(text);
}

const char *printed_read(struct printed *printed)
{
	return read_back(&printed->out, printed->fd);
}

const char *printed_finish(struct printed *printed)
{
	SCOPED_FD listing = memfd_create("listing", 0);
	SCOPED_FD saved = dup(STDERR_FILENO);
	struct error err;
	bool finished;

	dup2(listing, STDERR_FILENO);
	finished = printer_finish(printed->printer, &err);
	dup2(saved, STDERR_FILENO);
	assert_true(finished);
	read_back(&printed->listing, listing);
	return printed_read(printed);
}

size_t count_of(const char *text, const char *part)
{
	size_t count = 0, length = strlen(part);

	for (; *text; text++)
		count += *text == *part && !strncmp(text, part, length);
	return count;
}
