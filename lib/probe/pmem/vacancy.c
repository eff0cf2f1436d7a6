/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/pmem/vacancy.h"

#include <blkid.h>
#include <strings.h>

#include "format/cache/stray_cache.h"
#include "format/contents/signatures.h"
#include "format/gpt/gpt.h"
#include "format/gpt/place.h"
#include "format/gpt/room.h"
#include "system/device/holder.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

bool lvwc_is_hardware(dev_t device)
{
	return lvwc_sysfs_string(device, "device/uevent").text[0];
}

bool lvwc_is_solid_state(dev_t device)
{
	return !lvwc_sysfs_number(device, "queue/rotational") &&
	       !lvwc_sysfs_number(device, "removable");
}

/* One of another type, such as a boot loader's, may be in use without any signature. */
static bool has_plain_type(const char *path)
{
	/* These are Linux data and LVM, in a GPT and in an MBR. */
	static const char *const plain[] = { "0fc63daf-8483-4772-8e79-3d69d8477de4",
					     "e6d6d379-f507-44c2-a23c-238f2a3df928", "0x83",
					     "0x8e" };
	blkid_probe probe = blkid_new_probe_from_filename(path);
	bool is_plain = false;
	const char *type;

	if (!probe)
		return false;
	blkid_probe_enable_superblocks(probe, 0);
	blkid_probe_enable_partitions(probe, 1);
	blkid_probe_set_partitions_flags(probe, BLKID_PARTS_ENTRY_DETAILS);
	if (blkid_do_fullprobe(probe) == 0 &&
	    blkid_probe_lookup_value(probe, "PART_ENTRY_TYPE", &type, NULL) == 0)
		for (size_t i = 0; i < LVWC_COUNT(plain); i++)
			is_plain |= strcasecmp(type, plain[i]) == 0;
	blkid_free_probe(probe);
	return is_plain;
}

static bool is_unused(struct lvwc_ctx *ctx, dev_t device, const char *path,
		      struct lvwc_vacancy *out)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	const dev_t disk = lvwc_stack_disk_of(device);
	char holder[LVWC_MESSAGE_SIZE];
	struct lvwc_contents contents;
	struct lvwc_stray_cache cache;
	struct stat node;
	int fd;

	if ((disk && (lvwc_stack_has_holder(disk) || !has_plain_type(path))) ||
	    stat(path, &node) < 0 || lvwc_find_holder(&node, holder, sizeof(holder)) ||
	    (fd = lvwc_open_unused(ctx, path, false)) < 0 ||
	    lvwc_volume_open_fd(ctx, path, fd, &volume) < 0 ||
	    lvwc_probe_contents(ctx, volume, lvwc_volume_sector_size(volume), &contents) < 0 ||
	    contents.signatures[0])
		return false;
	out->bytes = lvwc_volume_bytes(volume);
	out->may_hold_data = !contents.blank;
	lvwc_volume_release(&volume);
	return lvwc_probe_stray_cache(ctx, device, &cache) == 0 && cache.dirty_blocks == 0;
}

bool lvwc_find_vacancy(struct lvwc_ctx *ctx, dev_t device, const char *path,
		       struct lvwc_vacancy *out)
{
	struct lvwc_room room;
	struct lvwc_gpt gpt;

	*out = (struct lvwc_vacancy){ 0 };
	if (lvwc_sysfs_number(device, "ro") || lvwc_stack_has_holder(device) ||
	    lvwc_gpt_read(ctx, device, &gpt) < 0)
		return false;
	if (gpt.is_whole) {
		lvwc_gpt_place(&gpt, UINT64_MAX, &room);
		*out = (struct lvwc_vacancy){ room.largest_bytes, true, gpt.is_foreign };
	}
	if (gpt.is_whole ? !out->bytes || lvwc_check_divisible(ctx, &gpt) < 0
			 : !is_unused(ctx, device, path, out))
		return false;
	out->bytes -= LVWC_MIN(out->bytes, LVWC_PV_OVERHEAD);
	return out->bytes >= LVWC_MIB;
}
