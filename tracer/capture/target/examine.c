#include "tracer/capture/target/examine.h"

#include <fnmatch.h>
#include <string.h>

static const struct {
	const struct markers *markers;
	const char *group;
} marked_groups[] = {
	{ &objecter_markers, "client" },
	{ &osd_markers, "timeline" },
	{ &mds_markers, "mds_daemon" },
};

/* The names that give away a file or a process, even one that cannot be read. */
static const struct {
	const char *pattern;
	unsigned sources;
} telling_names[] = {
	{ "ceph-osd", SOURCE_CLIENT | SOURCE_OSD },
	{ "ceph-mds", SOURCE_CLIENT },
	{ "ceph-mgr", SOURCE_CLIENT },
	{ "ceph-fuse", SOURCE_CLIENT },
	{ "radosgw", SOURCE_CLIENT },
	{ "rados", SOURCE_CLIENT },
	{ "rbd", SOURCE_CLIENT },
	{ "rbd-mirror", SOURCE_CLIENT },
	{ "rbd-nbd", SOURCE_CLIENT },
	{ "libceph-common.so*", SOURCE_CLIENT },
	{ "libcephfs.so*", SOURCE_CLIENT },
	{ "librados.so*", SOURCE_CLIENT },
	{ "librbd.so*", SOURCE_CLIENT },
};

bool examine_name(const char *path, const struct probe_choice *choice)
{
	for (size_t i = 0; i < ARRAY_SIZE(telling_names); i++) {
		if (probe_choice_has_source(choice, telling_names[i].sources) &&
		    fnmatch(telling_names[i].pattern, basename(path), 0) == 0)
			return true;
	}
	return false;
}

static bool links_by_cephs_names(const struct elf_file *elf)
{
	GElf_Shdr header;

	return elf_file_section(elf, ".dynstr", &header) &&
	       header.sh_size <= MARKERS_MAX_SEARCHED_BYTES &&
	       elf_file_section_contains(elf, ".dynstr", "ceph");
}

static enum marker_result search(const struct elf_file *elf, const struct probe_choice *choice,
				 struct error *why)
{
	enum marker_result result = MARKER_ABSENT;

	for (size_t i = 0; result == MARKER_ABSENT && i < ARRAY_SIZE(marked_groups); i++) {
		if (probe_choice_group_use(choice, marked_groups[i].group) != USE_NEVER)
			result = markers_search(marked_groups[i].markers, elf, why);
	}
	return result;
}

enum marker_result examine_file(const struct elf_file *elf, bool is_suspect,
				const struct probe_choice *choice, struct error *why)
{
	if (elf->architecture != architecture_native())
		return MARKER_ABSENT;
	if (is_suspect || examine_name(elf->path, choice) || links_by_cephs_names(elf))
		return search(elf, choice, why);
	/* Without a section table, the names that it links by were not seen. */
	if (!elf_nextscn(elf->elf, NULL) && search(elf, choice, why) == MARKER_FOUND)
		return MARKER_FOUND;
	return MARKER_ABSENT;
}
