/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/metadata/unlisted_pv.h"

#include "format/metadata/pv_read.h"
#include "system/device/partition.h"
#include "system/device/stack.h"

static bool describe(struct lvwc_ctx *ctx, dev_t device, bool is_partition,
		     char words[LVWC_PV_WORDS_SIZE])
{
	struct lvwc_pv_on_disk on_disk;
	const struct lvwc_copy *copy;
	char path[LVWC_NODE_SIZE];

	if (!lvwc_stack_node(device, path, sizeof(path)) ||
	    lvwc_pv_read_path(ctx, path, &on_disk) < 0 || !on_disk.label.pv_id[0])
		return false;
	if (is_partition)
		lvwc_format(words, LVWC_PV_WORDS_SIZE, "has the partition %s, which ", path);
	copy = lvwc_pv_newest_copy(&on_disk);
	lvwc_append(words, LVWC_PV_WORDS_SIZE, "is a PV%s%s", copy ? " of the volume group " : "",
		    copy ? copy->summary.name : "");
	return true;
}

bool lvwc_describe_pv_on(struct lvwc_ctx *ctx, dev_t device, char words[LVWC_PV_WORDS_SIZE])
{
	words[0] = '\0';
	if (describe(ctx, device, false, words))
		return true;
	lvwc_foreach_device(partition, LVWC_PARTITIONS_OF, device)
		if (describe(ctx, partition.device, true, words))
			return true;
	return false;
}
