/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "advise/volume_at.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "format/segment/other_caches.h"
#include "report/status/wanted.h"
#include "system/device/backing.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

/* Stops at two. The walk goes down, so what lies under the first LV is a part of it or its PV. */
static unsigned count_volumes(dev_t device, struct lvwc_volume_name *first)
{
	dev_t found = 0;

	if (!device)
		return 0;
	lvwc_foreach_device(at, LVWC_STACK_OF, device) {
		if (!lvwc_device_is_lvms(at.device) || lvwc_stack_lies_on(found, at.device))
			continue;
		if (found)
			return 2;
		if (lvwc_volume_of_mapping(lvwc_sysfs_string(at.device, "dm/name").text, first))
			found = at.device;
	}
	return found ? 1 : 0;
}

int lvwc_volume_at(struct lvwc_ctx *ctx, const char *text, struct lvwc_volume_name *out)
{
	int rc = lvwc_volume_name_parse(ctx, text, NULL, out);
	struct stat file;
	unsigned count;

	if (rc == 0)
		return 0;
	if (stat(text, &file) < 0)
		return text[0] == '/' || text[0] == '.'
			       ? lvwc_fail(ctx, rc,
					   "cannot look at %s: %s; name a volume as VG/LV, or a "
					   "file on one",
					   text, strerror(errno))
			       : rc;
	count = count_volumes(lvwc_device_at(text), out);
	if (count != 1)
		return lvwc_fail(ctx, -ENOENT, "%s lies on %s; name one as VG/LV", text,
				 count ? "several logical volumes"
				       : "no logical volume, and only those take a writecache");
	return 0;
}
