/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/gpt/standing.h"

struct lvwc_words lvwc_release_command(const struct lvwc_surveyed *surveyed)
{
	return lvwc_words("lvwc release %s%s",
			  surveyed->standing == LVWC_STANDING_STRANDED ? "--discard-cached-writes "
								       : "",
			  surveyed->partition.device.number ? surveyed->partition.path
							    : surveyed->partition.disk_path);
}
