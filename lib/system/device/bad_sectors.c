/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/bad_sectors.h"

#include <string.h>

#include "system/device/stack.h"
#include "system/device/sysfs.h"

#define LIST_BYTES (64 * LVWC_KIB) /* the kernel shows a page of it */

/* Counts those in a disk's own list, where each line has a first sector and a length. */
static uint64_t listed_sectors(struct lvwc_extent extent)
{
	uint64_t extent_end = extent.start + LVWC_MIN(extent.length, UINT64_MAX - extent.start);
	char list[LIST_BYTES];
	char *rest = list;
	uint64_t count = 0;
	uint64_t start;

	if (lvwc_sysfs_text(extent.device, "badblocks", list, sizeof(list)) < 0 || !list[0] ||
	    lvwc_sysfs_number(extent.device, "partition"))
		return 0;
	while (rest) {
		uint64_t length;
		uint64_t end;

		if (!lvwc_next_number(&rest, &start) || !rest ||
		    !lvwc_parse_u64(strsep(&rest, "\n"), &length))
			break;
		end = LVWC_MIN(start + length, extent_end);
		start = LVWC_MAX(start, extent.start);
		if (start < end)
			count += end - start;
	}
	return count;
}

static void add_extent(struct lvwc_extent extent, void *count)
{
	*(uint64_t *)count += lvwc_probe_bad_sectors(extent.device, extent.start, extent.length);
}

uint64_t lvwc_probe_bad_sectors(dev_t device, uint64_t start, uint64_t length)
{
	const struct lvwc_extent extent = { device, start, length };
	uint64_t anywhere = 0;
	uint64_t mapped = 0;

	lvwc_foreach_device(at, LVWC_STACK_OF, device)
		anywhere += listed_sectors((struct lvwc_extent){ at.device, 0, UINT64_MAX });
	if (anywhere == 0)
		return 0;
	if (listed_sectors((struct lvwc_extent){ device, 0, UINT64_MAX }) > 0)
		return listed_sectors(extent);
	return lvwc_stack_map(extent, add_extent, &mapped) ? mapped : anywhere;
}
