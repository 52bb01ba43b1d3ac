#include "symgen/input/image_manifest.h"

#include <errno.h>
#include <string.h>

#include "schema/cli/log.h"
#include "schema/yaml/yaml_tree.h"
#include "symgen/input/blob_digest.h"
#include "symgen/input/image_format.h"

#define OCI_INDEX "index.json"
#define DOCKER_MANIFEST "manifest.json"
#define MAX_INDEX_DEPTH 8
#define MAX_DOCUMENTS 4096
#define EMPTY_TAR_BYTES 1024

struct manifest_reader {
	struct image_list *list;
	struct image_store *store;
	bool has_flat_blobs; /* as `podman save --format docker-dir` writes them */
	size_t document_count;
};

void image_list_release(struct image_list *list)
{
	free(list->items);
	arena_release(&list->arena);
}

static const char *text_of(const struct yaml_node *node, const char *key)
{
	const struct yaml_node *value = yaml_get(node, key);

	return value && value->kind == YAML_SCALAR ? value->text : "";
}

static bool explain_missing_key(const struct yaml_node *node, const char *key, struct error *err)
{
	error_set(err, "it is damaged, or not a saved image: %s has no valid '%s'", node->file,
		  key);
	return error_remedy(err, "Save the image again, with `podman save` or `docker save`.");
}

/* Go writes an empty list as null. */
static const struct yaml_node *list_of(const struct yaml_node *node, const char *key,
				       struct error *err)
{
	const struct yaml_node *list = yaml_get(node, key);

	if (list && (list->kind == YAML_SEQUENCE || list->kind == YAML_NULL))
		return list;
	explain_missing_key(node, key, err);
	return NULL;
}

static bool check_digest(const char *expected, const char *text, size_t length, struct error *err)
{
	SCOPED(blob_digest) digest = blob_digest_create(expected, err);

	if (digest)
		blob_digest_add(digest, text, length);
	return digest && blob_digest_check(digest, err);
}

/* Reads the JSON file NAME into ARENA. DIGEST may be NULL. */
static const struct yaml_node *load(struct manifest_reader *reader, struct arena *arena,
				    const char *name, const char *digest, struct error *err)
{
	const struct yaml_node *documents = NULL;
	SCOPED_FREE char *text = NULL;
	struct blob blob;
	ssize_t length;

	if (++reader->document_count > MAX_DOCUMENTS) {
		error_set(err, "it has more than %d manifests", MAX_DOCUMENTS);
		return NULL;
	}
	if (!image_store_open_blob(reader->store, name, &blob, err))
		return NULL;
	text = memory_alloc(min_u64(blob.size_bytes, YAML_MAX_BYTES) + 1, 1);
	length = blob_read(&blob, text, YAML_MAX_BYTES);
	if (length < 0) {
		error_errno(err, errno, "cannot read %s", name);
	} else if (blob.size_bytes && length == YAML_MAX_BYTES) {
		error_set(err, "its %s is over the limit of %d bytes", name, YAML_MAX_BYTES);
	} else if (digest && !check_digest(digest, text, (size_t)length, err)) {
		error_wrap(err, "%s", name);
	} else if (!(documents = yaml_tree_parse(arena, text, (size_t)length, name, err))) {
		error_wrap(err, "it is damaged");
		err->remedy[0] = '\0'; /* its advice is for hand-written YAML */
		error_remedy(err, "Save or copy the image again.");
	}
	close(blob.fd);
	return documents ? &documents->items[0] : NULL;
}

/* The file that DESCRIPTOR points to. */
static const char *blob_name(struct manifest_reader *reader, const struct yaml_node *descriptor,
			     struct error *err)
{
	const char *digest = text_of(descriptor, "digest"), *colon = strchr(digest, ':');

	if (!colon || !blob_digest_is_valid(digest)) {
		explain_missing_key(descriptor, "digest", err);
		return NULL;
	}
	if (reader->has_flat_blobs)
		return arena_strdup(&reader->list->arena, colon + 1);
	return arena_printf(&reader->list->arena, "blobs/%.*s/%s", (int)(colon - digest), digest,
			    colon + 1);
}

static bool is_listed(const struct image_list *list, const char *id)
{
	for (size_t i = 0; i < list->count; i++) {
		if (!strcmp(list->items[i].id, id))
			return true;
	}
	return false;
}

static bool is_traceable(const struct manifest_reader *reader, const struct yaml_node *platform)
{
	const char *os = text_of(platform, "os"), *architecture = text_of(platform, "architecture");

	if ((!os[0] || !strcmp(os, "linux")) &&
	    (!strcmp(architecture, "amd64") || !strcmp(architecture, "arm64")))
		return true;
	/* Attestations have the architecture "unknown", and are skipped silently. */
	if (strcmp(architecture, "unknown") != 0)
		log_note("%s: skipping the image for %s/%s, which cephtrace cannot trace",
			 reader->store->path, os, architecture);
	return false;
}

/* IMAGE has the names of its layers. DIGEST is that of the file CONFIG_NAME, or NULL. */
static bool add_image(struct manifest_reader *reader, struct container_image image,
		      const char *config_name, const char *digest, struct error *err)
{
	RELEASED_BY(arena_release) struct arena arena = { 0 };
	struct image_list *list = reader->list;
	const struct yaml_node *config, *diff_ids;

	image.id = arena_strdup(&list->arena, digest ?: config_name);
	if (is_listed(list, image.id))
		return true;
	config = load(reader, &arena, config_name, digest, err);
	if (!config)
		return false;
	if (!is_traceable(reader, config))
		return true;
	diff_ids = yaml_get(yaml_get(config, "rootfs"), "diff_ids");
	if ((diff_ids ? diff_ids->count : 0) != image.layer_count)
		return explain_missing_key(config, "diff_ids", err);
	for (size_t i = 0; i < image.layer_count; i++) {
		const struct yaml_node *diff_id = &diff_ids->items[i];

		if (diff_id->kind != YAML_SCALAR || !blob_digest_is_valid(diff_id->text))
			return explain_missing_key(config, "diff_ids", err);
		image.layers[i].is_diff_id = !image.layers[i].digest;
		if (image.layers[i].is_diff_id)
			image.layers[i].digest = arena_strdup(&list->arena, diff_id->text);
	}
	image.architecture = arena_strdup(&list->arena, text_of(config, "architecture"));
	*APPEND(list->items, list->count) = image;
	return true;
}

static struct container_image new_image(struct manifest_reader *reader,
					const struct yaml_node *layers)
{
	return (struct container_image){ .layer_count = layers->count,
					 .layers = arena_alloc(&reader->list->arena,
							       layers->count + 1,
							       sizeof(struct image_layer)) };
}

static bool has_type(const struct yaml_node *descriptor, const char *part)
{
	return strstr(text_of(descriptor, "mediaType"), part);
}

/* Signatures, attestations and other artifacts have manifests too. */
static bool describes_an_image(const struct yaml_node *config, const struct yaml_node *layers)
{
	if (!has_type(config, "oci.image.config") && !has_type(config, "docker.container.image"))
		return false;
	YAML_FOR_EACH(layer, layers) {
		if (has_type(layer, ".tar"))
			return true;
	}
	return false;
}

static bool skip_unsaved(const struct manifest_reader *reader, const struct yaml_node *platform)
{
	log_warning("%s lists an image for %s, but was saved without it", reader->store->path,
		    text_of(platform, "architecture"));
	return true;
}

/* PLATFORM is set for an entry of a multi-platform index, whose layers may not have been saved. */
static bool read_manifest(struct manifest_reader *reader, const struct yaml_node *manifest,
			  const struct yaml_node *platform, struct error *err)
{
	const struct yaml_node *config = yaml_get(manifest, "config");
	const struct yaml_node *layers = list_of(manifest, "layers", err);
	const char *config_name;
	bool has_a_layer = false;
	struct container_image image;

	if (!layers)
		return false;
	if (!describes_an_image(config, layers)) {
		log_debug("%s: skipping %s, which is not an image", reader->store->path,
			  manifest->file);
		return true;
	}
	image = new_image(reader, layers);
	for (size_t i = 0; i < layers->count; i++) {
		const struct yaml_node *layer = &layers->items[i];

		if (has_type(layer, "+encrypted")) {
			error_set(err, "its layers are encrypted");
			return error_remedy(err, "Pull it with its key, and save it again.");
		}
		if (!(image.layers[i].name = blob_name(reader, layer, err)))
			return false;
		image.layers[i].digest =
			arena_strdup(&reader->list->arena, text_of(layer, "digest"));
		/* The images of different platforms can share an empty layer. */
		has_a_layer |= strtoull(text_of(layer, "size"), NULL, 10) > EMPTY_TAR_BYTES &&
			       image_store_has(reader->store, image.layers[i].name);
	}
	if (platform && !has_a_layer && !image_store_has(reader->store, image.layers[0].name))
		return skip_unsaved(reader, platform);
	config_name = blob_name(reader, config, err);
	return config_name && add_image(reader, image, config_name, text_of(config, "digest"), err);
}

static bool read_index(struct manifest_reader *reader, const struct yaml_node *index, int depth,
		       struct error *err);

/*
 * Docker and containerd nest the registry's complete index in their own, but save only the images
 * of the platforms that were pulled.
 */
static bool read_descriptor(struct manifest_reader *reader, const struct yaml_node *descriptor,
			    int depth, struct error *err)
{
	const struct yaml_node *platform = yaml_get(descriptor, "platform"), *document;
	bool may_be_unsaved = platform && (depth > 0 || reader->has_flat_blobs);
	const char *name = blob_name(reader, descriptor, err);
	RELEASED_BY(arena_release) struct arena arena = { 0 };

	if (!name)
		return false;
	if (!has_type(descriptor, "manifest") && !has_type(descriptor, "index")) {
		log_note("%s: skipping %s, of the unknown type '%s'", reader->store->path, name,
			 text_of(descriptor, "mediaType"));
		return true;
	}
	if (platform && !is_traceable(reader, platform))
		return true;
	if (reader->has_flat_blobs)
		name = arena_printf(&arena, "%s." DOCKER_MANIFEST, name);
	if (may_be_unsaved && !image_store_has(reader->store, name))
		return skip_unsaved(reader, platform);
	document = load(reader, &arena, name, text_of(descriptor, "digest"), err);
	if (!document)
		return false;
	if (yaml_get(document, "manifests"))
		return read_index(reader, document, depth + 1, err);
	return read_manifest(reader, document, may_be_unsaved ? platform : NULL, err);
}

static bool read_index(struct manifest_reader *reader, const struct yaml_node *index, int depth,
		       struct error *err)
{
	const struct yaml_node *descriptors = list_of(index, "manifests", err);

	if (depth > MAX_INDEX_DEPTH)
		return error_set(err, "its indexes are nested more than %d deep", MAX_INDEX_DEPTH);
	YAML_FOR_EACH(descriptor, descriptors) {
		if (!read_descriptor(reader, descriptor, depth, err))
			return false;
	}
	return descriptors;
}

/* The digest that the file PATH is named after, or NULL. */
static const char *digest_in_name(struct manifest_reader *reader, const char *path)
{
	const char *digits = image_format_find_digest(basename(path));

	return digits ? arena_printf(&reader->list->arena, "sha256:%.*s", SHA256_DIGITS, digits)
		      : NULL;
}

/* An item of the manifest.json of `docker save`, which gives files by their paths. */
static bool read_docker_image(struct manifest_reader *reader, const struct yaml_node *item,
			      struct error *err)
{
	const struct yaml_node *layers = list_of(item, "Layers", err);
	const char *config_name = text_of(item, "Config");
	struct container_image image;

	if (!layers)
		return false;
	if (!config_name[0])
		return explain_missing_key(item, "Config", err);
	image = new_image(reader, layers);
	for (size_t i = 0; i < layers->count; i++) {
		if (layers->items[i].kind != YAML_SCALAR)
			return explain_missing_key(item, "Layers", err);
		image.layers[i].name = arena_strdup(&reader->list->arena, layers->items[i].text);
		if (strstr(image.layers[i].name, "blobs/sha256/"))
			image.layers[i].digest = digest_in_name(reader, image.layers[i].name);
	}
	return add_image(reader, image, config_name, digest_in_name(reader, config_name), err);
}

static bool read_docker_manifest(struct manifest_reader *reader, struct error *err)
{
	RELEASED_BY(arena_release) struct arena arena = { 0 };
	const struct yaml_node *manifest = load(reader, &arena, DOCKER_MANIFEST, NULL, err);

	if (!manifest)
		return false;
	reader->has_flat_blobs = manifest->kind == YAML_MAPPING;
	if (yaml_get(manifest, "manifests"))
		return read_index(reader, manifest, 0, err);
	if (manifest->kind != YAML_SEQUENCE)
		return read_manifest(reader, manifest, NULL, err);
	YAML_FOR_EACH(item, manifest) {
		if (!read_docker_image(reader, item, err))
			return false;
	}
	return true;
}

static bool read_oci_index(struct manifest_reader *reader, struct error *err)
{
	RELEASED_BY(arena_release) struct arena arena = { 0 };
	const struct yaml_node *index = load(reader, &arena, OCI_INDEX, NULL, err);

	reader->has_flat_blobs = false;
	return index && read_index(reader, index, 0, err);
}

/* Since Docker 25 an archive has both lists, and each may have images that the other lacks. */
bool image_list_read(struct image_list *list, struct image_store *store, struct error *err)
{
	struct manifest_reader reader = { .list = list, .store = store };
	bool is_docker = image_store_has(store, DOCKER_MANIFEST);
	bool is_oci = image_store_has(store, OCI_INDEX);

	if (!is_docker && !is_oci) {
		error_set(err, "it has neither " DOCKER_MANIFEST " nor " OCI_INDEX);
		return error_remedy(err,
				    "Give what `podman save` or `docker save` writes. Unpack any "
				    "other archive, such as an export, and give the folder.");
	}
	if ((is_docker && !read_docker_manifest(&reader, err)) ||
	    (is_oci && !read_oci_index(&reader, err)))
		return false;
	if (list->count)
		return true;
	error_set(err, "it holds no image for Linux on amd64 or arm64");
	return error_remedy(err, "Pull the image with --arch, and save it again.");
}
