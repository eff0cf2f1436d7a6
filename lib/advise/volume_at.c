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

struct search {
	struct lvwc_volume_name first;
	dev_t found;
	bool has_several;
};

/* The walk goes down from the top, so what lies under the first LV is a part of it or its PV. */
static bool note_volume(struct search *search, dev_t device)
{
	if (!lvwc_device_is_lvms(device) || lvwc_stack_lies_on(search->found, device))
		return false;
	search->has_several = search->found != 0;
	if (!search->found &&
	    lvwc_volume_of_mapping(lvwc_sysfs_string(device, "dm/name").text, &search->first))
		search->found = device;
	return search->has_several;
}

int lvwc_volume_at(struct lvwc_ctx *ctx, const char *text, struct lvwc_volume_name *out)
{
	int rc = lvwc_volume_name_parse(ctx, text, NULL, out);
	struct search search = { 0 };
	struct stat file;
	dev_t device;

	if (rc == 0)
		return 0;
	if (stat(text, &file) < 0)
		return text[0] == '/' || text[0] == '.'
			       ? lvwc_fail(ctx, rc,
					   "cannot look at %s: %s; name a volume as VG/LV, or a "
					   "file on one",
					   text, strerror(errno))
			       : rc;
	device = lvwc_device_at(text);
	if (device)
		lvwc_foreach_device(at, LVWC_STACK_OF, device)
			if (note_volume(&search, at.device))
				break;
	if (!search.found || search.has_several)
		return lvwc_fail(ctx, -ENOENT, "%s lies on %s; name one as VG/LV", text,
				 search.found
					 ? "several logical volumes"
					 : "no logical volume, and only those take a writecache");
	*out = search.first;
	return 0;
}
