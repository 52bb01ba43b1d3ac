#include "tracer/report/suspects/device_classes.h"

#include "schema/row/host_sample.h"

#define MAX_SAMPLED_OSDS 16384
#define HYBRID_SUFFIX "+" DEVICE_CLASS_SSD

struct sampled_devices {
	const char *data_class; /* a DEVICE_CLASS_ constant */
	bool is_hybrid;		/* an HDD with its DB or WAL on an SSD */
};

static struct hash_key key_of(const struct value *cluster, int64_t osd)
{
	return (struct hash_key){ name_serial(cluster), (uint64_t)osd, 0 };
}

/* If the data is on several devices, the slowest counts. */
static struct sampled_devices devices_in(const struct value *list)
{
	bool has_hdd = false, has_ssd = false, has_nvme = false, has_fast_log = false;

	for (size_t i = 0; value_present(list) && i < list->length; i++) {
		const struct value *device = &list->items[i * DEVICE_MEMBER_COUNT];
		const struct value *class = &device[DEVICE_CLASS];

		if (value_is_text(&device[DEVICE_ROLE], DEVICE_ROLE_DATA)) {
			has_hdd |= value_is_text(class, DEVICE_CLASS_HDD);
			has_ssd |= value_is_text(class, DEVICE_CLASS_SSD);
			has_nvme |= value_is_text(class, DEVICE_CLASS_NVME);
		} else {
			has_fast_log |= device_class_is_flash(class);
		}
	}
	if (has_hdd)
		return (struct sampled_devices){ DEVICE_CLASS_HDD, has_fast_log };
	if (has_ssd)
		return (struct sampled_devices){ DEVICE_CLASS_SSD, false };
	return (struct sampled_devices){ has_nvme ? DEVICE_CLASS_NVME : NULL, false };
}

void device_classes_add_sample(struct osd_latency_stats *stats, struct names *names,
			       const struct row *sample)
{
	const struct value *osd = &sample->values[COLUMN_OSD];
	const struct sampled_devices found = devices_in(&sample->values[COLUMN_DEVICES]);
	struct sampled_devices *devices;
	struct hash_key key;

	if (!value_present(osd) || !found.data_class)
		return;
	key = key_of(names_intern(names, &sample->values[COLUMN_FSID]), osd->i);
	devices = hash_map_get(&stats->sampled_devices, key)
			  ?: cells_add_entry(stats, &stats->sampled_devices, MAX_SAMPLED_OSDS, key,
					     sizeof(*devices));
	if (devices)
		*devices = found;
}

/* A sample may lack the cluster, which its OSD's ops have. */
static struct sampled_devices devices_of(const struct osd_latency_stats *stats,
					 const struct osd_stats *osd)
{
	const struct sampled_devices *devices =
		hash_map_get(&stats->sampled_devices, key_of(osd->cluster, osd->id))
			?: hash_map_get(&stats->sampled_devices, key_of(NULL, osd->id));

	return devices ? *devices : (struct sampled_devices){ 0 };
}

static bool has_plain_hdd(const struct osd_latency_stats *stats)
{
	const struct sampled_devices *devices;

	for (size_t position = 0; (devices = hash_map_next(&stats->sampled_devices, &position));) {
		if (!devices->is_hybrid && !strcmp(devices->data_class, DEVICE_CLASS_HDD))
			return true;
	}
	return false;
}

void device_classes_assign(struct osd_latency_stats *snapshot,
			   const struct osd_latency_stats *stats, const struct osd_tree *tree,
			   struct names *names)
{
	/* Ceph calls both kinds of HDD `hdd`. A tree's class is split only if both were sampled. */
	bool splits_tree = has_plain_hdd(stats);
	struct osd_stats *osd;

	for (size_t position = 0; (osd = hash_map_next(&snapshot->osds, &position));) {
		const char *in_tree = tree ? osd_tree_device_class(tree, osd->id) : NULL;
		const struct sampled_devices devices = devices_of(stats, osd);
		struct value name = value_string(in_tree ?: devices.data_class);

		if (devices.is_hybrid && (!in_tree || splits_tree))
			name = value_string(arena_printf(&snapshot->arena, "%s" HYBRID_SUFFIX,
							 in_tree ?: devices.data_class));
		osd->device_class = names_intern(names, &name);
		snapshot->has_several_classes |= name_serial(osd->device_class) > 1;
	}
	for (size_t position = 0; (osd = hash_map_next(&snapshot->osds, &position));) {
		if (snapshot->has_several_classes)
			osd->class_bit = 1u << min_u64(name_serial(osd->device_class), 31);
	}
}
