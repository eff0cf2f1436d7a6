/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "probe/hidden_pv.h"

#include <string.h>

#include "metadata/disk.h"
#include "metadata/label.h"
#include "probe/stack.h"

struct search {
	const char *pv_id;
	char *path;
	size_t size;
};

static bool carries_pv(const char *path, const char *pv_id)
{
	LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
	uint8_t head[LVWC_LABEL_SPAN];
	struct lvwc_label label;
	const char *damage;

	if (lvwc_disk_open(&disk, path, false) < 0 ||
	    lvwc_disk_read(&disk, 0, head, sizeof(head)) < 0)
		return false;
	/* Behind a damaged label, the data can still be read. */
	lvwc_label_parse(head, &label, &damage);
	return strcmp(label.pv_id, pv_id) == 0;
}

static bool is_the_pv(dev_t device, void *data)
{
	struct search *search = data;

	return !lvwc_stack_is_suspended(device) &&
	       lvwc_stack_node(device, search->path, search->size) &&
	       carries_pv(search->path, search->pv_id);
}

int lvwc_scan_find_hidden_pv(struct lvwc_ctx *ctx, const char *pv_id, char *path, size_t size)
{
	int rc = lvwc_stack_each_device(is_the_pv, &(struct search){ pv_id, path, size });

	return rc < 0 ? lvwc_fail(ctx, rc, "cannot list the block devices in /sys") : rc;
}
