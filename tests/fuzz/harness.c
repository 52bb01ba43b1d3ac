#include "tests/fuzz/harness.h"

#include <locale.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <wchar.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"

void harness_replace_fd(int fd, const void *bytes, size_t length)
{
	SCOPED_FD file = memfd_create("fuzz", 0);

	REQUIRE(pwrite(file, bytes, length, 0) == (ssize_t)length && dup2(file, fd) == fd);
}

/* The C library is the judge, as our own decoder is among what is being tried. */
__attribute__((no_sanitize("coverage"))) void harness_require_text(int fd)
{
	static bool has_locale;
	SCOPED_FREE char *text = NULL;
	mbstate_t state = { 0 };
	struct stat status;

	has_locale = has_locale || setlocale(LC_CTYPE, "C.UTF-8");
	REQUIRE(has_locale && fstat(fd, &status) == 0);
	text = memory_alloc((size_t)status.st_size + 1, 1);
	REQUIRE(pread(fd, text, (size_t)status.st_size, 0) == status.st_size);
	for (size_t at = 0, length; at < (size_t)status.st_size; at += length) {
		wchar_t c = (unsigned char)text[at];

		length = c < 0x80 ? 1 : mbrtowc(&c, text + at, (size_t)status.st_size - at, &state);
		REQUIRE(length <= 4 && (c == '\n' || (c >= ' ' && (c < 0x7f || c > 0x9f))));
	}
}
