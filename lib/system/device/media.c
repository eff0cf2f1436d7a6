/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What kind of storage a device is. Every attach asks, so this reads a handful of sysfs files
 * where libndctl would first enumerate the whole bus.
 */
#include "system/device/media.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "system/device/stack.h"
#include "system/device/sysfs.h"

static bool attribute_has(dev_t device, const char *attribute, const char *word)
{
	return strstr(lvwc_sysfs_string(device, attribute).text, word);
}

static void note_volatile(struct lvwc_media *media, const char *why, const char *name)
{
	if (!media->volatile_why[0])
		lvwc_format(media->volatile_why, sizeof(media->volatile_why), "%s (%s)", why, name);
}

/* Above a pmem disk in sysfs are its namespace, its region and the bus with the DIMMs. */
static int read_dimm(dev_t disk, const char *dimm, const char *attribute,
		     struct lvwc_attribute *out)
{
	return lvwc_sysfs_text(disk, lvwc_path("device/../../%s/%s", dimm, attribute).text,
			       out->text, sizeof(out->text));
}

/* The DIMMs of CXL cannot be asked for their health. Those of NFIT's family 0 must list "smart". */
static bool reports_health(dev_t disk, const char *dimm)
{
	struct lvwc_attribute value;

	return (read_dimm(disk, dimm, "commands", &value) == 0 && strstr(value.text, "smart")) ||
	       (read_dimm(disk, dimm, "nfit/family", &value) == 0 &&
		strtoul(value.text, NULL, 10)) ||
	       (read_dimm(disk, dimm, "papr/dirty_shutdown", &value) == 0 && value.text[0]);
}

static void examine_dimms(dev_t disk, struct lvwc_media *media)
{
	for (unsigned i = 0;; i++) {
		struct lvwc_attribute flags;
		char dimm[64];

		if (lvwc_sysfs_text(disk, lvwc_path("device/../mapping%u", i).text, dimm,
				    sizeof(dimm)) < 0) {
			media->health_unknown |= i == 0;
			media->unmonitored |= i == 0;
			return;
		}
		dimm[strcspn(dimm, ",")] = '\0';
		media->health_unknown |= !reports_health(disk, dimm);
		if (read_dimm(disk, dimm, "nfit/flags", &flags) < 0 &&
		    read_dimm(disk, dimm, "papr/flags", &flags) < 0) {
			media->unmonitored = true;
		} else if (strstr(flags.text, "not_armed")) {
			media->unarmed = true;
			note_volatile(media, "an unarmed NVDIMM", dimm);
		}
	}
}

/* `owner` is the namespace, or the pfn or btt device that has claimed it. */
static void examine_pmem(dev_t disk, const char *name, const char *owner, struct lvwc_media *media)
{
	char *namespace_name = media->namespace_name;
	bool dax = lvwc_device_is_dax(disk);

	if (attribute_has(disk, "device/../../provider", "e820"))
		note_volatile(media, "ordinary memory set aside by memmap= or the firmware", name);
	if (attribute_has(disk, "device/../devtype", "nd_volatile"))
		note_volatile(media, "a volatile memory region", name);
	examine_dimms(disk, media);

	media->asynchronous |= dax && attribute_has(disk, "device/../../provider", "virtio");
	/* Of several namespaces, the first slow one is named, or else the first of all. */
	if (media->slow_mode[0] || (dax && namespace_name[0]))
		return;
	if (lvwc_sysfs_text(disk, "device/namespace", namespace_name,
			    sizeof(media->namespace_name)) < 0)
		lvwc_format(namespace_name, sizeof(media->namespace_name), "%s", owner);
	media->pmem_disk = disk;
	if (!dax && !lvwc_starts_with(owner, "pfn"))
		lvwc_format(media->slow_mode, sizeof(media->slow_mode), "%s",
			    lvwc_starts_with(owner, "btt") ? "sector" : "raw");
}

bool lvwc_is_in_memory(const char *path)
{
	struct statfs filesystem;

	return statfs(path, &filesystem) == 0 &&
	       (filesystem.f_type == TMPFS_MAGIC || (unsigned)filesystem.f_type == RAMFS_MAGIC);
}

static bool is_backed_by_memory(dev_t loop)
{
	char path[PATH_MAX];

	/* A device node under /dev is on a tmpfs too, but its data is not. */
	return lvwc_sysfs_text(loop, "loop/backing_file", path, sizeof(path)) == 0 &&
	       (!lvwc_starts_with(path, "/dev/") || lvwc_starts_with(path, "/dev/shm/")) &&
	       lvwc_is_in_memory(path);
}

static void check_alignment(struct lvwc_extent extent, void *data)
{
	struct lvwc_media *media = data;

	if ((extent.start | extent.length) % ((uint64_t)getpagesize() / LVWC_SECTOR) != 0)
		media->page_aligned = false;
}

/* Cuts the last component off a path, and returns it. */
static const char *pop_name(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash)
		return "";
	*slash = '\0';
	return slash + 1;
}

static void examine_layer(dev_t device, struct lvwc_media *media)
{
	struct lvwc_path path = lvwc_sysfs_target(device);
	const char *name = pop_name(path.text);
	bool is_partition = strcmp(pop_name(path.text), "block") != 0;

	if (is_partition || lvwc_starts_with(name, "dm-")) {
		if (media->dax)
			lvwc_stack_map((struct lvwc_extent){ device, 0, UINT64_MAX },
				       check_alignment, media);
	} else if (lvwc_starts_with(name, "pmem")) {
		examine_pmem(device, name, pop_name(path.text), media);
	} else if (lvwc_starts_with(name, "ram")) {
		note_volatile(media, "a RAM disk", name);
	} else if (lvwc_starts_with(name, "zram")) {
		note_volatile(media, "a compressed RAM disk", name);
	} else if (lvwc_starts_with(name, "loop") && is_backed_by_memory(device)) {
		note_volatile(media, "a file in memory", name);
	}
}

int lvwc_probe_media(struct lvwc_ctx *ctx, dev_t device, struct lvwc_media *out)
{
	uint64_t dax;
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
	lvwc_foreach_device(at, LVWC_STACK_OF, device)
		examine_layer(at.device, out);
	return 0;
}

int lvwc_cache_device_number(struct lvwc_ctx *ctx, const char *path, dev_t *out)
{
	struct stat node;

	if (stat(path, &node) < 0)
		return lvwc_fail_errno(ctx, "cannot use %s as a cache device", path);
	if (!S_ISBLK(node.st_mode))
		return lvwc_fail(ctx, -ENOTBLK, "the cache device %s is not a block device", path);
	*out = node.st_rdev;
	return 0;
}
