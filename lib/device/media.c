/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What kind of storage a device is. Every attach asks, so this reads a handful of sysfs files
 * where libndctl would first enumerate the whole bus.
 */
#include "device/media.h"

#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "device/stack.h"
#include "device/sysfs.h"

static bool attribute_has(dev_t device, const char *attribute, const char *word)
{
	char text[256];

	return lvwc_sysfs_text(device, attribute, text, sizeof(text)) == 0 && strstr(text, word);
}

static void note_volatile(struct lvwc_media *media, const char *why, const char *name)
{
	if (!media->volatile_why[0])
		lvwc_format(media->volatile_why, sizeof(media->volatile_why), "%s (%s)", why, name);
}

/* Above a pmem disk in sysfs are its namespace, its region and the bus with the DIMMs. */
static void examine_dimms(dev_t disk, struct lvwc_media *media)
{
	static const char *const firmwares[] = { "nfit", "papr" };
	char attribute[128];
	char dimm[64];

	for (unsigned i = 0;; i++) {
		lvwc_format(attribute, sizeof(attribute), "device/../mapping%u", i);
		if (lvwc_sysfs_text(disk, attribute, dimm, sizeof(dimm)) < 0)
			return;
		dimm[strcspn(dimm, ",")] = '\0';
		for (size_t j = 0; j < LVWC_COUNT(firmwares); j++) {
			lvwc_format(attribute, sizeof(attribute), "device/../../%s/%s/flags", dimm,
				    firmwares[j]);
			if (!attribute_has(disk, attribute, "not_armed"))
				continue;
			media->unarmed = true;
			note_volatile(media, "an unarmed NVDIMM", dimm);
		}
	}
}

/* `owner` is the namespace, or the pfn or btt device that has claimed it. */
static void examine_pmem(dev_t disk, const char *name, const char *owner, struct lvwc_media *media)
{
	char namespace_name[sizeof(media->namespace_name)];
	bool had_slow_mode = media->slow_mode[0];
	uint64_t dax = 0;

	if (attribute_has(disk, "device/../../provider", "e820"))
		note_volatile(media, "ordinary memory set aside by memmap= or the firmware", name);
	if (attribute_has(disk, "device/../devtype", "nd_volatile"))
		note_volatile(media, "a volatile memory region", name);
	examine_dimms(disk, media);

	lvwc_sysfs_u64(disk, "queue/dax", &dax);
	media->asynchronous |= dax && attribute_has(disk, "device/../../provider", "virtio");
	if (had_slow_mode || (dax && media->namespace_name[0]))
		return;
	if (lvwc_sysfs_text(disk, "device/namespace", namespace_name, sizeof(namespace_name)) < 0)
		lvwc_format(namespace_name, sizeof(namespace_name), "%s", owner);
	media->pmem_disk = disk;
	memcpy(media->namespace_name, namespace_name, sizeof(namespace_name));
	if (!dax && !lvwc_starts_with(owner, "pfn"))
		lvwc_format(media->slow_mode, sizeof(media->slow_mode), "%s",
			    lvwc_starts_with(owner, "btt") ? "sector" : "raw");
}

static bool is_backed_by_memory(dev_t loop)
{
	char path[PATH_MAX];
	struct statfs filesystem;

	/* A device node under /dev is on a tmpfs too, but its data is not. */
	return lvwc_sysfs_text(loop, "loop/backing_file", path, sizeof(path)) == 0 &&
	       (!lvwc_starts_with(path, "/dev/") || lvwc_starts_with(path, "/dev/shm/")) &&
	       statfs(path, &filesystem) == 0 &&
	       (filesystem.f_type == TMPFS_MAGIC || (unsigned)filesystem.f_type == RAMFS_MAGIC);
}

static void check_alignment(struct lvwc_extent extent, void *data)
{
	struct lvwc_media *media = data;

	if ((extent.start | extent.length) % ((uint64_t)getpagesize() / LVWC_SECTOR) != 0)
		media->page_aligned = false;
}

/* Cuts the last component off a path, and gives it. */
static const char *pop_name(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash)
		return "";
	*slash = '\0';
	return slash + 1;
}

static bool examine_layer(dev_t device, void *data)
{
	struct lvwc_media *media = data;
	char link[64];
	char path[PATH_MAX];
	const char *name;
	ssize_t length;
	bool is_partition;

	lvwc_format(link, sizeof(link), "/sys/dev/block/%u:%u", major(device), minor(device));
	length = readlink(link, path, sizeof(path) - 1);
	path[LVWC_MAX(length, 0)] = '\0';
	name = pop_name(path);
	is_partition = strcmp(pop_name(path), "block") != 0;

	if (is_partition || lvwc_starts_with(name, "dm-")) {
		if (media->dax)
			lvwc_stack_map((struct lvwc_extent){ device, 0, UINT64_MAX },
				       check_alignment, media);
	} else if (lvwc_starts_with(name, "pmem")) {
		examine_pmem(device, name, pop_name(path), media);
	} else if (lvwc_starts_with(name, "ram")) {
		note_volatile(media, "a RAM disk", name);
	} else if (lvwc_starts_with(name, "zram")) {
		note_volatile(media, "a compressed RAM disk", name);
	} else if (lvwc_starts_with(name, "loop") && is_backed_by_memory(device)) {
		note_volatile(media, "a file in memory", name);
	}
	return false;
}

int lvwc_probe_media(struct lvwc_ctx *ctx, dev_t device, struct lvwc_media *out)
{
	uint64_t dax = 0;
	int rc;

	*out = (struct lvwc_media){ .page_aligned = true };
	if (device == 0) /* an image file */
		return 0;
	rc = lvwc_sysfs_u64(device, "queue/dax", &dax);
	if (rc < 0)
		return lvwc_fail(ctx, rc == -EINVAL ? -EIO : rc,
				 "cannot examine block device %u:%u in /sys: %s", major(device),
				 minor(device), strerror(-rc));
	out->dax = dax != 0;
	lvwc_stack_walk(device, examine_layer, out);
	return 0;
}
