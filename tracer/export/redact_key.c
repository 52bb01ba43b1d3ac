#include "tracer/export/redact_key.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/base/utf8.h"
#include "schema/cli/log.h"
#include "schema/cli/output_file.h"

#define KEY_BYTES 16
#define KEY_MODE 0600
#define FILE_MAX_BYTES 4096

/* Also tries to create the path's folders. */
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

/* The file is created atomically, so that concurrent exports agree on one key. */
static bool create(const char *path, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	char bytes[KEY_BYTES];

	if (getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
		return error_errno(err, errno, "cannot generate a key");
	buffer_append_hex(&text, bytes, sizeof(bytes));
	buffer_append_char(&text, '\n');
	if (!output_file_save(path, KEY_MODE, false, &text, err))
		return access(path, F_OK) == 0 || error_wrap(err, "cannot save a new key");
	log_note("created the key %s: keep it secret, and copy it to the other hosts that redact",
		 path);
	return true;
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/*
 * The secret is the file's bytes, without a byte order mark and surrounding white space. Editors
 * add those, and a copy of a key must give the same hashes.
 */
static bool derive_key(const struct buffer *file, const char *path, struct siphash_key *key,
		       struct error *err)
{
	const char *secret = file->bytes + utf8_bom_length(file->bytes, file->length);
	const char *end = file->bytes + file->length;

	if (has_utf16_bom(file->bytes, file->length)) {
		error_set(err, "the key in %s is saved as UTF-16, which would change the hashes",
			  path);
		return error_remedy(err, UTF16_REMEDY);
	}
	while (secret < end && is_blank(*secret))
		secret++;
	while (secret < end && is_blank(end[-1]))
		end--;
	if (end - secret < KEY_BYTES) {
		error_set(err, "the key in %s is shorter than %d bytes, so names could be guessed",
			  path, KEY_BYTES);
		return error_remedy(err,
				    "Give --key a new file name to have a random key created.");
	}
	key->low = siphash((struct siphash_key){ 0, 0 }, secret, (size_t)(end - secret));
	key->high = siphash((struct siphash_key){ 1, 0 }, secret, (size_t)(end - secret));
	return true;
}

bool redact_key_load(const char *path, const struct result_file *output, struct siphash_key *key,
		     struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	SCOPED_FREE char *own = path ? NULL : default_path();

	path = path ?: own;
	if (!path) {
		error_set(err, "there is no default place for the key, because HOME is not set");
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
	    !buffer_read_file(&text, path, FILE_MAX_BYTES, err))
		return false;
	return derive_key(&text, path, key, err);
}
