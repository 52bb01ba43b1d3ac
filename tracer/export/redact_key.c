#include "tracer/export/redact_key.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/base/text_file.h"
#include "schema/cli/log.h"
#include "schema/cli/output_file.h"

#define KEY_BYTES 16
#define KEY_MODE 0600
#define FILE_MAX_BYTES 4096
#define BLANKS " \t\n"

/* Also makes its folders, if it can. */
static char *default_path(void)
{
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
	char *path;

	if (config && *config == '/')
		path = memory_printf("%s/cephtrace/redact.key", config);
	else if (home && *home)
		path = memory_printf("%s/.config/cephtrace/redact.key", home);
	else
		return NULL;
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	return path;
}

/* The file appears whole, so that exports that start together agree on one key. */
static bool create(const char *path, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	char bytes[KEY_BYTES];

	if (getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
		return error_errno(err, errno, "cannot draw a key");
	buffer_append_hex(&text, bytes, sizeof(bytes));
	buffer_append_char(&text, '\n');
	if (!output_file_save(path, KEY_MODE, false, &text, err))
		return access(path, F_OK) == 0 || error_wrap(err, "there is no key yet");
	log_note("made the key %s: keep it to yourself, and copy it to other hosts that redact",
		 path);
	return true;
}

bool redact_key_load(const char *path, const struct result_file *output, struct siphash_key *key,
		     struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	SCOPED_FREE char *own = path ? NULL : default_path();
	const char *secret;
	size_t length;

	path = path ?: own;
	if (!path) {
		error_set(err, "there is no home folder to keep the key in");
		return error_remedy(err, "Name a file for it with --key.");
	}
	if (output_is_standard_output(path)) {
		error_set(err, "the key must be kept in a file, and %s is standard output", path);
		return error_remedy(err, "Name a file for it with --key.");
	}
	if (access(path, F_OK) != 0 && errno == ENOENT && !create(path, err))
		return error_remedy(err,
				    "Name a file in a folder that you can write to, with --key.");
	if (!result_file_check(output, &(struct operands){ .items = (char **)&path, .count = 1 },
			       NULL, err) ||
	    !text_file_read(&text, path, FILE_MAX_BYTES, err))
		return false;
	secret = text.bytes + strspn(text.bytes, BLANKS);
	for (length = strlen(secret); length && strchr(BLANKS, secret[length - 1]);)
		length--;
	if (length < KEY_BYTES) {
		error_set(err, "the key in %s has under %d characters, so names could be guessed",
			  path, KEY_BYTES);
		return error_remedy(
			err, "Name a file that does not exist, and a random key is put there.");
	}
	key->low = siphash((struct siphash_key){ 0, 0 }, secret, length);
	key->high = siphash((struct siphash_key){ 1, 0 }, secret, length);
	return true;
}
