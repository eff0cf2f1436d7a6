/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/outage.h"

struct lvwc_words lvwc_way_out_of_outage(enum lvwc_side side, const char *volume)
{
	return lvwc_words(
		"bring that back and run \"lvwc lvchange --refresh %s\". If it is gone for "
		"good, close the volume, and \"lvwc lvconvert --uncache %s %s\" %s",
		volume, side == LVWC_SIDE_CACHE ? "--force" : "--discard-cached-writes", volume,
		side == LVWC_SIDE_CACHE
			? "gives up the writes that were only in the cache"
			: "frees its cache; the volume must then be restored from a backup");
}
